"""Finding the turns that a fork copied from its parent, whichever log is read first."""

from typing import NamedTuple

import msgspec

from onward.base.refs import trunk
from onward.history import titles
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.home.database import Database
from onward.words.titles import subject_of


class _Turn(NamedTuple):
    number: int
    key: int
    role: str
    at: int | None


class _Side:
    def __init__(self, db: Database, session: int) -> None:
        self.id = session
        self.ref, self.forked_from, self.parent, self.messages = db.rows(
            "SELECT ref, forked_from, parent, messages FROM sessions WHERE id = ?", session
        )[0]
        self.origin = self.forked_from or self.parent
        sql = f"""SELECT id & {MAX_NUMBER} AS number, key, role, at FROM messages
            WHERE id BETWEEN ? AND ? AND key"""
        self.turns = db.records(_Turn, sql, *id_range(session))
        self.shared = 0

    def compare(self, other: "_Side") -> None:
        """Count how many of the first turns the other session has too, in the same order."""
        theirs = (turn.key for turn in other.turns)
        own = (count for count, turn in enumerate(self.turns) if turn.key not in theirs)
        self.shared = next(own, len(self.turns))

    def copy_evidence(self, other: "_Side") -> tuple[bool, bool, bool, int, int]:
        went_on_at = (self.turns[self.shared].at or 1) if self.shared < len(self.turns) else 0
        return self.origin == other.ref, self.shared > 0, bool(self.origin), went_on_at, self.id

    def copied_until(self) -> int:
        if self.shared == len(self.turns):
            return int(self.messages)
        first_own = self.turns[self.shared]
        if first_own.role == "assistant":
            return self.turns[self.shared - 1].number
        return first_own.number - 1


def settle(db: Database, session: int, new_keys: list[int]) -> None:
    """Decide, for each session that holds one of these messages too, which is the copy."""
    others = db.column(
        f"""SELECT DISTINCT messages.id >> {NUMBER_BITS} AS session
        FROM json_each(?) AS wanted CROSS JOIN messages ON messages.key = wanted.value
        WHERE session != ?""",
        msgspec.json.encode(new_keys).decode(),
        session,
    )
    for other in others:
        first, second = _Side(db, session), _Side(db, other)
        # Where two sides of one session part is known already.
        if trunk(first.ref) == trunk(second.ref):
            continue
        if first.origin and first.origin == second.origin:
            continue
        first.compare(second)
        second.compare(first)
        is_copy = first.copy_evidence(second) > second.copy_evidence(first)
        copy, original = (first, second) if is_copy else (second, first)
        if copy.shared:
            db.run(
                "UPDATE sessions SET inherited = max(inherited, ?), forked_from = ? WHERE id = ?",
                copy.copied_until(),
                copy.forked_from or original.ref,
                copy.id,
            )
            describe_by_own_turns(db, copy.id)


def describe_by_own_turns(db: Database, session: int) -> None:
    """Give a fork the start and, unless it was named, the title of its own requests."""
    inherited, title = db.rows("SELECT inherited, title FROM sessions WHERE id = ?", session)[0]
    sql = "SELECT text, at FROM messages WHERE id BETWEEN ? AND ? AND kind IN ('prompt', 'task')"
    own = db.rows(f"{sql} LIMIT 1", *id_range(session, inherited + 1)) if inherited else None
    if own:
        if titles.is_unnamed(db, session, title):
            asked = titles.requests(db, session, inherited + 1)
            # A fork that only says "go on" is about what its original was about.
            title = next(filter(None, map(subject_of, asked)), title)
        sql = "UPDATE sessions SET title = ?, started_at = coalesce(?, started_at) WHERE id = ?"
        db.run(sql, title, own[0][1], session)
