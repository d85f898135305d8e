"""Snapshots' uncommitted files. A file has one row for as long as it stays the same.

Each worktree has a series of numbered lists. A snapshot names one, and never another snapshot.
"""

from collections.abc import Iterable

from msgspec import Struct

from onward.home.database import Database

_STILL = 2**62


class Uncommitted(Struct, frozen=True, gc=False):
    path: str
    status: str
    hash: str | None


def in_order(files: Iterable[Uncommitted]) -> tuple[Uncommitted, ...]:
    return tuple(sorted(set(files), key=lambda each: (each.status == "??", each.path, each.status)))


def add(db: Database, series: int, files: Iterable[Uncommitted]) -> int:
    """Returns the list's number. Call inside a transaction."""
    sql = "SELECT max(list) FROM snapshots WHERE series = ?"
    number = int(db.value(sql, series) or 0) + 1
    sql = "SELECT rowid, path, status, hash FROM snapshot_files WHERE series = ? AND until = ?"
    before = {Uncommitted(*file): row for row, *file in db.rows(sql, series, _STILL)}
    now = set(files)
    gone = [(number, row) for file, row in before.items() if file not in now]
    db.run_many("UPDATE snapshot_files SET until = ? WHERE rowid = ?", gone)
    db.run_many(
        "INSERT INTO snapshot_files (series, since, until, path, status, hash)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        [(series, number, _STILL, it.path, it.status, it.hash) for it in now - before.keys()],
    )
    return number


def read(db: Database, series: int, numbers: list[int]) -> dict[int, tuple[Uncommitted, ...]]:
    sql = """SELECT since, until, path, status, hash FROM snapshot_files
        WHERE series = ? AND until > ? AND since <= ? ORDER BY status = '??', path, status"""
    rows = db.rows(sql, series, min(numbers), max(numbers))
    spans = [(since, until, Uncommitted(*file)) for since, until, *file in rows]
    return {
        number: tuple(file for since, until, file in spans if since <= number < until)
        for number in numbers
    }


def replace(db: Database, series: int, old: Uncommitted, new: Uncommitted) -> None:
    sql = """UPDATE snapshot_files SET path = ?, status = ?, hash = ?
        WHERE series = ? AND path = ? AND status = ? AND hash IS ?"""
    db.run(sql, new.path, new.status, new.hash, series, old.path, old.status, old.hash)
