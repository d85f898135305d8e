"""The start hook gives what can be had, and says why not the rest."""

import json
import os
import shutil
from contextlib import closing

import apsw
import pytest

from support.command import ask, run
from support.logs import ClaudeLog


def hook(agent="claude", event="SessionStart", **fields):
    payload = {"hook_event_name": event, "session_id": "new", **fields}
    return json.loads(run("hook", agent, input=json.dumps(payload)).stdout or "{}")


def brief(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def work(repo):
    return ClaudeLog(repo).user("Make returns idempotent").edit("a.py").limit()


@pytest.fixture
def slow_git(tmp_path, monkeypatch):
    def slow_down(verb):
        (folder := tmp_path / "slow").mkdir()
        wait = f'case " $* " in *" {verb} "*) exec {shutil.which("sleep") or "/bin/sleep"} 9;; esac'
        (folder / "git").write_text(f'#!/bin/sh\n{wait}\nexec {shutil.which("git")} "$@"\n')
        (folder / "git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    return slow_down


def test_a_slow_git_status_costs_only_its_own_line(work, onward, slow_git):
    onward.remember("Refunds go through the ledger")
    slow_git("status")
    text = brief(hook())
    assert "idempotent" in text
    assert "ledger" in text
    assert "Uncommitted" not in text
    assert "left out: git status" in text


def test_a_memory_that_the_team_may_have_withdrawn_is_left_out_if_git_is_slow(
    work, onward, repo, slow_git
):
    os.remove(repo / onward.share(onward.remember("Deploy on Fridays").ref).path)
    slow_git("log")
    text = brief(hook())
    assert "idempotent" in text
    assert "Fridays" not in text


def test_a_log_is_briefed_while_another_process_holds_the_store(repo, user_home):
    run("ingest")
    ClaudeLog(repo).user("Written since").limit()
    with closing(apsw.Connection(str(user_home / ".onward/history.db"))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Written since" in brief(hook())


def test_a_forgotten_session_stays_out_of_a_brief_from_unread_logs(work, repo, onward):
    onward.forget(work.ref)
    work.user("More of the same").limit()
    for number in range(25):
        ClaudeLog(repo.parent / "other").turn(f"Elsewhere {number}", "Done")
    assert hook() == {}


@pytest.mark.parametrize("verb", ["forget", "hide"])
def test_a_fork_in_a_backlog_of_logs_is_briefed_without_what_was_put_away(repo, onward, verb):
    original = ClaudeLog(repo).turn("A private matter", "Done")
    fork = original.fork(marked=False).turn("Go on", "Done")
    onward.ingest()
    getattr(onward, verb)(original.ref)
    for number in range(25):
        ClaudeLog(repo.parent / "other").turn(f"Elsewhere {number}", "Done")
    fork.user("The latest request").limit()
    text = brief(hook())
    assert "latest request" in text
    assert "private" not in text


def test_a_typo_in_the_config_is_named_beside_the_brief(work, onward, user_home):
    onward.remember("Refunds go through the ledger")
    (user_home / ".onward/config.toml").write_text("[brief]\nbudgt = 500")
    reply = hook()
    assert "`onward doctor`" in reply["systemMessage"]
    assert "idempotent" in brief(reply)
    assert "`onward doctor`" in hook("cursor", "sessionStart")["additional_context"]


def test_no_log_is_read_while_the_config_may_forbid_it(work, onward, user_home):
    onward.remember("Refunds go through the ledger")
    (user_home / ".onward/config.toml").write_text("discovr = false")
    text = brief(hook())
    assert "ledger" in text
    assert "idempotent" not in text


def test_memories_outlast_a_damaged_history(work, user_home):
    ask("remember", "Refunds go through the ledger")
    (user_home / ".onward/history.db").write_text("not a database" * 500)
    reply = hook()
    assert "`onward doctor`" in reply["systemMessage"]
    assert "ledger" in brief(reply)


@pytest.mark.parametrize("name", ["memory.db", "projects.db"])
def test_a_session_that_got_nothing_is_briefed_once_the_fault_is_gone(work, user_home, name):
    ask("remember", "Refunds go through the ledger")
    whole = (file := user_home / ".onward" / name).read_bytes()
    file.write_text("not a database" * 500)
    reply = hook("gemini", "BeforeAgent", prompt="Go on")
    assert reply.keys() == {"systemMessage"}
    assert "`onward doctor`" in reply["systemMessage"]
    file.write_bytes(whole)
    assert "idempotent" in brief(hook("gemini", "BeforeAgent", prompt="Go on"))
