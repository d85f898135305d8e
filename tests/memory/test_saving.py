import os
import subprocess
import sys

import pytest

from support.command import ask, failure, run
from support.logs import ClaudeLog
from support.server import server

OLD, NEW = "Keep the fare cache in Redis", "Keep the fare cache in SQLite"


def test_a_message_is_saved_whole_or_not_at_all(repo):
    reply = "Fares are integer cents.\n\n" + "Floats drift. " * 900 + "That is all."
    log = ClaudeLog(repo).turn("Why cents?", reply).turn("More", "word " * 5_000)
    assert ask("remember", "--from", f"{log.ref}/2")["content"] == reply
    assert failure("remember", "--from", f"{log.ref}/4")["code"] == "too_large"
    assert "whole session" in failure("remember", "--from", log.ref, status=2)["message"]
    with server() as connection:
        assert "Already saved" in connection.call("remember", **{"from": f"{log.ref}/2"})
    assert len(ask("list")["items"]) == 1


def test_memory_search_and_show_keep_to_memories(onward, repo):
    ClaudeLog(repo).turn("Is the cache in Redis?", "It is.")
    ref = onward.remember(OLD).ref
    assert [each["ref"] for each in ask("memory", "search", "redis")["items"]] == [ref]
    assert run("memory", "show", ref).stdout == run("show", ref).stdout


def test_an_agent_gets_the_call_that_supersedes(onward):
    old = onward.remember(OLD, type="decision").ref
    with server() as connection:
        reply = connection.call("remember", content=NEW, type="decision")
    new, old = (onward.short_ref(ref) for ref in (onward.memories().items[0].ref, old))
    assert f'update_memory(ref="{new}", supersedes="{old}")' in reply


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "status"), [(b"y\n", "superseded"), (b"\n", "active")])
def test_a_person_is_asked_whether_to_supersede(onward, answer, status):
    old = onward.remember(OLD, type="decision").ref
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "onward", "remember", "-t", "decision", NEW]
    subprocess.run(command, stdin=terminal, stderr=terminal, check=True, timeout=60)
    assert b"Does it replace" in os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert onward.memory(old).status == status
