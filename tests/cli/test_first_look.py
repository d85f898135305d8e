import os
import pty
import re
import sys
import time

from onward import Onward
from onward.base.progress import listener, tracked
from onward.cli.main import root
from onward.cli.progress import working

from support.command import run
from support.logs import ClaudeLog


def listed(text):
    return set(re.findall(r"(?m)^  ([a-z]+) ", text))


def suggested(**settings):
    return re.findall(r"(?m)^  onward (.+?)  ", run(**settings).stdout)


def test_help_fits_one_screen_and_says_how_to_see_every_command():
    shown = run("--help", env={"COLUMNS": "80"}).stdout
    assert len(shown.splitlines()) <= 24
    assert max(map(len, shown.splitlines())) <= 80
    assert "onward --help-all" in shown
    every = set(root.list_commands(None))
    assert {"setup", "search"} <= listed(shown) < every == listed(run("--help-all").stdout)


def test_a_command_that_help_leaves_out_still_completes():
    asking = {"_ONWARD_COMPLETE": "bash_complete", "COMP_WORDS": "onward unh", "COMP_CWORD": "1"}
    assert run(env=asking).stdout == "plain,unhide\n"


def test_with_no_command_an_empty_home_is_told_to_set_up_and_no_settings_change(user_home):
    (user_home / ".claude").mkdir(exist_ok=True)
    assert suggested(cwd=user_home) == ["setup", "demo", "--help"]
    assert list((user_home / ".claude").iterdir()) == []


def test_with_no_command_a_limit_suggests_another_agent(repo, tmp_path):
    ClaudeLog(repo).user("Count the herons").limit()
    (programs := tmp_path / "programs").mkdir()
    for name in ("claude", "codex"):
        (programs / name).touch(0o755)
    env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    run("hooks", "install", "--agent", "claude", "--yes")
    assert "Claude Code hit a usage limit" in run().stdout
    assert suggested(env=env)[:2] == ["continue codex", "context"]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert suggested(cwd=elsewhere) == ["project list", "--help"]


def test_learning_lessons_counts_its_sessions(repo):
    ClaudeLog(repo).turn("One", "Two")
    heard = []
    token = listener.set(lambda *step: heard.append(step))
    with Onward() as onward:
        onward.lessons()
    listener.reset(token)
    assert heard == [("Learning from sessions", 0, 1), ("Learning from sessions", 1, 1)]


def test_long_work_draws_its_count_on_a_terminal(monkeypatch):
    ours, theirs = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    drawn, patience = b"", time.monotonic() + 60
    with open(theirs, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        with working("Importing"):
            next(tracked("Importing sessions", "abc"))
            while b"0/3" not in drawn and time.monotonic() < patience:
                drawn += os.read(ours, 10_000)
    os.close(ours)
    assert b"Importing sessions" in drawn
