"""The search table: one row for each piece of a message."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import apsw

from onward.history import titles
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, SEARCH_TABLE, id_range, message_id
from onward.home import packing
from onward.home.database import Database
from onward.words.tokens import indexable

# The low bits of a row's id: six for the piece, then one that is set for a tool's text.
PIECE_BITS = 7
SESSION_SHIFT = NUMBER_BITS + PIECE_BITS
_MAX_PIECES = 64
_PROSE_PIECE = 600
_TOOL_PIECE = 2_000
# Of a longer tool text, the middle is left to searches for a substring.
_INDEXED_END = 32_000
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Row(NamedTuple):
    offset: int
    """The row's id, less the session's part."""
    text: str
    previous: str


def pieces(text: str, is_tool: bool) -> list[str]:
    size = max(_TOOL_PIECE if is_tool else _PROSE_PIECE, len(text) * 2 // (_MAX_PIECES - 2))
    found = []
    start = 0
    while len(text) - start > size * 3 // 2:
        breaks = (
            text.rfind(mark, start + size * 2 // 3, start + size * 4 // 3) for mark in _BREAKS
        )
        end = next((at + 1 for at in breaks if at >= 0), start + size)
        found.append(text[start:end])
        start = end
    return [*found, text[start:]]


def _unnumbered(piece: str) -> str:
    """Without the margin of a file that was read, which would be a sixth of the table."""
    return re.sub(r"\n *+[0-9]++→", "\n", "\n" + piece) if "→" in piece else piece


def rows_for(messages: Iterable[tuple[int, str, str]], previous: str = "") -> Iterator[Row]:
    """Rows for searchable messages, given as number, role and text.

    A piece of prose carries the one before it, since an answer seldom repeats its question.
    """
    for number, role, text in messages:
        is_tool = role == "tool"
        end = 0
        for position, piece in enumerate(pieces(text, is_tool)):
            start, end = end, end + len(piece)
            if is_tool and start >= _INDEXED_END and end <= len(text) - _INDEXED_END:
                continue
            words = indexable(_unnumbered(piece) if is_tool else piece)
            offset = number << PIECE_BITS | position << 1 | is_tool
            yield Row(offset, words, "" if is_tool else previous)
            previous = previous if is_tool else words


def last_prose(db: Database, ref: str) -> str:
    """What the next row of a stored session carries as its previous piece."""
    text = db.value(
        f"""SELECT text
        FROM messages, (SELECT id << {NUMBER_BITS} AS first FROM sessions WHERE ref = ?)
        WHERE id BETWEEN first AND first + {MAX_NUMBER} AND searchable AND role != 'tool'
        ORDER BY id DESC LIMIT 1""",
        ref,
    )
    return indexable(pieces(text, False)[-1]) if text else ""


def add(db: Database, session: int, rows: list[Row]) -> None:
    db.run("UPDATE sessions SET pieces = pieces + ? WHERE id = ?", len(rows), session)
    base = session << SESSION_SHIFT
    db.run_many(
        "INSERT INTO search (rowid, text, previous) VALUES (?, ?, ?)",
        ((base | offset, text, previous) for offset, text, previous in rows),
    )


def add_title(db: Database, session: int, replace: bool = False) -> None:
    """A title that someone gave it is row 0. One taken from a request adds nothing."""
    if replace:
        remove_message(db, message_id(session, 0))
    title, inherited = db.rows("SELECT title, inherited FROM sessions WHERE id = ?", session)[0]
    if title and not any(titles.is_unnamed(db, session, title, at) for at in {1, inherited + 1}):
        sql = "INSERT INTO search (rowid, text, previous) VALUES (?, ?, '')"
        db.run(sql, session << SESSION_SHIFT, indexable(title))


def remove(db: Database, session: int) -> None:
    db.run("UPDATE sessions SET pieces = 0 WHERE id = ?", session)
    first, after = session << SESSION_SHIFT, session + 1 << SESSION_SHIFT
    db.run("DELETE FROM search WHERE rowid >= ? AND rowid < ?", first, after)


def remove_message(db: Database, message: int) -> None:
    first, after = message << PIECE_BITS, message + 1 << PIECE_BITS
    db.run("DELETE FROM search WHERE rowid >= ? AND rowid < ?", first, after)


def discard(db: Database) -> None:
    """Empty the table. `fill` then indexes each session that no log has replaced meanwhile."""
    with db.writing():
        db.run(f"DROP TABLE IF EXISTS search; {SEARCH_TABLE}; UPDATE sessions SET indexed = 0")


def waiting(db: Database) -> list[int]:
    return db.column("SELECT id FROM sessions WHERE NOT indexed")


def fill(db: Database, deadline: float = math.inf) -> None:
    """`deadline` is on the monotonic clock."""
    for session in waiting(db):
        if time.monotonic() > deadline:
            return
        with db.writing():
            refill(db, session)


def refill(db: Database, session: int) -> None:
    remove(db, session)
    messages = db.connection.execute(
        "SELECT id - ?, role, text FROM messages WHERE id BETWEEN ? AND ? AND searchable",
        (message_id(session, 0), *id_range(session)),
    )
    add(db, session, list(rows_for(messages)))
    add_title(db, session)
    db.run("UPDATE sessions SET indexed = 1 WHERE id = ?", session)


def is_only_damage(db: Database) -> bool:
    """Whether all the other tables are sound."""
    sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'search%'"
    if any(map(db.fault, db.column(sql))):
        return False
    try:
        db.run(packing.READ_ALL)
    except apsw.CorruptError:
        return False
    return True


def replace_damaged(db: Database) -> None:
    """A damaged table cannot be dropped, so it is struck from the schema and vacuumed away."""
    with db.writing():
        db.run(
            "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name LIKE 'search%';"
            " PRAGMA writable_schema = RESET"
        )
        db.run(f"{SEARCH_TABLE}; UPDATE sessions SET indexed = 0")
    db.run("VACUUM")
    fill(db)
