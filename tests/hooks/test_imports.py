import json
import subprocess
import sys

import pytest

from onward.home import diagnostics

from support.command import run
from support.logs import ClaudeLog
from support.looking import eventually

HEAVY = {
    *("apsw", "click", "logging", "msgspec", "platformdirs", "subprocess", "tree_sitter", "yaml"),
    *("onward.agents.contract", "onward.agents.registry", "onward.api", "onward.hooks.work"),
}


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork, so it starts a process")
@pytest.mark.parametrize("event", ["Stop", "UserPromptSubmit"])
def test_a_hook_with_nothing_to_say_imports_nothing_heavy_before_it_returns(event, repo, user_home):
    payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(repo)})
    command = [sys.executable, "-X", "importtime", "-m", "onward", "hook", "claude"]
    done = subprocess.run(command, input=payload, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onward.hooks.main" in imported
    assert not imported & HEAVY
    eventually(lambda: not any(user_home.glob(".onward/hooks/snapshots/*")))
    assert diagnostics.failures(str(user_home / ".onward")) == []


def test_a_search_imports_nothing_that_only_other_commands_need(repo):
    command = [sys.executable, "-X", "importtime", "-m", "onward", "search", "--keyword", "word"]
    done = subprocess.run(command, cwd=repo, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onward.search.results" in imported
    assert "onward.base.redaction.scan" not in imported
    assert not imported & {"hashlib", "onward.memory.edits", "onward.agents.claude.reader"}
    assert not imported & {"onward.cli.memory", "onward.snapshots.capture", "onward.brief.assembly"}


NOT_FOR_A_REPLY = {
    *("click", "dataclasses", "hashlib", "logging", "pathlib", "onward.api", "onward.memory.edits"),
    *("onward.agents.claude.reader", "onward.agents.codex.reader", "onward.snapshots.store"),
    "inspect",
}
PROMPT = "Fix the retry timer of the flaky webhook in hooks.py"
FAILURE = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": "KeyError: 'retry'"}


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork, so it starts a process")
@pytest.mark.parametrize(
    ("event", "fields", "worker"),
    [
        ("SessionStart", {"source": "startup"}, "onward.brief.assembly"),
        ("UserPromptSubmit", {"prompt": PROMPT}, "onward.lessons.choice"),
        ("PostToolUseFailure", FAILURE, "onward.lessons.library"),
    ],
)
def test_a_hook_at_work_imports_only_what_its_reply_needs(event, fields, worker, repo, user_home):
    ClaudeLog(repo).user(PROMPT).edit("hooks.py").assistant("The retry timer raced.")
    run("lessons")
    payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(repo)} | fields)
    command = [sys.executable, "-X", "importtime", "-m", "onward", "hook", "claude"]
    done = subprocess.run(command, input=payload, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert worker in imported
    assert not imported & NOT_FOR_A_REPLY
    assert diagnostics.failures(str(user_home / ".onward")) == []
