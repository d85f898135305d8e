import json
import subprocess

import pytest

from support.command import run
from support.logs import ClaudeLog

ADDED = {
    "claude": (".claude/settings.json", ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure"]),
    "codex": (".codex/hooks.json", ["UserPromptSubmit", "PostToolUse"]),
    "gemini": (".gemini/settings.json", ["AfterTool"]),
    "copilot": (".copilot/hooks/onward.json", ["postToolUse"]),
    "cursor": (".cursor/hooks.json", ["beforeSubmitPrompt", "postToolUseFailure"]),
}


@pytest.mark.parametrize("agent", ADDED)
def test_wiring_without_recall_is_noticed_upgraded_and_removed(agent, repo, user_home):
    name, events = ADDED[agent]
    run("hooks", "install", "--agent", agent, "--yes")
    file = user_home / name
    whole, older = json.loads(file.read_text()), json.loads(file.read_text())
    assert all("matcher" in whole["hooks"][it][0] for it in events if "Tool" in it)
    older["hooks"] = {key: each for key, each in whole["hooks"].items() if key not in events}
    file.write_text(json.dumps(older))
    assert f"{file} is out of date" in run("doctor", "--json", status=1).stdout

    run("hooks", "install", "--agent", agent, "--yes")
    assert json.loads(file.read_text()) == whole
    run("setup", "--remove", "--agent", agent, "--yes")
    assert not file.exists() or "onward" not in file.read_text()


def test_cursors_payload_reaches_the_hook_as_a_here_document(repo, user_home):
    ClaudeLog(repo).user("Make returns idempotent").edit("a.py").limit()
    run("hooks", "install", "--agent", "cursor", "--yes")
    hooks = json.loads((user_home / ".cursor/hooks.json").read_text())["hooks"]
    payload = json.dumps({"hook_event_name": "sessionStart", "conversation_id": "new"})
    line = f"{hooks['sessionStart'][0]['command']} <<'END'\n{payload}\nEND"
    done = subprocess.run(["/bin/sh", "-c", line], capture_output=True, text=True, check=True)
    assert "idempotent" in json.loads(done.stdout)["additional_context"]
