import time

import pytest

from .agent import BRIEF
from .drivers import EVERY, Claude, Codex
from .model import ANSWER
from support.command import ask, run

DECISION = "Fares are stored as integer cents"

every_agent = pytest.mark.parametrize("driver", EVERY)


# Claude Code and Codex are briefed at each launch, which a second headless prompt is.
@pytest.mark.parametrize("driver", [each for each in EVERY if each not in (Claude, Codex)])
def test_a_session_is_briefed_once_however_many_prompts_it_has(install, driver):
    [agent] = install(driver)
    run("remember", DECISION, "--type", "decision")

    first = agent.run("Which stations are empty?")
    assert first.requests[0].count(BRIEF) == 1, first.output
    assert DECISION in first.requests[0]

    second = agent.run("And which are full?", resume=True)
    assert "Which stations are empty?" in second.requests[0], "It is not the same session."
    assert second.requests[0].count(BRIEF) == 1, second.output


@every_agent
def test_the_answer_to_a_search_reaches_the_model(install, driver):
    [agent] = install(driver)

    def script():
        # Saved in mid-turn, so that the brief cannot be what brings it to the model.
        run("remember", DECISION, "--type", "decision")
        for _ in range(15):  # Codex and OpenCode 2 begin without waiting for a slow MCP server.
            yield from agent.search("fares")
            if "integer cents" in agent.model.requests[-1]:
                return
            time.sleep(1)

    turn = agent.run("What do we know of prices?", script())
    assert "integer cents" not in turn.requests[0]
    assert "integer cents" in turn.requests[-1], turn.output


@every_agent
def test_a_finished_turn_leaves_a_snapshot(install, driver):
    [agent] = install(driver)
    assert ANSWER in agent.run("Which stations are empty?").output

    deadline = time.monotonic() + 15  # The hook leaves the work to a detached process.
    while not (found := ask("snapshot", "list")["items"]) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert {snapshot["agent"] for snapshot in found} == {agent.name}
