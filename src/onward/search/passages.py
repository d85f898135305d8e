"""What of the history is given vectors: what people and agents said, in the index's pieces."""

from onward.history.index import PIECE_BITS, pieces
from onward.history.model import Filter
from onward.history.schema import MAX_NUMBER, id_range
from onward.home.database import Database

# "OK" and "go on" are near every short query, and answer none.
_SHORTEST_BYTES = 12
VERSION = 2
"""Raised when passages need other vectors, so that those stored are checked again."""


def stamps(db: Database, scope: Filter) -> dict[int, str]:
    """By session, newest first: something that changes when its passages do."""
    where, values = scope.sql()
    sql = f"""SELECT id,
            concat_ws(' ', {VERSION}, ref, messages, pieces, inherited, updated_at, digest)
        FROM sessions WHERE {where} ORDER BY updated_at DESC"""
    return dict(db.rows(sql, *values))


def passages(db: Database, session: int) -> dict[int, str]:
    """By their offsets in the search table. A fork's copied turns are left to their original."""
    inherited = db.value("SELECT inherited FROM sessions WHERE id = ?", session) or 0
    sql = f"""SELECT id & {MAX_NUMBER}, text FROM messages
        WHERE id BETWEEN ? AND ? AND searchable AND role != 'tool'"""
    return {
        number << PIECE_BITS | position << 1: piece
        for number, text in db.rows(sql, *id_range(session, min(inherited + 1, MAX_NUMBER)))
        for position, piece in enumerate(pieces(text, False))
        if len(piece.strip().encode()) >= _SHORTEST_BYTES
    }


def message_refs(db: Database, session: int, offsets: list[int]) -> list[str]:
    """The messages that these passages are from."""
    ref = db.value("SELECT ref FROM sessions WHERE id = ?", session)
    return list(dict.fromkeys(f"{ref}/{offset >> PIECE_BITS}" for offset in offsets))


def unforked(db: Database, originals: list[str]) -> list[int]:
    """The ids of all sessions but these and their forks, which may have held their text."""
    rows, left_out = db.rows("SELECT id, ref, forked_from FROM sessions"), set(originals)
    return [session for session, *refs in rows if left_out.isdisjoint(refs)]
