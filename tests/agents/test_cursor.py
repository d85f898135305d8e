import json
import os
import shutil
import time
from pathlib import Path

import apsw
import pytest

from onward import OnwardError
from onward.agents.cursor import Cursor, database
from onward.agents.cursor.workspaces import path_of

from support.cursor import (
    START,
    StateDatabase,
    append,
    assistant,
    call,
    line,
    tool,
    transcript_path,
    user,
)
from support.looking import SHARED, files_holding, found, needs_samples, said
from support.mangling import mangled

TALK = (user("Fix the cart"), assistant("Fixed"))
SAID = [("user", "Fix the cart"), ("assistant", "Fixed")]
LINES = (line("user", "<user_query>\nFix the cart\n</user_query>"), line("assistant", "Fixed"))
SECRET = "ghp" + "_" + "aB3dE5fG7h" * 3 + "J9kL1m"


@pytest.fixture
def open_database():
    opened = []

    def open_one(*arguments, **workspace):
        opened.append(StateDatabase(*arguments, **workspace))
        return opened[-1]

    yield open_one
    for each in opened:
        each.connection.close()


@pytest.fixture
def state(open_database):
    return open_database()


def listed(onward):
    return sorted(each.ref for each in onward.sessions(all_projects=True).items)


def skipped(onward):
    return {why: n for source in onward.sources().items for why, n in source.skipped.items()}


def test_a_chat_gives_the_facts_of_a_handoff(onward, repo, state):
    ref = state.chat(
        "c1",
        user("Fix the cart"),
        assistant("", thinking={"text": "walrus"}),
        tool("read_file", {"target_file": "cart.py"}, {"contents": "total = 0"}),
        tool("search_replace", {"file_path": f"{repo}/cart.py", "new_string": "b"}),
        tool("edit_file_v2", {}, params=json.dumps({"relativeWorkspacePath": "tax.py"})),
        tool("write", {"file_path": "refused.py"}, userDecision="rejected"),
        tool("run_terminal_cmd", {"command": "make test"}, {"output": "no", "exitCodeV2": 2}),
        tool("run_terminal_command_v2", {"command": "make"}, {"notInterrupted": True}),
        assistant("Half done"),
        folder=repo,
        name="Cart totals",
        modelConfig={"modelName": "gpt-5"},
        todos=[{"id": "1", "content": "Test", "status": "in_progress"}],
    )

    handoff, session = onward.context(ref).handoff, onward.session(ref)
    assert (handoff.prompts, handoff.last_reply) == (["Fix the cart"], "Half done")
    assert sorted(handoff.files_edited) == ["cart.py", "tax.py"]
    assert [(each.command, each.exit) for each in handoff.commands] == [
        ("make test", 2),
        ("make", 0),
    ]
    assert [(each.step, each.status) for each in handoff.plan] == [("Test", "in_progress")]
    assert (session.title, session.cwd, session.model) == ("Cart totals", str(repo), "gpt-5")
    assert found(onward, "walrus") == []


@pytest.mark.parametrize(
    ("last", "status", "ended"),
    [
        (assistant("Done"), "completed", "completed"),
        (assistant("I will"), "aborted", "unfinished"),
        (
            tool("run_terminal_cmd", {"command": "make"}, status="loading"),
            "completed",
            "unfinished",
        ),
        (
            assistant("", errorDetails={"message": "You've hit your usage limit"}),
            "",
            "rate_limited",
        ),
        (assistant("", errorDetails={"message": "Connection failed"}), "completed", "error"),
    ],
)
def test_the_ending_is_told(onward, state, last, status, ended):
    assert onward.session(state.chat("c1", user("Go"), last, status=status)).ended == ended


def test_every_generation_is_read(onward, repo, state, open_database):
    workspace = open_database("workspaceStorage/w1", folder=repo.as_uri())
    bubbles = [{"type": "user", "text": "Fix the cart"}, {"type": "ai", "rawText": "Fixed"}]
    panel = {"tabs": [{"tabId": "panel", "bubbles": bubbles}]}
    workspace.item("workbench.panel.aichat.view.aichat.chatdata", panel)
    composers = [{"composerId": name} for name in ("inline", "mapped", "split", "empty")]
    early = {"composerId": "early", "conversation": TALK}
    workspace.item("composer.composerData", {"allComposers": [early, *composers]})
    state.put("composerData:inline", {"conversation": TALK})
    headers = [{"bubbleId": "x"}, {"bubbleId": "y"}]
    bodies = {"y": TALK[1], "x": TALK[0]}
    state.chat("mapped", fullConversationHeadersOnly=headers, conversationMap=bodies)
    state.chat("split", *TALK)
    state.chat("empty")

    sessions = onward.sessions().items
    assert {each.native_id for each in sessions} == {"panel", "early", "inline", "mapped", "split"}
    assert all(said(onward, each.ref) == SAID for each in sessions)


@pytest.mark.parametrize("record", ["headers", "table", "pane", "several folders", "files"])
def test_a_chat_is_mapped_to_its_folder(onward, repo, state, open_database, record):
    several = repo.parent / "all.code-workspace"
    several.write_text(json.dumps({"folders": [{"path": "app"}]}))
    opened = {"workspace": several.as_uri()} if record == "several folders" else {}
    workspace = open_database("workspaceStorage/w1", **opened or {"folder": repo.as_uri()})
    work = [tool("read_file", {"target_file": f"{repo}/cart.py"})] if record == "files" else []
    if record == "headers":
        header = {"composerId": "c1", "workspaceIdentifier": {"uri": {"fsPath": str(repo)}}}
        state.item("composer.composerHeaders", {"allComposers": [header]})
    elif record == "table":
        state.connection.executescript(
            """CREATE TABLE composerHeaders (composerId, workspaceId, value);
            INSERT INTO composerHeaders VALUES ('c1', 'w1', '{}');"""
        )
    elif record == "pane":
        views = {"workbench.panel.aichat.view.c1": {}}
        workspace.item("workbench.panel.composerChatViewPane.p1", views)
    elif record == "several folders":
        workspace.item("composer.composerData", {"selectedComposerIds": ["c1"]})

    assert onward.session(state.chat("c1", *TALK, *work)).cwd == str(repo)


def test_a_chat_that_its_workspace_lists_later_gets_its_folder(onward, repo, state, open_database):
    workspace = open_database("workspaceStorage/w1", folder=repo.as_uri())
    ref = state.chat("c1", *TALK)
    assert onward.session(ref).cwd is None

    workspace.item("composer.composerData", {"allComposers": [{"composerId": "c1"}]})
    state.item("anything", 1)

    assert onward.session(ref).cwd == str(repo)


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///srv/my%20app", "/srv/my app"),
        ("file:///c%3A/Work/app", "C:/Work/app"),
        ("file://server/share/app", "//server/share/app"),
        ("vscode-remote://ssh-remote%2Bbox/srv/app", "/srv/app"),
        ({"fsPath": "c:\\Work\\app"}, "C:/Work/app"),
        ("untitled:1", None),
    ],
)
def test_a_uri_gives_its_path(uri, path):
    assert path_of(uri) == path


def test_subagents_have_their_parent_and_its_folder(onward, repo, state):
    parent = state.chat("c1", *TALK, folder=repo, subComposerIds=["task-1"])
    children = [
        state.chat("task-1", *TALK),
        state.chat("task-2", *TALK, subagentInfo={"parentComposerId": "c1"}),
    ]

    assert listed(onward) == [parent]
    assert {(each.parent, each.cwd) for each in map(onward.session, children)} == {
        (parent, str(repo))
    }


def test_a_bad_record_is_counted_once_and_fails_no_other(onward, state):
    state.put("composerData:null", None)
    state.put("composerData:torn", b'{"name": "\xff')
    ref = state.chat("good", TALK[0], None, [], TALK[1])
    counts = {"invalid JSON": 2, "missing message": 1, "unexpected shape": 1}
    assert (said(onward, ref), skipped(onward)) == (SAID, counts)
    assert onward.ingest().logs == 0

    state.chat("good", TALK[0], None, [], TALK[1], user("More"))

    assert (len(said(onward, ref)), skipped(onward)) == (3, counts)


def test_one_changed_chat_is_all_that_is_read_again(onward, state):
    refs = [state.chat(name, *TALK) for name in ("c1", "c2")]
    onward.ingest()

    state.chat("c2", *TALK, user("And the tax"))
    report = onward.ingest()

    assert (report.sessions, report.messages, listed(onward)) == (1, 3, refs)
    assert said(onward, refs[0]) == SAID


def test_a_chat_that_cursor_deletes_is_kept(onward, state):
    ref = state.chat("c1", *TALK)
    onward.ingest()
    state.connection.execute("DELETE FROM cursorDiskKV")

    assert said(onward, ref) == SAID


def test_a_message_updated_in_place_and_only_in_the_wal_is_seen(onward, state):
    ref = state.chat("c1", *TALK)
    onward.ingest()
    before = state.path.stat()

    sql = "UPDATE cursorDiskKV SET value = ? WHERE key = 'bubbleId:c1:b1'"
    state.connection.execute(sql, [json.dumps(assistant("Moved"))])

    assert state.path.stat().st_mtime_ns == before.st_mtime_ns
    assert said(onward, ref)[-1] == ("assistant", "Moved")


def test_a_message_updated_in_place_is_seen_in_the_oldest_of_many_large_chats(onward, state):
    oldest = state.chat("c0", user("Where?"), assistant("North"), lastUpdatedAt=START)
    for n in range(1, 12):
        padded = assistant("Fine", unread="x" * 1_000_000)
        state.chat(f"c{n}", user("How?"), padded, lastUpdatedAt=START + n * 1_000)
    onward.ingest()

    sql = "UPDATE cursorDiskKV SET value = ? WHERE key = 'bubbleId:c0:b1'"
    state.connection.execute(sql, [json.dumps(assistant("South"))])

    assert onward.ingest().sessions == 1
    assert said(onward, oldest)[-1] == ("assistant", "South")


def test_a_busy_database_is_tried_again_and_not_taken_for_empty(onward, state):
    first = state.chat("c1", *TALK)
    onward.ingest()
    state.connection.execute("PRAGMA journal_mode = DELETE")
    second = state.chat("c2", *TALK)
    # Locks are seen within a process only by the copy of SQLite that took them.
    writer = apsw.Connection(str(state.path))
    writer.execute("BEGIN EXCLUSIVE; INSERT INTO ItemTable VALUES ('busy', 1)")
    writer.cache_flush()
    assert (len(onward.ingest().warnings), listed(onward)) == (1, [first])

    writer.close()

    assert listed(onward) == [first, second]


def test_only_chat_keys_are_read_and_only_through_the_index(onward, state, monkeypatch):
    state.item("cursorAuth/accessToken", "signed-in-walrus")
    state.put("agentKv:blob:1", b"signed-in-walrus")
    state.chat("c1", user(f"Use {SECRET}"), assistant("Fixed"))
    queries = []

    def note(_, sql, values):
        queries.append((sql, values))
        return True

    def watch(connection):
        if connection.filename == str(state.path):
            assert connection.readonly("main")
            connection.exec_trace = note

    monkeypatch.setattr(apsw, "connection_hooks", [watch])
    onward.ingest()

    of_keys = [each for each in queries if "cursorDiskKV" in each[0] or "ItemTable" in each[0]]
    assert of_keys
    for sql, values in of_keys:
        assert values[0].startswith(("composer", "bubbleId:", "workbench.panel."))
        plan = state.connection.execute(f"EXPLAIN QUERY PLAN {sql}", values).fetchall()
        assert plan[0][3].startswith("SEARCH"), sql
    assert files_holding(onward.home, "walrus") == files_holding(onward.home, SECRET) == []


def test_a_closed_database_is_left_with_nothing_beside_it(onward, state):
    ref = state.chat("c1", *TALK)
    state.connection.close()

    assert said(onward, ref) == SAID
    assert list(state.path.parent.iterdir()) == [state.path]


def test_batches_come_newest_first_and_a_stopped_read_carries_on(state, monkeypatch):
    monkeypatch.setattr(database, "BATCH_BYTES", 1)
    for name, age in (("a", 2), ("b", 1), ("c", 3)):
        state.chat(name, *TALK, lastUpdatedAt=START - age)

    first = next(Cursor().read(str(state.path), None))
    batches = [first, *Cursor().read(str(state.path), first.bookmark)]

    assert [[each.session.native_id for each in batch.updates] for batch in batches] == [
        ["b"],
        ["a"],
        ["c"],
    ]
    assert [batch.more for batch in batches] == [True, True, False]


def test_no_shape_of_a_chat_raises(state):
    uri = {"fsPath": "/srv/shop/app/a.py"}
    use = {"name": "run_terminal_cmd", "rawArgs": {"command": "ls", "cwd": "a"}, "result": {"a": 1}}
    blocks = {"codeBlocks": [{"uri": uri}], "workspaceUris": ["a"], "createdAt": START}
    chat = {
        "conversation": [
            user("Go"),
            assistant("Done", toolFormerData=use),
            assistant("", **blocks),
        ],
        "createdAt": START,
        "name": "Name",
        "todos": [{"id": "1", "content": "Test", "status": "pending"}],
        "workspaceIdentifier": {"id": "w1", "configPath": "/a.code-workspace"},
        "codeBlockData": {uri["fsPath"]: [{"status": "accepted"}]},
        "subagentInfo": {"parentComposerId": "0"},
        "subComposerIds": ["1"],
    }
    for number, wrong in enumerate(mangled(chat)):
        state.put(f"composerData:{number}", wrong)
    for wrong in mangled({"allComposers": [{"composerId": "1", "workspaceIdentifier": {}}]}):
        state.item("composer.composerHeaders", wrong)
        state.item("composer.composerData", wrong)
        assert next(Cursor().read(str(state.path), None)).updates

    assert any(batch.skipped for batch in Cursor().read(str(state.path), None))


def test_a_damaged_database_is_an_error(tmp_path):
    (path := tmp_path / "state.vscdb").write_bytes(b"SQLite format 3\0" + b"\xff" * 5_000)

    with pytest.raises(OnwardError):
        list(Cursor().read(str(path), None))


def test_a_transcript_gives_the_facts_that_it_holds_as_it_grows(onward, repo):
    path = transcript_path(repo, "t1/t1.jsonl")
    stamp = "<timestamp>Sunday, Jul 26, 2026, 1:06 PM (UTC+3)</timestamp>"
    steps = [{"id": "1", "content": "Test", "status": "pending"}]
    append(
        path,
        line("user", f"{stamp}\n<new_tag>walrus</new_tag>\n<user_query>\nGo\n</user_query>"),
        line("assistant", "On it\n\n[REDACTED]", call("TodoWrite", todos=steps)),
        line("assistant", "[REDACTED]", call("StrReplace", path=f"{repo}/a.py", new_string="b")),
    )
    assert onward.session("cursor:t1").ended == "unfinished"
    append(
        path,
        line(
            "assistant", call("TodoWrite", merge=True, todos=[{"id": "1", "status": "completed"}])
        ),
        line("assistant", call("Shell", command="make")),
        line("user", {"type": "tool_result", "content": "Exit code: 2\nno"}),
        {"type": "turn_ended", "status": "error", "error": "Rate limit exceeded"},
    )

    handoff, session = onward.context().handoff, onward.session("cursor:t1")
    assert said(onward, "cursor:t1") == [("user", "Go"), ("assistant", "On it")]
    assert (handoff.ended, handoff.files_edited) == ("rate_limited", ["a.py"])
    assert [(each.command, each.exit) for each in handoff.commands] == [("make", 2)]
    assert [(each.step, each.status) for each in handoff.plan] == [("Test", "completed")]
    assert (session.cwd, session.started_at) == (str(repo), "2026-07-26T10:06:00.000Z")


def test_every_layout_of_transcripts_is_found_under_the_configured_folder(
    onward, repo, monkeypatch
):
    for name in ("flat.jsonl", "nested/nested.jsonl", "nested/subagents/child.jsonl"):
        append(transcript_path(repo, name), *LINES)
    transcript_path(repo, "old.txt").write_text(
        "user:\n<user_query>\nFix the cart\n</user_query>\n\nassistant:\n[Thinking] Hmm\n"
        "[Tool call] Write\n  path: a.py\n  contents: b\n\n[Tool result] Write\n\nFixed\n"
    )
    moved = (Path.home() / ".cursor").rename(Path.home() / "moved")
    monkeypatch.setenv("CURSOR_DATA_DIR", str(moved))

    assert listed(onward) == ["cursor:flat", "cursor:nested", "cursor:old"]
    assert onward.session("cursor:child").parent == "cursor:nested"
    assert said(onward, "cursor:old") == SAID
    assert onward.context("cursor:old").handoff.files_edited == ["a.py"]


@pytest.mark.parametrize("transcript_is_newer", [True, False])
def test_a_chat_in_both_stores_is_one_session(onward, repo, state, transcript_is_newer):
    ran = tool("run_terminal_cmd", {"command": "make"}, {"output": "no", "exitCodeV2": 2})
    state.chat("only-here", *TALK)
    both = state.chat("both", TALK[0], ran, TALK[1], folder=repo)
    append(transcript_path(repo, "only-there.jsonl"), *LINES)
    path = transcript_path(repo, "both.jsonl")
    append(path, LINES[0], line("assistant", call("Shell", command="make")), LINES[1])
    os.utime(path, (time.time() + (60 if transcript_is_newer else -60),) * 2)

    assert listed(onward) == [both, "cursor:only-here", "cursor:only-there"]
    assert said(onward, both) == SAID
    assert onward.context(both).handoff.commands[0].exit == 2


def test_a_chat_in_no_list_gets_the_folder_of_its_transcript(onward, repo, state):
    both = state.chat("both", *TALK, *TALK)
    append(transcript_path(repo, "both/both.jsonl"), *LINES)
    assert (said(onward, both), onward.session(both).cwd) == (SAID * 2, str(repo))


def test_lone_copies_are_told_by_their_shape(onward, state, tmp_path):
    state.chat("c1", *TALK)
    state.connection.close()
    text = "\ufeff" + "".join(json.dumps(each) + "\r\n" for each in LINES)
    (tmp_path / "notes.dat").write_bytes(text.encode())

    onward.ingest(state.path.rename(tmp_path / "backup.bin"))
    onward.ingest(tmp_path / "notes.dat")

    assert [said(onward, ref) for ref in listed(onward)] == [SAID, SAID]


@needs_samples
def test_the_public_logs_and_continuums_database_are_read(onward, tmp_path):
    public = SHARED / "logs/public/cursor"
    for log in (*public.rglob("*.vscdb"), SHARED / "stores/continuum/state.vscdb"):
        assert onward.ingest(shutil.copyfile(log, tmp_path / log.parent.name)).sessions
    for log in public.rglob("*.jsonl"):
        report = onward.ingest(log)
        assert (report.sessions, report.skipped) == (1, 0)

    expected = json.loads((SHARED / "stores/expected.json").read_bytes())["continuum"]["sessions"]
    wanted = next(each for each in expected if each["source_id"] == "cursor-sam")
    session = onward.session(f"cursor:{wanted['native_id']}")
    assert (session.title, session.cwd) == (wanted["title"], wanted["project"])
    assert session.updated_at[:19] == wanted["updated_at"][:19]
    assert [role for role, _ in said(onward, session.ref)] == ["user", "assistant"]
