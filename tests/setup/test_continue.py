import json
import os
import re
import shlex
import stat
import sys
from pathlib import Path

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


def test_another_agent_gets_the_handoff_once_from_its_hook(cut_off, repo):
    arguments, from_hook = json.loads(run("continue", "codex", "--", "--model", "x").stdout)
    assert arguments[:2] == ["--model", "x"]
    assert json.loads(from_hook)["hookSpecificOutput"]["additionalContext"].count(HOSTILE) == 1
    assert "urgent" not in arguments[2]
    assert not (repo / "owned").exists()
    next_start = '{"hook_event_name": "SessionStart", "session_id": "next"}'
    assert "urgent" in run("hook", "codex", input=next_start).stdout


def test_the_hook_gives_the_session_that_was_chosen_and_not_the_latest(cut_off, repo):
    ClaudeLog(repo).turn("A later question", "An answer")
    from_hook = json.loads(run("continue", "codex", "--session", cut_off.id).stdout)[1]
    assert "urgent" in from_hook
    assert "later question" not in from_hook


def test_an_agent_without_hooks_is_pointed_to_a_private_file(cut_off):
    words = shlex.split(run("continue", "gemini", "--print").stdout)
    assert words[:2] == ["gemini", "-i"]
    file = Path(re.search(r"read it from (.*)\.\)$", words[2])[1])
    assert HOSTILE in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    run("forget", cut_off.id, "--yes")
    assert not file.exists()


def test_the_pointer_links_the_sessions_and_is_not_the_users_words(cut_off, repo):
    later = ClaudeLog(repo).user(ask("continue", "codex", "--print")["command"][1]).limit()
    handoff = ask("context", "--session", later.id)["handoff"]
    assert handoff["prompts"] == ["Carry on with this work."]
    assert handoff["earlier_prompts"] == [HOSTILE]


def test_a_sessions_own_agent_resumes_it_while_its_log_exists(cut_off):
    assert ask("continue", "claude", "--print")["command"] == ["claude", "--resume", cut_off.id]
    cut_off.path.unlink()
    assert HOSTILE in Path(ask("continue", "claude", "--print")["brief_file"]).read_text()


def test_a_missing_agent_or_session_is_explained(cut_off, user_home):
    assert "not on PATH" in run("continue", "pi", status=1).stderr
    assert failure("continue", "pi", cwd=user_home)["code"] == "not_found"
    assert "Choose from" in failure("continue", "claude-desktop", status=2)["message"]
