import itertools
import time

import pytest

from .agent import BRIEF
from .drivers import Claude, Codex
from .model import ANSWER, USAGE_LIMIT
from support.command import ONWARD
from support.repos import commit

GOAL = "Charge a rider once when a dock reports the same return twice."
EDITED = "idempotent_returns.py"
FAILING = "sh check_billing.sh"
COMPLAINT = "expected 1 charge, found 2"

each_way = pytest.mark.parametrize(
    "drivers", [(Claude, Codex), (Codex, Claude)], ids=["Claude-to-Codex", "Codex-to-Claude"]
)


@pytest.fixture(autouse=True)
def failing_check(repo):
    commit(repo, {"check_billing.sh": f"echo '{COMPLAINT}'; exit 1\n"})


def usage_limit(agent):
    return itertools.repeat(USAGE_LIMIT)


def sigkill(agent):
    time.sleep(1)  # Claude Code sends the next request before it has logged the last command.
    agent.kill()
    return ()


def work_until(agent, ending):
    def script():
        yield agent.create(EDITED, "seen = set()")
        yield agent.shell(FAILING)
        yield from ending(agent)

    turn = agent.run(GOAL, script())
    assert COMPLAINT in turn.requests[-1], turn.output
    assert turn.status != 0, turn.output


def assert_briefed(turn):
    assert turn.requests[0].count(BRIEF) == 1, turn.output
    # Only the brief counts: an agent's own preamble can list the files that git sees as changed.
    brief = turn.requests[0].partition(BRIEF)[2].partition("(End of Onward brief.)")[0]
    for fact in (GOAL, f"Edited: `{EDITED}`", FAILING, COMPLAINT):
        assert fact in brief
    assert ANSWER in turn.output
    return brief


@each_way
def test_the_next_agent_starts_briefed_after_a_usage_limit(install, drivers):
    first, second = install(*drivers)
    work_until(first, usage_limit)
    assert "usage limit" in assert_briefed(second.run("Carry on."))


@each_way
def test_the_next_agent_starts_briefed_after_a_kill(install, drivers):
    first, second = install(*drivers)
    work_until(first, sigkill)
    assert "cut off" in assert_briefed(second.run("Carry on."))


@each_way
def test_continue_starts_the_next_agent_with_one_brief(install, drivers):
    first, second = install(*drivers)
    work_until(first, usage_limit)
    headless = second.options(resume=False)
    assert_briefed(second.launch([*ONWARD, "continue", second.name, "--", *headless]))
