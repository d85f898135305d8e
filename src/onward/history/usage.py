"""Storing what sessions used: each call to a model, and the last reading of each limit."""

from collections.abc import Iterable

from msgspec import structs

from onward.agents.contract import LimitReading, Update, Usage
from onward.history.schema import id_range
from onward.home.database import Database

COUNTS = ("input", "output", "cache_read", "cache_write")
_COLUMNS = ", ".join(Usage.__struct_fields__)
_ADD_CALL = f"""
    INSERT INTO usage (session, {_COLUMNS}) VALUES (?{", ?" * len(Usage.__struct_fields__)})
    ON CONFLICT DO UPDATE SET {", ".join(f"{it} = max({it}, excluded.{it})" for it in COUNTS)},
        at = coalesce(at, excluded.at), model = coalesce(model, excluded.model),
        cost = coalesce(max(cost, excluded.cost), cost, excluded.cost)"""
_ADD_READING = """
    INSERT INTO limit_readings (session, name, used, minutes, resets_at, seen_at)
    VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET used = excluded.used, minutes = excluded.minutes,
        resets_at = excluded.resets_at, seen_at = excluded.seen_at
    WHERE excluded.seen_at >= seen_at"""


def store(db: Database, session: int, update: Update) -> None:
    if not update.after:
        db.run("DELETE FROM usage WHERE session = ?", session)
    db.run_many(_ADD_CALL, _rows(session, update.usage))
    db.run_many(_ADD_READING, _rows(session, update.limits))


def _rows(session: int, records: Iterable[Usage | LimitReading]) -> list[tuple[object, ...]]:
    return [(session, *structs.astuple(each)) for each in records]


def erase_copied(db: Database, session: int, inherited: int) -> None:
    """The calls behind a fork's copied messages, while these are still there."""
    sql = """DELETE FROM usage WHERE session = ?
        AND coalesce(at, 0) <= (SELECT max(at) FROM messages WHERE id BETWEEN ? AND ?)"""
    db.run(sql, session, *id_range(session, 0, inherited))


def calls(db: Database, session: int) -> list[Usage]:
    sql = f"SELECT {_COLUMNS} FROM usage WHERE session = ? ORDER BY at, key"
    found = [Usage(*row) for row in db.rows(sql, session)]
    for each in found:
        each.limit_hit = bool(each.limit_hit)
    return found


def readings(db: Database, session: int) -> list[LimitReading]:
    return db.records(LimitReading, "SELECT * FROM limit_readings WHERE session = ?", session)
