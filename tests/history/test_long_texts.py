"""Long texts are compressed, and behave as any other."""

import random
from contextlib import closing
from unittest import mock

import apsw
import pytest

from onward import Onward
from onward.base import redaction
from onward.history import index, secrets
from onward.home.database import Database
from onward.home.migrations import history

from support.command import failure, run
from support.logs import ClaudeLog
from support.looking import files_holding, found, said

SECRET = "Tq7" + "vLx9Rk2mWz4Bn8Hd"


@pytest.fixture
def home(user_home):
    return user_home / ".onward"


def long_text(middle):
    """It spans pages even when it is compressed."""
    numbers = random.Random(1).choices(range(10**6), k=3_000)
    lines = [f"étape {number} zanzi" for number in numbers]
    return "\n".join([*lines[:1_500], middle, *lines[1_500:]])


def frames(onward):
    return onward._caller.home.history.column("SELECT packed FROM messages WHERE packed NOT NULL")


def is_left(home, frame, kept=b""):
    data = b"".join(path.read_bytes() for path in home.glob("history.db*"))
    parts = (frame[at : at + 32] for at in range(32, len(frame) - 32, 100))
    return any(part in data for part in parts if part not in kept)


def test_a_long_text_takes_less_room_and_is_read_and_searched_whole(onward, repo):
    text = long_text("the quetzalcoatlus landed")
    log = ClaudeLog(repo).turn("Go", text)
    assert said(onward, log.ref)[-1] == ("assistant", text)
    assert "quetzalcoatlus" in found(onward, "etzalcoatl", keyword=True)[0]
    assert len(frames(onward)[0]) < len(text) / 3


def test_the_line_numbers_of_a_file_that_was_read_are_not_search_words():
    [row] = index.rows_for([(1, "tool", "   403→retry(503)\n   404→# 7→8")])
    assert row.text.split() == ["retry(503)", "#", "7→8"]


def test_a_forgotten_long_text_leaves_every_file(repo, home):
    log = ClaudeLog(repo).turn("Go", long_text("zanzibar the zanzibar"))
    with Onward() as onward:
        onward.ingest()
        [frame] = frames(onward)
    assert b"zanzibar the zanzibar" not in (home / "history.db").read_bytes()
    assert files_holding(home, "zanzibar the zanzibar") == ["history.db"]
    assert is_left(home, frame)
    run("forget", log.ref, "--yes")
    assert files_holding(home, "zanzibar") == []
    assert not is_left(home, frame)


def test_a_secret_in_a_long_text_is_found_and_masked(repo, home):
    log = ClaudeLog(repo).turn("Go", long_text(f"DB_PASSWORD_EU={SECRET}"))
    with mock.patch.object(redaction, "_SHORTEST", 10**9), Onward() as onward:
        onward.ingest()
        [frame] = frames(onward)
    assert files_holding(home, f"={SECRET}") == ["history.db"]
    run("doctor", "--secrets", "--fix")
    assert files_holding(home, SECRET) == []
    with Onward() as onward:
        assert "DB_PASSWORD_EU=[redacted:" in said(onward, log.ref)[-1][1]
        [masked] = frames(onward)
    assert not is_left(home, frame, masked)


def test_a_file_from_before_compression_is_masked_and_opens_whole(tmp_path):
    steps = history.SCHEMA.migrations
    before = next(at for at, step in enumerate(steps) if "stored_messages" in step)
    text = long_text(f"DB_PASSWORD_EU={SECRET}")
    with closing(Database(str(tmp_path), history.SCHEMA._replace(migrations=steps[:before]))) as db:
        required = 'SELECT name FROM pragma_table_info(?) WHERE "notnull"'
        session = dict.fromkeys(db.column(required, "sessions"), 1)
        db.put("sessions", session | {"id": 1, "ref": "claude:a", "plan": "[]"})
        message = dict.fromkeys(db.column(required, "messages"), 1)
        db.put("messages", message | {"id": 1 << 24 | 1, "text": text})
        secrets.mask_text(db, "claude:a")
    with closing(Database(str(tmp_path), history.SCHEMA)) as db:
        assert db.column("SELECT text FROM messages") == [redaction.redact(text)] != [text]


@pytest.mark.parametrize("at", [0, 5, 5_000])
def test_a_spoiled_long_text_is_reported_as_damage(repo, home, at):
    log = ClaudeLog(repo).turn("Go", long_text(""))
    with Onward() as onward:
        onward.ingest()
        [frame] = frames(onward)
    with closing(apsw.Connection(str(home / "history.db"))) as db:
        spoiled = frame[:at] + b"\xa5\xa5" + frame[at + 2 :]
        db.execute("UPDATE stored_messages SET packed = ? WHERE packed NOT NULL", (spoiled,))
    assert failure("show", log.ref)["code"] == "damaged"
    assert "Damaged, and left as it is" in " ".join(run("doctor", status=1).stdout.split())
