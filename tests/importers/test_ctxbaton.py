import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from onward import Onward

from support.looking import SHARED, files_holding, needs_samples


def test_a_store_with_only_memories_finds_its_folder_on_disk(onward, repo, user_home):
    folder = user_home / ".ctxbaton/projects" / str(repo).replace("/", "-")
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "memories.db")) as db, db:
        db.execute(
            "CREATE TABLE memories (id, content, type, status, tags, created_at, updated_at)"
        )
        rows = [("1", "Ship", "todo", None, "[]"), ("2", "Odd", "hunch", None, '["Auth"]')]
        db.executemany(
            "INSERT INTO memories VALUES (?, ?, ?, ?, ?, '2026-01-01T10:00:00', NULL)", rows
        )
    with Onward(cwd=user_home) as elsewhere:
        elsewhere.import_file(".ctxbaton")
    listed = {each.content: (each.type, each.status, each.tags) for each in onward.memories().items}
    assert listed == {"Ship": ("todo", "pending", []), "Odd": ("note", "active", ["auth", "hunch"])}

    with closing(sqlite3.connect(folder / "memories.db")) as db, db:
        db.execute("UPDATE memories SET status = 'done', updated_at = '2026-02-01' WHERE id = '1'")
    assert onward.import_file(folder).memories == 1
    assert onward.memories(status="done").items[0].content == "Ship"


def test_snapshots_and_messages_arrive_and_a_bad_line_is_counted(onward, repo, user_home):
    folder = user_home / ".ctxbaton/projects" / str(repo).replace("/", "-")
    (folder / "snapshots").mkdir(parents=True)
    taken = {"id": "1", "timestamp": "2026-01-01T10:00:00Z", "session_id": "s", "git_branch": "fix"}
    (folder / "snapshots/index.jsonl").write_text(f"{json.dumps(taken)}\n[torn\n", "utf-8")
    call = json.dumps([{"id": "c", "name": "Bash", "input": {"command": "make"}}])
    with closing(sqlite3.connect(folder / "memories.db")) as db, db:
        db.execute("CREATE TABLE messages (uuid, session_id, role, text, tool_calls)")
        rows = [("1", "user", "Build it", None), ("2", "assistant", "On it", call)]
        db.executemany("INSERT INTO messages VALUES (?, 's', ?, ?, ?)", rows)

    report = onward.import_file(folder)

    assert (report.snapshots, report.sessions) == (1, 1)
    assert report.skipped == {"unreadable snapshot": 1}
    shown = onward.show("claude:s", tools=True).items
    assert [each.text for each in shown] == ["Build it", "On it", "make"]


@needs_samples
@pytest.mark.parametrize("version", ["ctxbaton-0.1.0", "ctxbaton-0.2.4"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_real_store_arrives_whole(user_home, version):
    expected = json.loads((SHARED / "stores/expected.json").read_bytes())[version]
    shutil.unpack_archive(SHARED / f"stores/{version}.tar.gz", user_home)
    before = sorted((user_home / version).rglob("*"))
    with Onward() as onward:
        report = onward.import_file(version)
        assert not onward.import_file(version).changed
    with Onward(project=expected["project_path"]) as onward:
        memories = onward.memories(status="all").items
        text = " ".join(onward.context().text.split())
        removed = [
            todo.title
            for each in onward.snapshots().items
            for todo in each.todos
            if todo.change == "removed"
        ]

    assert sorted(each.content for each in memories) == sorted(
        each["content"] for each in expected["memories"]
    )
    todos = {each.content: each.status for each in memories if each.type == "todo"}
    assert todos == {text: status or "pending" for text, status in expected["todo_status"].items()}
    shows = expected["context_shows"]
    for part in (shows["spec"], shows["handoff"], *shows["open_todos"], *shows["decisions"]):
        assert " ".join(part.split()) in text
    assert (report.snapshots, report.messages) == (
        expected["snapshot_count"],
        expected.get("message_count", 0),
    )
    assert removed == ["Evaluate GraphQL"]
    assert files_holding(user_home / ".onward", "AKIA") == []
    assert sorted((user_home / version).rglob("*")) == before
