import itertools
import json
import sqlite3
import time
from contextlib import closing

import pytest

from onward.agents.opencode import OpenCode, database

from support.looking import files_holding, found, said
from support.readers import BRIEF, SECRET, assert_any_shape_is_survived, plan_of, spoiled

CLOCK = itertools.count(int(time.time() - 7200) * 1000, 1000)
SCHEMA = """PRAGMA journal_mode = WAL;
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, revert);
CREATE TABLE session_v2 (id PRIMARY KEY, parent_id, directory, title, revert);
CREATE TABLE message (id, session_id, time_created, time_updated, data);
CREATE TABLE part (id, message_id, session_id, time_updated, data);
CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
"""


def message(role, *parts, **fields):
    at = next(CLOCK)
    info = {"id": f"msg_{at}", "role": role, "time": {"created": at, "completed": at}} | fields
    return {
        "info": info,
        "parts": [text(each) if isinstance(each, str) else each for each in parts],
    }


def text(words, **fields):
    return {"type": "text", "text": words} | fields


def tool(name, arguments, output="ok", status="completed", **metadata):
    state = {"status": status, "input": arguments, "output": output, "metadata": metadata}
    return {"type": "tool", "tool": name, "state": state}


def turn(prompt, reply="Yes"):
    return [message("user", prompt), message("assistant", reply, finish="stop")]


def busy():
    work = [
        tool("bash", {"command": "make"}, "boom", exit=2),
        tool("edit", {"filePath": "a.py"}),
        tool("edit", {"filePath": "b.py"}, status="error"),
        tool("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: c.py\n+x"}),
        tool("todowrite", {"todos": [{"content": "Fix", "status": "in_progress"}]}),
        tool("bash", {"command": "serve"}, status="running"),
    ]
    return [message("user", '"say \\"hi\\" now"'), message("assistant", "On it", *work)]


class Store:
    """A data folder, with its database held open as a running OpenCode holds it."""

    def __init__(self, folder, cwd):
        folder.mkdir(parents=True)
        self.folder, self.cwd, self.path = folder, str(cwd), folder / "opencode.db"
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(SCHEMA)

    def close(self):
        self.db.close()

    def insert(self, table, *row):
        self.db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def version_1(self, session, messages, parent=None):
        self.insert("session", session, parent, self.cwd, "New session - 2026", None)
        for each in messages:
            name, at = each["info"]["id"], each["info"]["time"]["created"]
            self.insert("message", name, session, at, at, json.dumps(each["info"]))
            for index, part in enumerate(each["parts"]):
                self.insert("part", f"{name}_{index}", name, session, at, json.dumps(part))

    def version_2(self, session, messages):
        self.insert("session_v2", session, None, self.cwd, None, None)
        for each in messages:
            data = dict(each["info"])
            name, kind, at = data.pop("id"), data.pop("role"), data["time"]["created"]
            data |= (
                {"text": each["parts"][0]["text"]} if kind == "user" else {"content": each["parts"]}
            )
            self.insert("session_message", name, session, kind, at, at, at, json.dumps(data))

    def shared_json(self, session, messages):
        self.files("storage", f"session/project/{session}", "part", session, messages)

    def project_json(self, session, messages):
        self.files(
            "project/app/storage/session", f"info/{session}", f"part/{session}", session, messages
        )

    def files(self, storage, own_file, parts, session, messages):
        records = {own_file: self.info(session)}
        for each in messages:
            name = each["info"]["id"]
            records[f"message/{session}/{name}"] = each["info"] | {"sessionID": session}
            records |= {f"{parts}/{name}/prt_{n}": part for n, part in enumerate(each["parts"])}
        for name, record in records.items():
            path = self.folder / storage / f"{name}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(record))

    def info(self, session):
        return {"id": session, "title": "", "directory": self.cwd, "time": {}}


@pytest.fixture
def store(user_home, repo):
    with closing(Store(user_home / ".local/share/opencode", repo)) as opened:
        yield opened


def brief(onward, session):
    return onward.context(f"opencode:{session}").handoff


def prompts(onward):
    return {
        each.native_id: brief(onward, each.native_id).prompts for each in onward.sessions().items
    }


@pytest.mark.parametrize("layout", ["version_1", "version_2", "shared_json", "project_json"])
def test_every_layout_gives_the_same_facts(onward, store, layout):
    getattr(store, layout)("ses_a", busy())

    facts = brief(onward, "ses_a")
    assert (facts.title, facts.last_reply, facts.ended) == ('say "hi" now', "On it", "unfinished")
    assert [(each.command, each.exit) for each in facts.commands] == [("make", 2), ("serve", None)]
    assert (facts.files_edited, plan_of(facts)) == (["a.py", "c.py"], [("Fix", "in_progress")])


@pytest.mark.parametrize("named_by", ["project", "message"])
@pytest.mark.parametrize(("root", "edited"), [("/gone/app", "web/a.py"), ("/", "a.py")])
def test_files_are_named_from_the_top_of_a_checkout_that_is_gone(
    onward, store, named_by, root, edited
):
    store.cwd = "/gone/app/web"
    place = {"root": root} if named_by == "message" else {}
    edit = message("assistant", tool("edit", {"filePath": "a.py"}), path=place)
    store.version_2("ses_a", [message("user", "Fix"), edit])
    if named_by == "project":
        store.db.execute("ALTER TABLE session_v2 ADD project_id DEFAULT 'p'")
        store.db.execute("CREATE TABLE project (id, worktree)")
        store.insert("project", "p", root)
    assert brief(onward, "ses_a").files_edited == [edited]


def test_sessions_left_behind_or_carried_on_by_a_move_to_a_new_store_are_merged_by_id(
    onward, store
):
    moved, returned = turn("Moved"), turn("Returned")
    store.shared_json("ses_left", turn("Left"))
    store.shared_json("ses_moved", moved)
    onward.ingest()
    store.version_1("ses_moved", moved)
    store.version_2("ses_moved", moved + turn("On"))
    store.version_2("ses_back", returned)
    store.version_1("ses_back", returned + turn("Back"))

    assert prompts(onward) == {
        "ses_left": ["Left"],
        "ses_moved": ["Moved", "On"],
        "ses_back": ["Returned", "Back"],
    }


@pytest.mark.parametrize("damage", ["NULL", "'{\"type\": '", "CAST(x'ff' AS TEXT)", "'[]'"])
def test_a_bad_row_is_counted_once_and_the_rest_is_kept(onward, store, damage):
    store.version_1("ses_a", turn("One", "Spoiled") + turn("Two"))
    store.version_1("ses_b", turn("Other"))
    store.db.execute(f"UPDATE part SET data = {damage} WHERE data LIKE '%Spoiled%'")
    assert onward.ingest().skipped == 1
    assert onward.ingest().logs == 0

    store.version_1("ses_a", turn("Three"))
    assert onward.ingest().skipped == 0
    assert prompts(onward) == {"ses_a": ["One", "Two", "Three"], "ses_b": ["Other"]}


def test_a_change_to_one_session_reads_that_one_and_leaves_the_others(onward, store):
    store.version_1("ses_a", turn("One", "Half"))
    store.version_1("ses_b", turn("Other"))
    (first,) = OpenCode().read(str(store.path), None)
    onward.ingest()
    store.db.execute("UPDATE part SET data = replace(data, 'Half', 'Whole')")

    (second,) = OpenCode().read(str(store.path), first.bookmark)
    assert [each.session.native_id for each in second.updates] == ["ses_a"]
    assert brief(onward, "ses_a").last_reply == "Whole"
    assert prompts(onward) == {"ses_a": ["One"], "ses_b": ["Other"]}


def test_a_change_still_in_the_write_ahead_log_is_seen(onward, store):
    store.version_1("ses_a", turn("One"))
    onward.ingest()
    before = store.path.stat().st_mtime_ns, store.path.stat().st_size
    store.version_1("ses_a", turn("Two"))

    assert (store.path.stat().st_mtime_ns, store.path.stat().st_size) == before
    assert prompts(onward) == {"ses_a": ["One", "Two"]}


def test_a_read_that_was_cut_short_carries_on_with_the_other_sessions(store, monkeypatch):
    monkeypatch.setattr(database, "BATCH_BYTES", 1)
    for session in "abc":
        store.version_1(session, turn(session))
    first, *_ = OpenCode().read(str(store.path), None)
    batches = [first, *OpenCode().read(str(store.path), first.bookmark)]
    assert [each.session.native_id for batch in batches for each in batch.updates] == list("cba")


def test_a_part_file_edited_in_place_is_seen(onward, store):
    store.shared_json("ses_a", turn("One", "Half"))
    onward.ingest()
    max(store.folder.rglob("prt_0.json")).write_text(json.dumps(text("The whole")))
    assert brief(onward, "ses_a").last_reply == "The whole"


def test_messages_outlive_their_sessions_own_file(onward, store):
    for session in ("ses_lost", "ses_torn"):
        store.shared_json(session, turn(session))
    (store.folder / "storage/session/project/ses_lost.json").unlink()
    (store.folder / "storage/session/project/ses_torn.json").write_text("{")
    assert onward.ingest().skipped == 1
    assert [brief(onward, each).title for each in ("ses_lost", "ses_torn")] == [
        "ses_lost",
        "ses_torn",
    ]


def test_summaries_injected_text_onwards_output_and_secrets_are_kept_out(onward, store, user_home):
    asked = message(
        "user",
        "Go",
        text(BRIEF, synthetic=True),
        text("walrus", synthetic=True),
        summary={"diffs": []},
    )
    work = [
        tool("onward_search", {"query": "walrus"}, "walrus"),
        tool("bash", {"command": "env"}, SECRET),
    ]
    compaction = [
        message("user", {"type": "compaction"}),
        message("assistant", "walrus", summary=True),
    ]
    store.version_1("ses_a", [asked, message("assistant", *work, "Done"), *compaction])

    assert said(onward, "opencode:ses_a") == [("user", "Go"), ("assistant", "Done")]
    assert brief(onward, "ses_a").ended == "completed"
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []


@pytest.mark.parametrize(
    ("fields", "ended"),
    [
        ({"error": {"name": "APIError", "data": {"statusCode": 429}}}, "rate_limited"),
        ({"error": {"type": "provider.rate-limit", "message": "Later"}}, "rate_limited"),
        ({"error": {"name": "UnknownError"}}, "error"),
        ({"error": {"name": "MessageAbortedError"}}, "unfinished"),
        ({"time": {"created": next(CLOCK) + 10**6}}, "unfinished"),
    ],
)
def test_the_ending_follows_the_last_message(onward, store, fields, ended):
    store.version_1("ses_a", [message("user", "Go"), message("assistant", "So", **fields)])
    assert brief(onward, "ses_a").ended == ended


def test_subagents_forks_and_undone_turns_are_told_apart(onward, store):
    shared, undone = turn("Shared"), turn("Undone")
    store.version_1("ses_a", shared + undone)
    store.version_1("ses_child", turn("Look"), parent="ses_a")
    revert = json.dumps({"messageID": undone[0]["info"]["id"]})
    store.db.execute("UPDATE session SET revert = ? WHERE id = 'ses_a'", [revert])
    store.version_1("ses_fork", shared + turn("Own"))

    assert prompts(onward) == {"ses_a": ["Shared"], "ses_fork": ["Own"]}
    assert onward.show("opencode:ses_a").subagents == ["opencode:ses_child"]


def test_a_database_is_found_by_its_variable_and_an_export_by_shape(
    onward, store, tmp_path, monkeypatch
):
    store.version_1("ses_a", turn("One"))
    store.close()
    monkeypatch.setenv("OPENCODE_DB", str(store.path.rename(tmp_path / "mine.sqlite")))
    export = tmp_path / "saved.txt"
    export.write_text(json.dumps({"info": store.info("ses_b"), "messages": turn("Two")}))
    onward.ingest(export)
    assert prompts(onward) == {"ses_a": ["One"], "ses_b": ["Two"]}


def test_a_record_of_any_shape_is_survived(store, tmp_path):
    export = {"info": store.info("ses_a"), "messages": busy()}
    assert_any_shape_is_survived(
        "opencode", tmp_path / "log", map(json.dumps, spoiled(export)), ["On it", "make"]
    )


def test_a_slash_command_is_kept_as_it_was_typed(onward, repo, store):
    (folder := repo / ".opencode/commands").mkdir(parents=True)
    (folder / "fix.md").write_text("---\nagent: build\n---\nFix issue $1 in $2, with !`a` in mind.")
    (folder / "ship.md").write_text("Run the tests and push the branch")
    (folder / "any.md").write_text("$ARGUMENTS")
    review = "You are a code reviewer. Your job is to review code changes.\n\nInput: a\n\n---\nGo"
    typed = {
        review: "/review a",
        "Fix issue 7 in api, with a.py in mind.": "/fix 7 api",
        "Run the tests and push the branch": "/ship",
        "Run the tests and push the branch\n\nto staging": "/ship to staging",
        "Run the tests and push the branch if they pass": None,
        "Fix issue 7 first": None,
    }
    store.version_1("s", [each for logged in typed for each in turn(logged)])
    assert prompts(onward) == {"s": [command or logged for logged, command in typed.items()]}


def test_messages_deleted_from_the_database_stay_and_what_follows_is_a_fork(onward, store):
    first, second = turn("Begin"), turn("A heron")
    store.version_1("ses_a", first + second)
    before = said(onward, "opencode:ses_a")
    for each in second:
        store.db.execute("DELETE FROM message WHERE id = ?", [each["info"]["id"]])
    assert said(onward, "opencode:ses_a") == before

    store.version_1("ses_a", turn("An egret"))
    side, trunk = onward.sessions().items
    assert (said(onward, trunk.ref), side.forked_from) == (before, "opencode:ses_a")
    assert said(onward, side.ref) == [("user", "An egret"), ("assistant", "Yes")]


@pytest.mark.parametrize("layout", ["version_1", "version_2"])
def test_plan_mode_lasts_until_another_agent_answers(onward, store, layout):
    planned = [message("user", "Plan it"), message("assistant", "Thus", agent="plan")]
    built = [message("user", "Do it"), message("assistant", "On it", agent="build")]
    getattr(store, layout)("ses_a", planned)
    assert brief(onward, "ses_a").planning
    getattr(store, layout)("ses_a", planned + built)
    assert not brief(onward, "ses_a").planning
