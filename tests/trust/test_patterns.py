"""Hostile text, long enough that a quadratic scan would outlast the command's time limit.

`python -m benchmarks.patterns` measures every pattern.
"""

import json

import pytest

from support.command import ask, run
from support.logs import ClaudeLog, CodexLog

N = 1_000_000
AIDER = "# aider chat started at 2026-03-01 10:00:00\n\n> a  \n> b  \n#### Go  \n\n"
BLANK = "\n" * N + "x"


def test_hostile_speech_and_commands_are_ingested_briefed_and_searched(repo):
    log = ClaudeLog(repo).turn("token = a" + "Aaa_a" * 300 + "!", "a" * 3 * N).user("?" * N + "a")
    log.run("." * 1_900 + "a", "=" * 390 + "a", 1).assistant("?" * N + "a").limit()
    assert ask("context")["handoff"]["ended"] == "rate_limited"
    assert ask("search", "a" * 50 + "b", "--exact")["items"] == []


def test_a_hostile_remote_and_patch_are_ingested(repo):
    log = CodexLog(repo, git={"repository_url": "@" * N}).user("Go")
    log.call("apply_patch", {"input": "*** Add File:" + " " * N})
    assert ask("context")["handoff"]["prompts"] == ["Go"]


def _copilot_todos():
    data = {"toolName": "update_todo", "arguments": {"todos": BLANK}}
    return json.dumps({"type": "tool.execution_start", "data": data}) + "\n"


def _cline_checklist():
    call = {"type": "tool_use", "name": "list_files", "input": {"task_progress": BLANK}}
    return json.dumps([{"role": "assistant", "content": [call]}])


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("aider", lambda: AIDER + "> c  \n" + "> a\n" * 100_000),
        ("cursor", lambda: "user:\n<user_query>\n" + "user:\n" * N + "</user_query>\n"),
        ("copilot", _copilot_todos),
        ("cline", _cline_checklist),
    ],
)
def test_a_hostile_log_is_read(tmp_path, agent, text):
    (log := tmp_path / "log").write_text(text())
    assert "1 session" in run("ingest", "--path", log, "--agent", agent).stdout


def test_a_hostile_git_config_is_read(repo):
    with (repo / ".git/config").open("a") as config:
        config.write(f'[remote "origin"]{BLANK}\nurl = {"@" * N}\n')
    assert ask("list")["items"] == []
