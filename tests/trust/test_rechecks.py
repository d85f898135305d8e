"""A home that older rules wrote is masked by itself."""

import json
import shutil
import threading
from unittest import mock

import pytest

from onward import Onward
from onward.base import redaction
from onward.daemon.masks import mask_stored
from onward.home.migrations import masks

from support.command import ask, run
from support.logs import ClaudeLog
from support.looking import files_holding

SECRET = "Tq7" + "vLx9Rk2mWz4Bn8Hd"
TYPED = "Bn8" + "Hd4mWzTq7vLx9Rk2"


def upgrade(onward):
    home = onward._caller.home
    home.history.run(masks.RECHECK_HISTORY)
    home.memory[0].run(masks.RECHECK_MEMORY)


@pytest.fixture
def old(repo):
    logs = [ClaudeLog(repo).turn(f"Deploy with DB_PASSWORD_EU={SECRET}", "Done.") for _ in range(2)]
    with mock.patch.object(redaction, "_SHORTEST", 10**9), Onward() as onward:
        memory = onward.remember(f"Deploy with DB_PASSWORD_EU={TYPED}", type="decision").ref
        onward.ingest()
        upgrade(onward)
    for log in logs:
        log.path.unlink()
    return logs[0].ref, memory


def shown(session, memory):
    commands = [["context"], ["search", "deploy"], ["show", session], ["sessions"], ["list"]]
    return "".join(run(*each, "--json").stdout for each in [*commands, ["show", memory]])


def test_nothing_shows_a_credential_before_the_work_is_done(old, home):
    text = shown(*old)
    assert "DB_PASSWORD_EU=[redacted:" in text
    assert SECRET not in text
    assert TYPED not in text
    assert files_holding(home, SECRET) != []


def test_the_background_masks_history_whose_logs_are_gone_and_its_kept_copy(old, home, tmp_path):
    run("restore", ask("backup", tmp_path)["path"], "--yes")
    with Onward() as onward:
        onward.catch_up(threading.Event())
    assert files_holding(home, SECRET) == files_holding(home, SECRET.lower()) == []
    assert len(ask("search", "deploy")["items"]) > 1


def test_a_hook_does_the_work(old, home):
    run("hook", "claude", "--wait", input='{"hook_event_name": "Stop"}')
    assert files_holding(home, SECRET) == []


def test_the_start_hook_names_a_typed_credential_to_the_person_once(old, repo):
    def line(session):
        event = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(repo)}
        return json.loads(run("hook", "claude", input=json.dumps(event)).stdout)["systemMessage"]

    with Onward() as onward:
        mask_stored(onward._caller)
    assert [old[1] in line(session) for session in "ab"] == [True, False]


def test_the_backup_from_before_an_upgrade_is_masked_and_kept(old, home):
    from onward.home.database import Database
    from onward.home.migrations.history import SCHEMA

    backup = shutil.copy(home / "history.db", home / "history.db.v2.backup")
    db = Database(str(home), SCHEMA._replace(file_name=backup.name))
    db.run("PRAGMA user_version = 2")
    db.close()
    run("ingest")
    assert files_holding(home, SECRET) == files_holding(home, SECRET.lower()) == []
    assert b"Deploy with DB_PASSWORD_EU=[redacted:" in backup.read_bytes()


def test_work_that_was_stopped_is_finished_later(old, home):
    answers = iter([True])
    with Onward() as onward:
        mask_stored(onward._caller, lambda: next(answers, False))
    assert files_holding(home, SECRET) != []
    run("ingest")
    assert files_holding(home, SECRET) == []


def test_a_typed_memory_is_kept_and_its_author_is_told_once(old, home):
    assert old[1] in run("ingest").stderr
    assert old[1] not in run("ingest").stderr
    run("update", old[1], "--importance", "5")
    assert TYPED not in shown(*old)
    with Onward() as onward:
        bodies = onward._caller.home.memory[0].column("SELECT body FROM revisions")
    assert [TYPED in each for each in bodies] == [True, True]


def test_the_folder_in_which_a_command_ran_is_masked_too(repo, home):
    log = ClaudeLog(repo).user("Deploy")
    log.cwd = f"{repo}/DB_PASSWORD_EU={SECRET}"
    log.run("make")
    log.cwd = str(repo)
    log.assistant("Done.")
    with mock.patch.object(redaction, "_SHORTEST", 10**9), Onward() as onward:
        onward.ingest()
        upgrade(onward)
    log.path.unlink()
    assert files_holding(home, SECRET) != []
    with Onward() as onward:
        onward.catch_up(threading.Event())
    assert files_holding(home, SECRET) == []
