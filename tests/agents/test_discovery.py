import json
import os
import re
from pathlib import Path

import pytest

from onward.agents.registry import agents

from support.command import ask, run

PI_LOG = ".pi/agent/sessions/--app--/1_one.jsonl"
GEMINI_LOG = ".gemini/tmp/app/chats/session-1.jsonl"
COPILOT_LOG = ".copilot/session-state/one/events.jsonl"
RECORDS = {
    PI_LOG: [
        {"type": "session", "id": "one"},
        {"type": "message", "message": {"role": "user", "content": "Hello"}},
    ],
    GEMINI_LOG: [{"sessionId": "one"}, {"id": "1", "type": "user", "content": "Hello"}],
    COPILOT_LOG: [{"type": "user.message", "data": {"content": "Hello"}}],
}


def write(home, log):
    (home / log).parent.mkdir(parents=True, exist_ok=True)
    with (home / log).open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in RECORDS[log])


@pytest.mark.parametrize(
    ("agent", "log", "added"),
    [
        *(("pi", PI_LOG, each) for each in ("", ".pi", ".pi/agent", ".pi/agent/sessions")),
        *(("gemini", GEMINI_LOG, each) for each in Path(GEMINI_LOG).parents),
        *(("copilot", COPILOT_LOG, each) for each in Path(COPILOT_LOG).parents),
    ],
)
def test_an_added_folder_may_be_any_from_a_home_down_to_the_logs(user_home, agent, log, added):
    write(other := user_home / "laptop", log)
    (user_home / ".onward").mkdir()
    settings = f"[agents.{agent}]\nfolders = ['{other / added}']\n"
    (user_home / ".onward/config.toml").write_text(settings)
    assert [each["ref"] for each in ask("sessions", "--all-projects")["items"]] == [f"{agent}:one"]


def readers_loaded(*arguments, **settings):
    report = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **settings).stderr
    assert "onward.agents.registry" in report
    loaded = re.findall(r"\| +onward\.agents\.(\w+)\.(\w+)", report)
    return {agent for agent, module in loaded if (agent, module) != ("opencode", "layout")}


@pytest.mark.parametrize("arguments", [("search", "hello"), ("hook", "claude")])
def test_only_the_reader_of_a_changed_log_is_loaded(user_home, repo, arguments):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo)})
    for log in RECORDS:
        write(user_home, log)
    run("ingest")
    assert readers_loaded(*arguments, input=event) == set()
    write(user_home, GEMINI_LOG)
    assert readers_loaded(*arguments, input=event) == {"gemini"}


def test_looking_for_agents_that_are_not_installed_touches_few_paths(monkeypatch):
    known, touched = agents().values(), []

    def absent(path, **_):
        touched.append(path)
        raise FileNotFoundError(path)

    with monkeypatch.context() as patch:
        for name in ("stat", "scandir", "listdir"):
            patch.setattr(os, name, absent)
        logs = [log for each in known for top in each.log_folders() for log in each.logs_in(top)]
    assert logs == []
    assert 0 < len(touched) <= 3 * len(agents())
