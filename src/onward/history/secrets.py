"""Applying today's redaction rules to what earlier ones let through."""

from collections.abc import Iterator
from typing import Any

import msgspec

from onward.agents.contract import Step
from onward.base.hashes import stable_id
from onward.base.text import cleaned
from onward.history import index
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.home.database import Database

_DESCRIPTIONS = ("title", "end_detail", "branch", "model")


def _plan(stored: str) -> list[Step]:
    return msgspec.json.decode(stored, type=list[Step])


def texts(db: Database) -> Iterator[tuple[str, int | None, str]]:
    """Each with its session's ref and, unless it describes the session, its message's number."""
    sql = f"SELECT ref, plan, {','.join(_DESCRIPTIONS)} FROM sessions"
    for ref, plan, *values in db.rows(sql):
        yield from (
            (ref, None, text) for text in (*values, *(it.step for it in _plan(plan))) if text
        )
    for table, key, column in (("messages", "id", "text"), ("touches", "message", "path")):
        yield from db.connection.execute(
            f"""SELECT ref, part.{key} & {MAX_NUMBER}, {column} FROM {table} AS part
            CROSS JOIN sessions ON sessions.id = part.{key} >> {NUMBER_BITS}"""
        )


def _masked(*values: Any) -> Any:
    return cleaned(values[0])


def mask(db: Database, ref: str) -> None:
    """Follow with `forgetting.scrub`."""
    db.connection.create_scalar_function("masked", _masked, 1)
    with db.writing():
        sql = "SELECT id, plan, digest FROM sessions WHERE ref = ?"
        for session, plan, digest in db.rows(sql, ref):
            ids = id_range(session)
            db.run("UPDATE messages SET text = masked(text) WHERE id BETWEEN ? AND ?", *ids)
            db.run("UPDATE touches SET path = masked(path) WHERE message BETWEEN ? AND ?", *ids)
            masked = ",".join(f"{name} = masked({name})" for name in _DESCRIPTIONS)
            # A new digest has sync send it again, and `embed` look at it again.
            db.run(
                f"UPDATE sessions SET {masked}, plan = ?, digest = ? WHERE id = ?",
                msgspec.json.encode(cleaned(_plan(plan))).decode(),
                stable_id(digest, "masked"),
                session,
            )
            # It holds the title and the plan. The log is read from its start if it grows.
            sql = "DELETE FROM bookmarks WHERE source = (SELECT source FROM sessions WHERE id = ?)"
            db.run(sql, session)
            index.refill(db, session)
