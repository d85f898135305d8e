import json
import sqlite3
from contextlib import closing

import pytest

from onward import OnwardError

SCHEMA = """
CREATE TABLE projects (id INTEGER PRIMARY KEY, name, git_remote);
CREATE TABLE project_paths (project_id, path);
CREATE TABLE sessions (id, agent);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, project_id DEFAULT 1, session_id, agent, kind DEFAULT 'fact', title,
    body DEFAULT 'Because.', tags DEFAULT '[]', superseded_by,
    created_at DEFAULT '2026-01-01T10:00:00Z', updated_at DEFAULT '2026-01-01T10:00:00Z');
INSERT INTO projects VALUES (1, 'app', 'example.com/team/app');
"""
SHARING = "ALTER TABLE notes ADD origin DEFAULT 'local'; ALTER TABLE notes ADD share_id;"


class Store:
    def __init__(self, file, repo):
        file.parent.mkdir()
        self.file = file
        self.run(f"{SCHEMA} INSERT INTO project_paths VALUES (1, '/gone'), (1, '{repo}');")

    def run(self, script):
        with closing(sqlite3.connect(self.file)) as db:
            db.executescript(script)

    def note(self, title, **columns):
        columns["title"] = title
        sql = f"INSERT INTO notes ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        with closing(sqlite3.connect(self.file)) as db, db:
            db.execute(sql, list(columns.values()))


@pytest.fixture
def store(repo, user_home):
    return Store(user_home / ".kae/kae.db", repo)


def shared_file(repo, id, title, kind="fact"):
    file = repo / f".kae/memory/{kind}-note-{id}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    head = f"kae: 1\nid: {id}\nkind: {kind}\ntitle: {json.dumps(title)}\ndate: 2026-01-01"
    file.write_text(f"---\n{head}\n---\n\nBecause.\n", "utf-8")
    return file


def by_title(onward):
    return {each.title: each for each in onward.memories(status="all").items}


def test_notes_keep_their_kinds_tags_successors_and_handoffs(onward, store):
    store.run("""INSERT INTO sessions VALUES ('claude-code:s1', 'claude-code');
        CREATE TABLE checkpoint_observations (note_id, outcome);
        INSERT INTO checkpoint_observations VALUES (4, 'saved_handoff'), (5, 'continued');""")
    session = "claude-code:s1"
    store.note("Floats", kind="decision", superseded_by=2)
    store.note("Cents", kind="decision", tags='["Money"]', agent="claude-code", session_id=session)
    store.note("Built", kind="todo", tags='["handoff"]', agent="kae", session_id=session)
    store.note("Written", kind="fact")
    store.note("Ring", kind="todo", body="", tags="null")
    store.note("Odd", kind="hunch")
    store.note("Lost", project_id=None)

    report = onward.import_file(store.file.parent)

    assert (report.kind, report.memories) == ("kaectx", 6)
    assert report.skipped == {"session (its log is read, if it exists)": 1, "note of no project": 1}
    found = by_title(onward)
    assert {title: (each.type, each.status) for title, each in found.items()} == {
        "Floats": ("decision", "superseded"),
        "Cents": ("decision", "active"),
        "Built": ("handoff", "active"),
        "Written": ("handoff", "active"),
        "Ring": ("todo", "pending"),
        "Odd": ("note", "active"),
    }
    cents = found["Cents"]
    assert (cents.tags, cents.agent, cents.session) == (["money"], "claude", "claude:s1")
    assert (found["Floats"].superseded_by, found["Odd"].tags) == (cents.ref, ["hunch"])
    assert not onward.import_file(store.file).changed


def test_a_later_import_brings_what_changed_and_undoes_nothing(onward, store):
    for title in ("Old", "Edited", "Forgotten"):
        store.note(title)
    onward.import_file(store.file)
    onward.update(by_title(onward)["Edited"].ref, content="Mine")
    onward.forget(by_title(onward)["Forgotten"].ref)
    store.note("New")
    store.run(f"""{SHARING} UPDATE notes SET superseded_by = 4 WHERE id = 1;
        UPDATE notes SET share_id = printf('%012d', id);""")

    assert onward.import_file(store.file).memories == 2

    assert {title: (it.status, it.content) for title, it in by_title(onward).items()} == {
        "Old": ("superseded", "Because."),
        "Edited": ("active", "Mine"),
        "New": ("active", "Because."),
    }


def test_a_project_is_its_remote_or_else_its_folder(onward, repo, user_home):
    old, plain = Store(user_home / ".ctx/ctx.db", repo), user_home / "plain"
    plain.mkdir()
    old.run(f"""INSERT INTO projects VALUES (2, 'plain', NULL), (3, 'was', 'example.com/a/was');
        INSERT INTO project_paths VALUES (2, '/gone/too'), (2, '{plain}'), (3, '{repo}');""")
    for project in (1, 2, 3):
        old.note(f"Note {project}", project_id=project)
    report = onward.import_file(user_home)
    assert report.projects == [str(plain), "example.com/a/was", "example.com/team/app"]
    assert list(by_title(onward)) == ["Note 1"]


def test_shared_notes_count_once_and_a_teammates_stay_the_repositorys(onward, repo, store):
    store.run(SHARING)
    store.note("Mine", share_id="a" * 12)
    store.note("Theirs", share_id="b" * 12, origin="repo")
    mine = shared_file(repo, "a" * 12, "Mine")
    theirs = shared_file(repo, "b" * 12, "Theirs", "convention")

    assert onward.import_file(store.file).memories == 1

    assert sorted(each.title for each in onward.memories().items) == ["Mine", "Theirs"]
    own, _, quoted = onward.context().text.partition("Quoted from the repository (`.kae/memory`)")
    assert ("Theirs" in own, "Theirs" in quoted) == (False, True)
    theirs.unlink()
    mine.unlink()
    assert list(by_title(onward)) == ["Mine"]


def test_an_edited_file_can_still_be_read_by_kaectx(onward, repo):
    file = shared_file(repo, "b" * 12, "Theirs", "gotcha")
    ref = by_title(onward)["Theirs"].ref
    onward.update(ref, title="It's: ours", tags=["a", "b"])
    lines = set(file.read_text("utf-8").splitlines())
    assert {f'id: "{"b" * 12}"', 'kind: "gotcha"', 'title: "It\'s: ours"'} < lines
    assert 'tags: ["a","b"]' in lines
    assert by_title(onward)["It's: ours"].ref == ref


def test_a_linked_folder_is_not_read(onward, repo, user_home):
    shared_file(user_home, "b" * 12, "Private")
    (repo / ".kae").symlink_to(user_home / ".kae")
    assert not by_title(onward)


def test_a_missing_column_is_named(onward, store):
    store.note("Cents")
    store.run("ALTER TABLE notes RENAME body TO text")
    with pytest.raises(OnwardError, match="no column body"):
        onward.import_file(store.file)
