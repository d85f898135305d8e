from onward import Onward
from onward.agents import shells

from .agent import BRIEF
from .drivers import Claude
from support.command import run


def test_claude_code_is_briefed_by_the_hook_that_windows_gets(install, monkeypatch):
    [agent] = install(Claude, setup=False)
    monkeypatch.setattr(shells, "ON_WINDOWS", True)
    with Onward() as onward:
        assert '"args"' in onward.setup(["claude"]).changes[0].diff
    run("remember", "Fares are stored as integer cents", "--type", "decision")

    turn = agent.run("Which stations are empty?")
    assert turn.requests[0].count(BRIEF) == 1, turn.output
