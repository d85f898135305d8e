"""Stopped at any write, an operation has not begun, or the next command finishes it."""

import json
import os
import random
import shutil
from contextlib import closing
from itertools import count
from unittest.mock import Mock

import apsw
import pytest

from onward import Onward, OnwardError
from onward.home import erasures, intents
from onward.setup.checks import OK, Check

from support.command import ask, failure, run
from support.interruptions import BROKEN, FULL, KILL, stopped
from support.logs import ClaudeLog
from support.looking import eventually, holds
from support.machines import bare_repository

TEXT = "zanzibar"
# Each write meets one of the faults. With this variable set, it meets each.
THOROUGH = bool(os.environ.get("ONWARD_EVERY_FAULT"))
FAULTS = (KILL, FULL, BROKEN)


def call(method, *arguments, **options):
    with Onward(discover=False) as onward:
        return getattr(onward, method)(*arguments, **options)


def state():
    with Onward(discover=False) as onward:
        return (
            sorted(each.ref for each in onward.sessions(subagents=True).items),
            sorted(each.content for each in onward.memories().items),
            sorted(hit.snippet for hit in onward.search("login", keyword=True).items),
            {each.project: each.excluded for each in onward.projects().items},
            sorted(os.listdir(docs)) if os.path.isdir(docs := f"{onward.home}/docs") else [],
            onward.home,
        )


def holders(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if holds(path, TEXT)]


@pytest.fixture
def session(repo, user_home):
    """The home is the only copy of it."""
    log = ClaudeLog(repo).turn(f"The login of {TEXT} is slow", "An index is missing.")
    ClaudeLog(repo).turn("Another login question", "Answered.")
    with Onward() as onward:
        onward.ingest()
        onward.remember("Money is in cents")
    shutil.rmtree(user_home / ".claude")
    call("ingest")
    return log.ref


@pytest.fixture
def at_every_write(user_home, home, repo, tmp_path, monkeypatch, request):
    def sweep(work, when_done=lambda: None, always=lambda: None, each_fault=THOROUGH):
        def start_over():
            for folder in (home, repo / ".onward", repo / ".git/onward", user_home / "out"):
                shutil.rmtree(folder, ignore_errors=True)
                if (copy := tmp_path / "start" / folder.relative_to(user_home)).exists():
                    shutil.copytree(copy, folder)

        before = state()
        shutil.copytree(user_home, tmp_path / "start")
        work()
        after, dice = state(), random.Random(request.node.name)
        for point in count(1):
            for fault in FAULTS if each_fault else dice.choices(FAULTS, (2, 1, 1)):
                start_over()
                if not stopped(work, point, fault):
                    assert point > 4
                    return
                where = f"{fault} at write {point}"
                has_begun = bool(intents.pending(str(home)))
                found = state()
                assert found in (before, after), where
                assert not intents.pending(str(home)), where
                assert not list(user_home.rglob(".onward-staging-*")), where
                always()
                if found != after or (before == after and not has_begun):
                    work()
                    assert state() == after, where
                when_done()

    return sweep


@pytest.mark.parametrize("kind", ["session", "memory", "shared file"])
def test_forgetting_is_finished(session, repo, home, at_every_write, kind):
    ref = session
    if kind != "session":
        call("forget", session)
        ref = call("remember", f"{TEXT} holds the keys").ref
    if kind == "shared file":
        run("share", ref)

    def is_gone():
        assert holders(home, repo / ".onward") == []
        call("forget", ref)

    assert holders(home)
    at_every_write(lambda: call("forget", ref), is_gone)


def test_erasing_a_project_is_finished(session, home, at_every_write):
    def is_gone():
        assert holders(home) == []

    at_every_write(lambda: call("exclude_project", forget=True), is_gone)


def test_an_erasure_that_arrives_by_sync_is_finished(session, home, tmp_path):
    remote = bare_repository(tmp_path / "remote.git")
    call("init_sync", remote, history=True)
    call("sync")
    with Onward(tmp_path / "other", discover=False) as other:
        other.init_sync(remote, history=True)
        other.sync()
        other.forget(session)
        other.sync()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(apsw.FullError):
        patch.setattr("onward.home.database.Database.scrub", Mock(side_effect=apsw.FullError))
        call("sync")
    assert session not in state()[0]
    assert holders(home) == []


def test_a_restore_is_whole_and_keeps_what_it_replaced(session, home, tmp_path, at_every_write):
    backup = call("backup", tmp_path / "before.zip").path
    call("remember", "A later thought")
    call("ingest", ClaudeLog(os.getcwd()).turn("A later login", "Yes.").path)
    (home / "docs/later").mkdir(parents=True)
    (home / "config.toml").write_text("# Mine.\n")

    def is_kept():
        (aside,) = (home / "backups").iterdir()
        with Onward(aside, discover=False) as kept:
            assert (len(kept.memories().items), len(kept.sessions().items)) == (2, 3)
        assert (aside / "docs/later").is_dir()
        assert (aside / "config.toml").read_text() == "# Mine.\n"

    at_every_write(lambda: call("restore", backup, overwrite=True), is_kept, each_fault=True)


@pytest.mark.parametrize("method", ["backup", "export"])
def test_a_copy_that_stops_leaves_no_draft(session, user_home, at_every_write, method):
    (out := user_home / "out").mkdir()

    def is_clean():
        assert set(os.listdir(out)) <= {"copy.json"}

    at_every_write(lambda: call(method, out / "copy.json", overwrite=True), always=is_clean)


def test_search_misses_nothing_after_a_rebuild_that_stopped(session, at_every_write):
    at_every_write(lambda: call("ingest", rebuild=True))


def test_making_a_local_home_is_finished(session, home, at_every_write):
    def is_left_alone():
        with Onward(home, discover=False) as default:
            assert [each.excluded for each in default.projects().items] == [True]

    at_every_write(lambda: call("init", local=True), is_left_alone)


def test_masking_secrets_is_finished(session, home, at_every_write, monkeypatch):
    # The other checks start programs, and write nothing.
    monkeypatch.setattr("onward.setup.doctor._handshake", lambda _: Check("MCP", OK, ""))
    with closing(apsw.Connection(str(home / "memory.db"))) as db:
        token = "ghp_" + TEXT + "A1b2C3d4E5f6G7h8I9j0K1l2M3n4"
        db.execute("UPDATE revisions SET body = replace(body, 'cents', ?)", (token,))
    call("forget", session)

    def is_gone():
        assert holders(home) == []
        assert erasures.load(str(home)).masked_at

    at_every_write(lambda: call("doctor", fix=True, secrets=True), is_gone)


@pytest.fixture
def begun(session, home):
    intents.begin(str(home), intents.Intent(intents.ERASE, [session]))


def test_a_hook_shows_nothing_that_is_being_erased_and_finishes_later(session, repo, home):
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo)})
    memory = call("remember", f"{TEXT} holds the keys", importance=5).ref
    assert f"{TEXT} holds" in run("hook", "claude", input=payload).stdout
    for ref in (session, memory):
        intents.begin(str(home), intents.Intent(intents.ERASE, [ref]))
    brief = run("hook", "claude", input=payload).stdout
    assert "Money is in cents" in brief
    assert TEXT not in brief
    eventually(lambda: not intents.pending(str(home)))
    assert holders(home) == []


def test_an_operation_that_is_running_is_left_alone(session, begun, home):
    with intents.turn(str(home), intents.ERASE):
        assert call("search", TEXT).items == []
        assert holders(home)
    assert "stopped halfway, and is finished" in run("forget", session[:15], "--yes").stderr
    assert holders(home) == []


def test_doctor_tells_of_an_erasure_that_cannot_be_finished(begun, home, tmp_path):
    (home / "memory.db").write_bytes(b"damaged" * 1000)
    checks = ask("doctor", status=1)["checks"]
    assert "An erasure stopped halfway" in checks[0]["detail"]
    assert "Intact." not in [each["detail"] for each in checks]
    with pytest.raises(OnwardError):
        call("backup", tmp_path)


def test_a_mixed_home_is_not_used_until_another_restore_mends_it(session, home, tmp_path):
    before, backup = state(), call("backup", tmp_path).path
    intents.begin(str(home), intents.Intent(intents.RESTORE, path=b".onward-staging-gone"))
    assert failure("list")["code"] == "unfinished"
    run("restore", backup, "--yes")
    assert state() == before
