"""A second copy, in `guards/`, of the rows that protect privacy: exclusions, tombstones, hiding.

A database that is lost, emptied or older gets them back as it is opened.
"""

import os
from contextlib import suppress
from typing import Any

import apsw
import msgspec

from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.home.database import Database
from onward.home.location import make_private_folder

FOLDER = "guards"
_Rows = dict[str, list[dict[str, Any]]]
_TABLES = {
    "projects.db": ("excluded",),
    "history.db": ("forgotten",),
    "memory.db": ("forgotten_memories", "hidden"),
}
# An excluded project is known by its other names and its folders too, which may be gone by then.
_IDENTITY = ("aliases", "folders")
_OF_EXCLUDED = """WHERE project IN excluded
    OR project IN (SELECT project FROM aliases WHERE name IN excluded)"""


def _file(database: str) -> str:
    home, name = os.path.split(database)
    return os.path.join(home, FOLDER, name.removesuffix(".db") + ".json")


def _held(db: Database) -> _Rows:
    tables = _TABLES[os.path.basename(db.path)]
    rows = {table: list(db.named(f"SELECT * FROM {table}")) for table in tables}
    for table in _IDENTITY if rows.get("excluded") else ():
        rows[table] = list(db.named(f"SELECT * FROM {table} {_OF_EXCLUDED}"))
    return {table: each for table, each in rows.items() if each}


def copied(database: str) -> _Rows:
    """By table, for the database at this path."""
    try:
        with open(_file(database), "rb") as file:
            return msgspec.json.decode(file.read(), type=_Rows)
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise OnwardError("damaged", f"{_file(database)} is damaged. Move it away.") from error


def _compared(db: Database) -> tuple[bool, _Rows]:
    """Whether the copy is up to date, and what to put back from it."""
    held = _held(db)
    try:
        copy = copied(db.path)
    except OnwardError:
        if not held:
            raise
        return False, {}

    def keys(rows: _Rows) -> set[tuple[str, object]]:
        return {
            (table, row.get("ref") or row.get("project"))
            for table in _TABLES[os.path.basename(db.path)]
            for row in rows.get(table, ())
        }

    return held == copy, {} if keys(copy) <= keys(held) else copy


def reconcile(db: Database) -> None:
    """Give each side what the other has. It fails if the database cannot take what it lacks."""
    if os.path.basename(db.path) not in _TABLES:
        return
    is_current, lost = _compared(db)
    if lost:
        with db.writing():
            for table, rows in _compared(db)[1].items():
                db.put(table, *rows, on_conflict="IGNORE")
    if not is_current and db.writable:
        # The database has it all, so a read neither waits nor fails for the copy's sake.
        timeout, db.timeout = db.timeout, 0
        with suppress(OSError, apsw.Error), db.writing():
            if not _compared(db)[1]:
                save(db)
        db.timeout = timeout


def save(db: Database) -> None:
    """Call in the transaction that takes a row away, or the row would be put back."""
    make_private_folder(os.path.dirname(path := _file(db.path)))
    with replacing(path) as file:
        file.write(msgspec.json.encode(_held(db)))


def discard(database: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(_file(database))
