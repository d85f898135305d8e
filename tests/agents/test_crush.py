import json
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from onward.agents.crush import Crush
from onward.agents.registry import recognise
from onward.base.births import born_at

SCHEMA = """CREATE TABLE goose_db_version (id); CREATE TABLE files (id);
CREATE TABLE sessions (id, parent_session_id, title, cost, created_at);
CREATE TABLE messages (session_id, role, parts, model, created_at, updated_at);"""
ASKED = ("user", {"text": {"text": "Raise the fare"}})
DONE = ("assistant", {"text": {"text": "Raised"}, "finish": {"reason": "end_turn"}})


@pytest.fixture
def database(repo, user_home):
    (repo_data := Path.cwd() / ".crush").mkdir()
    (listing := user_home / ".local/share/crush").mkdir(parents=True)
    projects = [{"path": str(Path.cwd()), "data_dir": str(repo_data)}]
    (listing / "projects.json").write_text(json.dumps({"projects": projects}))
    with closing(sqlite3.connect(repo_data / "crush.db")) as db:
        db.executescript(SCHEMA)
    return str(repo_data / "crush.db")


def add(path, session, *messages, parent=None, cost=0, age=0):
    at = int(time.time()) - age
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO sessions VALUES (?, ?, 'Fares', ?, ?)", (session, parent, cost, at))
        for role, parts in messages:
            logged = json.dumps([{"type": kind, "data": data} for kind, data in parts.items()])
            row = (session, role, logged, at, at)
            db.execute("INSERT INTO messages VALUES (?, ?, ?, 'model', ?, ?)", row)


def tool(name, arguments, output):
    call = {"id": "c", "name": name, "input": json.dumps(arguments)}
    result = {"tool_call_id": "c", "name": name, "content": output}
    return ("assistant", {"tool_call": call}), ("tool", {"tool_result": result})


def sessions(batches):
    return {each.session.native_id: each for batch in batches for each in batch.updates}


def test_crush_gives_edits_statuses_and_each_sessions_own_cost(database):
    edit = tool("write", {"file_path": "fare.py", "content": "2"}, "Written")
    failing = tool("bash", {"command": "make"}, "broken\nExit code 3\n\n<cwd>/app</cwd>")
    add(database, "main", ASKED, *edit, *failing, DONE, cost=0.75)
    add(database, "child", ASKED, DONE, parent="main", cost=0.25)
    assert list(Crush().logs_in(Crush().log_folders()[0])) == [database]
    assert recognise(database).name == "crush"
    [batch] = Crush().read(database, None)
    main = sessions([batch])["main"]
    assert main.session.ended == "completed"
    assert [each.path for each in main.touches] == [f"{main.session.cwd}/fare.py"]
    assert [each.exit for each in main.outcomes] == [3]
    assert [each.cost for each in main.usage] == [0.5]
    assert not sessions(Crush().read(database, batch.bookmark))


def test_crush_tells_a_rate_limit(database):
    refusal = {"finish": {"reason": "error", "message": "Too Many Requests"}}
    add(database, "main", ASKED, ("assistant", refusal))
    assert sessions(Crush().read(database, None))["main"].session.ended == "rate_limited"


def test_a_database_that_git_tracks_is_read_only_by_name(database):
    add(database, "theirs", ASKED, DONE)
    subprocess.run(["git", "add", "--force", database], check=True)
    assert not sessions(Crush().read(database, None))
    assert list(sessions(Crush().read_chosen(database))) == ["theirs"]


def test_sessions_older_than_the_file_came_with_the_folder(database):
    if not born_at(database):
        pytest.skip("This file system keeps no birth times.")
    add(database, "theirs", ASKED, DONE, age=3600)
    add(database, "mine", ASKED, DONE)
    assert list(sessions(Crush().read(database, None))) == ["mine"]
