import stat
from typing import NamedTuple

import apsw
import pytest

from onward import OnwardError
from onward.home.database import Database, Schema

FIRST = Schema("test.db", 7, ("CREATE TABLE notes (text)",))
SECOND = FIRST._replace(migrations=(*FIRST.migrations, "SELECT 1; ALTER TABLE notes ADD at"))


def test_an_upgrade_keeps_the_data_and_a_backup_and_is_refused_by_the_old_version(tmp_path):
    home = tmp_path / "new"
    db = Database(str(home), FIRST)
    db.run("INSERT INTO notes VALUES ('kept')")
    db.close()

    assert Database(str(home), SECOND).rows("SELECT * FROM notes") == [("kept", None)]
    backup = apsw.Connection(str(home / "test.db.v1.backup"))
    assert backup.execute("SELECT * FROM notes").fetchall() == [("kept",)]
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    with pytest.raises(OnwardError, match="newer Onward"):
        Database(str(home), FIRST)


def test_a_failed_migration_changes_nothing(tmp_path):
    Database(str(tmp_path), FIRST).close()
    with pytest.raises(apsw.SQLError):
        Database(
            str(tmp_path), FIRST._replace(migrations=(*FIRST.migrations, "DROP TABLE notes; oops"))
        )
    assert Database(str(tmp_path), FIRST).rows("SELECT * FROM notes") == []


@pytest.mark.parametrize("code", ["foreign_database", "damaged"])
def test_a_file_that_is_not_ours_is_left_alone(tmp_path, code):
    file = tmp_path / "test.db"
    if code == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        apsw.Connection(str(file)).execute("CREATE TABLE theirs (x)")
    before = file.read_bytes()
    with pytest.raises(OnwardError) as raised:
        Database(str(tmp_path), FIRST)
    assert (raised.value.code, file.read_bytes()) == (code, before)


def test_records_go_by_column_names_whatever_their_order_and_whatever_else_is_there(tmp_path):
    class Pet(NamedTuple):
        name: str
        legs: int

    table = "CREATE TABLE pets (added_later DEFAULT 'x', legs, name)"
    db = Database(str(tmp_path), FIRST._replace(migrations=(table,)))
    assert db.records(Pet, "SELECT * FROM pets") == []
    db.put("pets", Pet("cat", 4)._asdict(), {"legs": 2, "name": "hen"})
    assert db.records(Pet, "SELECT * FROM pets") == [Pet("cat", 4), Pet("hen", 2)]
    db.close()
