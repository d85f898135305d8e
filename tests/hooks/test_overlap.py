import json
import os
from pathlib import Path

from onward.home.hook_state import HookState

from support.command import run

PROMPT = json.dumps({"sessionId": "new", "prompt": "Hello"})


def test_a_prompt_hook_beside_the_start_hook_gives_no_second_brief(repo, user_home):
    run("remember", "A pelican")
    HookState(str(user_home / ".onward")).set_stage("copilot", "new", "briefing")
    assert run("hook", "copilot", input=PROMPT).stdout == ""


def test_a_prompt_hook_gives_the_brief_of_a_start_hook_that_was_killed(repo, user_home):
    run("remember", "A pelican")
    HookState(str(user_home / ".onward")).set_stage("copilot", "new", "briefing")
    for note in Path(user_home, ".onward/hooks/sessions").iterdir():
        os.utime(note, (0, 0))
    assert "pelican" in run("hook", "copilot", input=PROMPT).stdout
