"""Storing sessions that come whole from an import, rather than from a log that is followed."""

import msgspec

from onward.agents.contract import Update
from onward.base import refs, times
from onward.base.hashes import sha256
from onward.history import erasure
from onward.history.growth import BEHIND, FORGOTTEN, SAME, STORED, Growth, Offer
from onward.history.sources import IMPORTED
from onward.history.writer import Prepared, Writer

_REASONS = {BEHIND: "a later or longer copy is here", FORGOTTEN: "forgotten here"}


class ImportedSource:
    """Use it in a transaction.

    With `replaces`, what it is offered stands in for what it held, and `finish` drops the rest.
    """

    def __init__(self, writer: Writer, name: str, replaces: bool = False) -> None:
        self.growth = Growth(writer)
        self._writer = writer
        self._db = writer.db
        self._name = name
        self._replaces = replaces
        self._offered: set[str] = set()

    def offer(self, prepared: Prepared, is_synced: bool = False) -> str:
        """What became of it: `stored`, `same`, or why it was left out."""
        self._offered.add(prepared.ref)
        if refusal := self._writer.refusal(prepared):
            return f"{refusal} here"
        columns, update = prepared.columns, prepared.update
        metadata = [columns.get(name) for name in ("title", "project", "ended", "origin", "labels")]
        content = msgspec.json.encode([update, metadata])
        columns["digest"] = sha256(content)[:32]
        if self.growth.has(prepared.ref, columns["digest"]):
            return SAME
        sql = """INSERT INTO sources
            (name, agent, state, version, size, read_at, skipped, unknown)
            VALUES (?, ?, 'ok', 0, 0, ?, '{}', '{}')
            ON CONFLICT (name) DO UPDATE SET read_at = excluded.read_at RETURNING id"""
        source = self._db.value(sql, self._name, IMPORTED, times.now())
        sql = "SELECT 1 FROM sessions WHERE ref = ? AND source = ?"
        if self._replaces and self._db.value(sql, prepared.ref, source):
            self._writer.store(source, prepared)
            return STORED
        outcome = self.growth.take(Offer(source, is_synced=is_synced), prepared)
        sql = """DELETE FROM sources
            WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE source = ?1)"""
        self._db.run(sql, source)
        return _REASONS.get(outcome, outcome)

    def finish(self, skipped: dict[str, int]) -> int:
        """Returns how many sessions were dropped because the source no longer has them."""
        db = self._db
        sql = "SELECT ref FROM sessions WHERE source = (SELECT id FROM sources WHERE name = ?)"
        stored = db.column(sql, self._name) if self._replaces else []
        dropped = [ref for ref in stored if self._offered.isdisjoint((ref, refs.trunk(ref)))]
        erasure.drop(db, dropped)
        sql = "UPDATE sources SET skipped = ? WHERE name = ?"
        db.run(sql, msgspec.json.encode(skipped).decode(), self._name)
        sql = "DELETE FROM sources WHERE agent = ? AND id NOT IN (SELECT source FROM sessions)"
        db.run(sql, IMPORTED)
        return len(dropped)


def add_update(whole: dict[str, Update], update: Update) -> None:
    """Gather a reader's updates into one for each session."""
    earlier = whole.get(update.session.native_id)
    if earlier is None or not update.after:
        whole[update.session.native_id] = update
        return
    earlier.session, earlier.root = update.session, update.root or earlier.root
    earlier.messages += update.messages
    earlier.touches += update.touches
    earlier.outcomes += update.outcomes
    earlier.rewinds += update.rewinds
    earlier.usage += update.usage
    earlier.limits += update.limits
