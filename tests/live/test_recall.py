import json

import pytest

from onward.base.brief_marks import RECALL_CLOSING

from .drivers import EVERY
from support.command import ask
from support.teaching import CHECK, ERROR, FIX, PROMPT, WORK, teach


@pytest.mark.parametrize("driver", EVERY)
def test_earlier_work_and_a_fix_reach_the_model_once_and_are_not_read_back(install, driver, repo):
    [agent] = install(driver)
    teach(repo)
    before = {each["ref"] for each in ask("sessions")["items"]}
    (repo / "ci.log").write_text(ERROR)
    check = repo / CHECK
    check.write_text(f'#!/bin/sh\necho "{ERROR}"\nexit 3\n')
    check.chmod(0o755)

    commands = ["grep Error ci.log", f"./{CHECK}", f"./{CHECK}"]
    turn = agent.run(PROMPT, map(agent.shell, commands))
    assert turn.requests[0].count(WORK) == 1, turn.output
    assert [each.count(FIX) for each in turn.requests] == [0, 0, 1, 1], turn.output
    assert turn.requests[-1].count(RECALL_CLOSING) == 2

    [session] = {each["ref"] for each in ask("sessions")["items"]} - before
    messages = ask("show", session, "--tools")["items"]
    assert [each["text"].strip('"') for each in messages if each["role"] == "user"] == [PROMPT]
    traces = WORK, FIX, "Onward recall", "Additional guidance"
    assert not [each for each in traces if each in json.dumps(messages)]
    ran = ask("context", "--session", session)["handoff"]["commands"]
    assert [each["exit"] for each in ran[-2:]] == [3, 3]
    given = ask("additions", "--session", session)["items"]
    assert sorted(each["moment"] for each in given) == ["failure", "prompt", "start"]
