"""Applying today's redaction rules to what earlier ones let through."""

from collections.abc import Iterator
from typing import Any

import msgspec

from onward.agents.contract import Step
from onward.base.hashes import stable_id
from onward.base.redaction import find_secrets, redact
from onward.base.text import cleaned, one_line
from onward.history import index, numbering
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.home.database import Database
from onward.home.packing import packed
from onward.words.titles import TITLE_WIDTH, title_of


def _descriptions(db: Database) -> list[str]:
    """The columns that describe a session in this version of the file."""
    wanted = ("title", "end_detail", "branch", "branches", "model", "remote")
    columns = db.column("SELECT name FROM pragma_table_info('sessions')")
    return [each for each in wanted if each in columns]


def _plan(stored: str) -> list[Step]:
    return msgspec.json.decode(stored, type=list[Step])


def _parts(db: Database) -> list[tuple[str, str, str]]:
    """The table, key and column of each text that a message has in this version of the file."""
    parts = [("messages", "id", "text"), ("touches", "message", "path")]
    if db.value("SELECT 1 FROM pragma_table_info('messages') WHERE name = 'folder'"):
        parts.append(("stored_messages" if _packs(db) else "messages", "id", "folder"))
    return parts


def _packs(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM sqlite_schema WHERE name = 'stored_messages'"))


def _replace_text(db: Database, message: int, text: str) -> None:
    if _packs(db):
        blob = packed([text]).get(text)
        sql = "UPDATE stored_messages SET plain = ?, packed = ? WHERE id = ?"
        db.run(sql, "" if blob else text, blob, message)
    else:
        db.run("UPDATE messages SET text = ? WHERE id = ?", text, message)


def _has_usage(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM sqlite_schema WHERE name = 'usage'"))


def _usage_names(db: Database, ref: str) -> list[str]:
    """The models and branches that a session used before its last."""
    sql = """SELECT DISTINCT usage.{0} FROM sessions CROSS JOIN usage ON session = id
        WHERE ref = ?1 AND usage.{0} IS NOT sessions.{0}"""
    both = f"{sql.format('model')} UNION {sql.format('branch')}"
    return db.column(both, ref) if _has_usage(db) else []


def texts(db: Database) -> Iterator[tuple[str, int | None, str]]:
    """Each with its session's ref and, unless it describes the session, its message's label."""
    sql = f"SELECT ref, plan, {','.join(_descriptions(db))} FROM sessions"
    for ref, plan, *values in db.rows(sql):
        values += _usage_names(db, ref)
        yield from (
            (ref, None, text) for text in (*values, *(it.step for it in _plan(plan))) if text
        )
    for table, key, column in _parts(db):
        for ref, labels, number, text in db.connection.execute(
            f"""SELECT ref, labels, part.{key} & {MAX_NUMBER}, part.{column} FROM {table} AS part
            CROSS JOIN sessions ON sessions.id = part.{key} >> {NUMBER_BITS}
            WHERE part.{column} NOT NULL"""
        ):
            yield ref, numbering.shifted(numbering.from_column(labels), number), text


def holds_one(db: Database, ref: str) -> bool:
    sql = f"SELECT id, plan, {','.join(_descriptions(db))} FROM sessions WHERE ref = ?"
    for session, plan, *values in db.rows(sql, ref):
        selects = (
            f"SELECT {column} FROM {table} WHERE {key} BETWEEN ?1 AND ?2"
            for table, key, column in _parts(db)
        )
        parts = db.column(" UNION ALL ".join(selects), *id_range(session))
        found = (*values, *_usage_names(db, ref), *(each.step for each in _plan(plan)), *parts)
        return any(any(find_secrets(text)) for text in found if text)
    return False


def masked(text: Any) -> Any:
    """A title may end in the start of a credential."""
    return text and redact(text.removesuffix("…")) + "…" * text.endswith("…")


def mask_text(db: Database, ref: str) -> None:
    """It works on every version of the file, and leaves the index alone."""
    db.connection.create_scalar_function("masked", lambda *values: masked(values[0]), 1)
    sql = "SELECT id, plan, digest FROM sessions WHERE ref = ?"
    for session, plan, digest in db.rows(sql, ref):
        ids = id_range(session)
        sql = "SELECT id, kind, text FROM messages WHERE id BETWEEN ? AND ?"
        for message, kind, text in db.rows(sql, *ids):
            if (after := redact(text)) == text:
                continue
            _replace_text(db, message, after)
            if kind in ("prompt", "task"):
                titles = title_of([after]), title_of([text]), one_line(text, TITLE_WIDTH)
                sql = "UPDATE sessions SET title = ? WHERE title IN (?, ?) AND id = ?"
                db.run(sql, *titles, session)
        for table, key, column in _parts(db)[1:]:
            sql = f"UPDATE {table} SET {column} = masked({column}) WHERE {key} BETWEEN ? AND ?"
            db.run(f"{sql} AND {column} NOT NULL", *ids)
        if _has_usage(db):
            sql = "UPDATE usage SET model = masked(model), branch = masked(branch)"
            db.run(f"{sql} WHERE session = ?", session)
        descriptions = ",".join(f"{name} = masked({name})" for name in _descriptions(db))
        # A new digest has sync send it again, and `embed` look at it again.
        db.run(
            f"UPDATE sessions SET {descriptions}, plan = ?, digest = ? WHERE id = ?",
            msgspec.json.encode(cleaned(_plan(plan))).decode(),
            stable_id(digest, "masked"),
            session,
        )
        # It holds the title and the plan. The log is read from its start if it grows.
        sql = "DELETE FROM bookmarks WHERE source = (SELECT source FROM sessions WHERE id = ?)"
        db.run(sql, session)


def mask(db: Database, ref: str) -> None:
    """Follow with `erasure.scrub`."""
    with db.writing():
        mask_text(db, ref)
        for session in db.column("SELECT id FROM sessions WHERE ref = ?", ref):
            index.refill(db, session)
