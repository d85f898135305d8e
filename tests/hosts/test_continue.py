import json
import os
import shlex
import sys

import pytest

from support.command import ONWARD, ask, failure, run
from support.logs import ClaudeLog

HOSTILE = "Fix `touch owned` and $(touch owned); it's urgent"
# Stands in for an agent: it says how it was started and what its start hook printed.
AGENT = f"""#!{sys.executable}
import json, subprocess, sys
payload = '{{"hook_event_name": "SessionStart", "session_id": "new"}}'
hook = subprocess.run({[*ONWARD, "hook", "codex"]}, input=payload, text=True, capture_output=True)
print(json.dumps([sys.argv[1:], hook.stdout]))
"""


@pytest.fixture
def cut_off(repo, user_home, monkeypatch):
    (user_home / "bin").mkdir()
    (user_home / "bin/codex").write_text(AGENT)
    (user_home / "bin/codex").chmod(0o700)
    monkeypatch.setenv("PATH", f"{user_home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return ClaudeLog(repo).user(HOSTILE).limit()


def test_another_agent_gets_the_handoff_once_and_no_shell_sees_it(cut_off, repo):
    arguments, from_hook = json.loads(run("continue", "codex", "--", "--model", "x").stdout)
    assert (arguments[:2], from_hook) == (["--model", "x"], "")
    assert HOSTILE in arguments[2]
    assert not (repo / "owned").exists()
    next_start = '{"hook_event_name": "SessionStart", "session_id": "next"}'
    assert "urgent" in run("hook", "codex", input=next_start).stdout


def test_print_gives_a_line_that_a_shell_reads_back(cut_off):
    words = shlex.split(run("continue", "gemini", "--print").stdout)
    assert words[:2] == ["gemini", "-i"]
    assert HOSTILE in words[2]


def test_a_sessions_own_agent_resumes_it_while_its_log_exists(cut_off):
    assert ask("continue", "claude", "--print")["command"] == ["claude", "--resume", cut_off.id]
    cut_off.path.unlink()
    assert HOSTILE in ask("continue", "claude", "--print")["command"][1]


def test_a_missing_agent_or_session_is_explained(cut_off, user_home):
    assert "not on PATH" in run("continue", "pi", status=1).stderr
    assert failure("continue", "pi", cwd=user_home)["code"] == "not_found"
    assert "Choose from" in failure("continue", "claude-desktop", status=2)["message"]
