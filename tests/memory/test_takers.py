from datetime import UTC, datetime

from support.command import ask, failure, run
from support.logs import ClaudeLog, CodexLog
from support.server import server


def within(log):
    agent, _, native = log.ref.partition(":")
    return {"CLAUDE_CODE_SESSION_ID" if agent == "claude" else "CODEX_THREAD_ID": native}


def test_a_todo_stays_with_its_session_and_a_second_is_told(onward, repo):
    first, second = ClaudeLog(repo).turn("Rotate", "On it."), CodexLog(repo).turn("Help", "Yes.")
    ref = onward.remember("Rotate the tokens", type="todo").ref
    onward.ingest()
    taken = f"taken by {onward.short_ref(first.ref)}"
    assert ask("todo", "start", ref, env=within(first))["taken_by"] == first.ref
    assert "already" not in run("todo", "start", ref, env=within(first)).stderr
    assert f"already {taken}" in run("todo", "start", ref, env=within(second)).stderr
    for command in (["todo"], ["show", ref], ["context"]):
        assert taken in run(*command).stdout
    with server("--agent", "gemini") as connection:
        assert onward.short_ref(first.ref) in connection.call("list")
        assert f"already {taken}" in connection.call("update_memory", ref=ref, status="in_progress")
    assert onward.update(ref, status="pending").taken_by is None
    assert ask("todo", "start", ref, env=within(second))["taken_by"] == second.ref


def test_a_todo_passes_on_after_a_usage_limit_or_a_handoff(onward, repo):
    first, second = ClaudeLog(repo).user("Rotate"), CodexLog(repo).turn("Help", "Yes.")
    ref = onward.remember("Rotate the tokens", type="todo").ref
    onward.start_todo(ref, session=first.ref)
    first.limit()
    assert onward.start_todo(ref, session=second.ref).taken_by == second.ref
    assert "cut off" in onward.warnings[-1]
    onward.handoff("Half done", todo=ref)
    assert (onward.todo(ref).status, onward.todo(ref).taken_by) == ("in_progress", None)


def test_a_session_is_named_only_when_it_is_certain(onward, repo, monkeypatch):
    cleared, other = ClaudeLog(repo).turn("Old", "Done."), CodexLog(repo).turn("Help", "Yes.")
    refs = [onward.remember(text, type="todo").ref for text in ("One", "Two", "Three")]
    assert ask("todo", "start", refs[0], env=within(cleared) | within(other))["taken_by"] is None
    monkeypatch.setenv(*within(cleared).popitem())
    onward.confine(None)
    assert onward.start_todo(refs[1], agent="claude").taken_by == "claude"
    current = ClaudeLog(repo, start=datetime.now(UTC)).user("Take the third")
    current.tool("mcp__onward__update_memory", {"ref": refs[2]}, result=None)
    assert onward.start_todo(refs[2], agent="claude").taken_by == current.ref


def test_todo_rm_erases_only_todos(onward):
    todo, note = onward.remember("Tidy up", type="todo"), onward.remember("We use cents")
    assert failure("todo", "rm", note.ref, "--yes")["code"] == "not_a_todo"
    assert failure("todo", "rm", todo.ref, status=2)["code"] == "confirmation_required"
    run("todo", "rm", todo.ref, "--yes")
    assert [each["ref"] for each in ask("list", "--all")["items"]] == [note.ref]
