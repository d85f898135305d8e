"""Reading a database that another program owns."""

import shutil
from contextlib import closing

import apsw
import pytest

from onward.agents.databases import reading

ALL = "SELECT n FROM t"


@pytest.fixture
def owner(user_home):
    with closing(apsw.Connection(str(user_home / "their.db"))) as connection:
        connection.execute("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        yield connection


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("mode", ["delete", "truncate", "persist"])
def test_the_owner_can_write_during_a_read_which_is_then_tried_again(owner, mode):
    owner.execute(f"PRAGMA journal_mode = {mode}; UPDATE t SET n = 2").fetchall()
    with pytest.raises(OSError, match="changed while"), reading(owner.filename) as db:
        assert db.execute(ALL).fetchall() == [(2,)]
        owner.execute("INSERT INTO t VALUES (zeroblob(9000))")
        with pytest.raises(OSError, match="changed while"):
            db.execute(ALL)


def test_a_shared_log_gives_one_view_while_the_owner_writes(owner):
    owner.execute("PRAGMA journal_mode = WAL; UPDATE t SET n = 2").fetchall()
    with reading(owner.filename) as db:
        assert db.execute(ALL).fetchall() == [(2,)]
        owner.execute("UPDATE t SET n = 3")
        assert db.execute(ALL).fetchall() == [(2,)]


def test_half_of_a_write_is_never_read(owner):
    owner.execute("BEGIN; UPDATE t SET n = 2")
    owner.cache_flush()
    with pytest.raises(OSError, match="being written"), reading(owner.filename):
        pass


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_log_without_its_index_is_read_and_left_as_it_was(owner, user_home, is_empty):
    owner.execute("PRAGMA journal_mode = WAL; UPDATE t SET n = 2").fetchall()
    if is_empty:
        owner.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    (copy := user_home / "copy").mkdir()
    for name in ("their.db", "their.db-wal"):
        shutil.copy(user_home / name, copy)
    before = contents(copy)
    with reading(str(copy / "their.db")) as db:
        assert db.execute(ALL).fetchall() == [(2,)]
    assert contents(copy) == before
