from contextlib import closing
from hashlib import sha256

import pytest

from onward.history.schema import NUMBER_BITS, SEARCH_TABLE
from onward.home.database import Database
from onward.home.migrations import history, memory, projects, vectors

RELEASED = [
    (
        history.SCHEMA,
        [
            "a73ea4fd4febcd62",
            "e004ebd5b5532a4b",
            "083edc30aa195afc",
            "bc17256b01b00dff",
            "0a600a0e492385b0",
            "038a6c1aaf59827f",
            "0d7cf9c59dbdb3b1",
            "5030f1e245398f0e",
            "469e5051f7e26e76",
            "9427eded51c56cf0",
            "9659f34c8dbbca18",
            "01ffe336c456a9cd",
            "68ccede92554207a",
        ],
    ),
    (
        memory.SCHEMA,
        [
            "67352f94547123f5",
            "222b40c9c51ed93c",
            "a19069f546f3cf9a",
            "b0db0d517fcc6644",
            "71ffba3313def550",
        ],
    ),
    (projects.SCHEMA, ["f3c94363c2581a2c", "ef3239793597c99f"]),
    (vectors.SCHEMA, ["e586aa3d45aee253"]),
]


@pytest.mark.parametrize(("schema", "checksums"), RELEASED)
def test_released_migrations_are_never_edited(schema, checksums):
    found = [sha256(each.encode()).hexdigest()[:16] for each in schema.migrations]
    assert found[: len(checksums)] == checksums


def test_a_rebuilt_search_table_is_the_one_that_migrations_make(tmp_path):
    def search_table():
        sql = db.value("SELECT sql FROM sqlite_schema WHERE name = 'search'")
        return sql.split(), db.rows("SELECT k, v FROM search_config")

    with closing(Database(str(tmp_path), history.SCHEMA)) as db:
        migrated = search_table()
        db.run(f"DROP TABLE search; {SEARCH_TABLE}")
        assert search_table() == migrated


def test_message_ids_are_split_where_migrations_split_them():
    assert f"id >> {NUMBER_BITS} " in "".join(history.SCHEMA.migrations)
