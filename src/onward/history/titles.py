"""The title of a stored session that nobody named."""

from collections.abc import Callable, Iterator
from typing import Any

from onward.base.text import one_line
from onward.history.schema import MAX_NUMBER, id_range
from onward.home.database import Database
from onward.words.titles import TITLE_WIDTH, subject_of, title_of

# Readers before this version took the start of the first request for a title.
_READER_OF_SUBJECTS = 2
_LONGEST_RELAY = 8


def requests(db: Database, session: int, first: int = 1, last: int = MAX_NUMBER) -> Iterator[str]:
    """One at a time, since the first is usually enough."""
    sql = """SELECT id, text FROM messages WHERE id BETWEEN ? AND ?
        AND kind IN ('prompt', 'task') ORDER BY id LIMIT 1"""
    start, end = id_range(session, first, last)
    while found := db.rows(sql, start, end):
        start = found[0][0] + 1
        yield found[0][1]


def is_unnamed(db: Database, session: int, title: str | None, first: int = 1) -> bool:
    opening = one_line(next(requests(db, session, first), ""), TITLE_WIDTH)
    return title == opening or title == title_of(requests(db, session, first))


def shown(db: Database, row: dict[str, Any], resolve: Callable[[str], str | None]) -> str:
    """A session that was only told to go on takes the title of the one that it took over from.

    That is never stored, so it is gone when the earlier session is hidden or forgotten.
    """
    for _ in range(_LONGEST_RELAY):
        if not (row["continues"] and _only_carries_on(db, row)):
            break
        if not (ref := resolve(row["continues"])):
            break
        [row] = db.named("SELECT * FROM sessions WHERE ref = ?", ref)
    title, first = row["title"] or "", row["inherited"] + 1
    if row["reader"] < _READER_OF_SUBJECTS and is_unnamed(db, row["id"], title, first):
        return title_of(requests(db, row["id"], first)) or title
    return title


def _only_carries_on(db: Database, row: dict[str, Any]) -> bool:
    """Whether it went to work before anyone said on what."""
    sql = f"""SELECT id & {MAX_NUMBER} FROM messages
        WHERE id BETWEEN ? AND ? AND kind IN ('command', 'edit') ORDER BY id LIMIT 1"""
    began = db.value(sql, *id_range(row["id"])) or MAX_NUMBER
    if any(map(subject_of, requests(db, row["id"], 1, began))):
        return False
    return not row["title"] or is_unnamed(db, row["id"], row["title"])
