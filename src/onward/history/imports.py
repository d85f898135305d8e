"""Storing sessions that come whole from an import, rather than from a log that is followed."""

import hashlib

import msgspec

from onward.agents.contract import Update
from onward.base import times
from onward.history import erasure
from onward.history.schema import id_range
from onward.history.writer import Prepared, Writer

_CUT = " characters cut …]\n"
IMPORTED = "import"
"""Stands as the agent of a source that is no log, so that it is never looked for on disk."""


class ImportedSource:
    """Use it in a transaction.

    With `replaces`, what it is offered wins over what it held, and `finish` drops the rest.
    """

    def __init__(self, writer: Writer, name: str, replaces: bool) -> None:
        self._writer = writer
        self._db = writer.db
        self._name = name
        self._replaces = replaces
        self._offered: set[str] = set()

    def offer(self, prepared: Prepared) -> str:
        """What became of it: `stored`, `same`, or why it was left out."""
        self._offered.add(prepared.ref)
        if refusal := self._writer.refusal(prepared):
            return f"{refusal} here"
        columns, update = prepared.columns, prepared.update
        metadata = [columns.get(name) for name in ("title", "project", "ended", "origin")]
        content = msgspec.json.encode([update, metadata])
        columns["digest"] = hashlib.sha256(content).hexdigest()[:32]
        sql = """SELECT digest, messages, updated_at, name = ?, sources.agent = ?
            FROM sessions JOIN sources ON sources.id = source WHERE ref = ?"""
        found = self._db.rows(sql, self._name, IMPORTED, prepared.ref)
        for digest, messages, updated_at, is_own, was_imported in found:
            if digest == columns["digest"]:
                return "same"
            here, new = [messages], [update.session.messages]
            if was_imported and updated_at and (changed_at := columns["updated_at"]):
                # An edited prompt makes a later conversation that is shorter.
                here, new = [updated_at, *here], [changed_at, *new]
            fewer_cuts = self._cuts_undone(prepared) if new == here else 0
            may_move = is_own and new == here and fewer_cuts >= 0
            if new <= here and not (may_move or fewer_cuts > 0 or (is_own and self._replaces)):
                return "same" if new == here else "a later or longer copy is here"
        # A log that held less of the session cannot carry on from where it was.
        self._db.run(
            "DELETE FROM bookmarks WHERE source = (SELECT source FROM sessions WHERE ref = ?)",
            prepared.ref,
        )
        sql = """INSERT INTO sources
            (name, agent, state, version, size, read_at, skipped, unknown)
            VALUES (?, ?, 'ok', 0, 0, ?, '{}', '{}')
            ON CONFLICT (name) DO UPDATE SET read_at = excluded.read_at RETURNING id"""
        self._writer.store(self._db.value(sql, self._name, IMPORTED, times.now()), prepared)
        return "stored"

    def _cuts_undone(self, prepared: Prepared) -> int:
        """Between copies of one length, the one with fewer shortened messages is the better."""
        session = self._db.value("SELECT id FROM sessions WHERE ref = ?", prepared.ref)
        sql = "SELECT count(*) FROM messages WHERE id BETWEEN ? AND ? AND instr(text, ?)"
        here = int(self._db.value(sql, *id_range(session), _CUT))
        return here - sum(_CUT in each.text for each in prepared.update.messages)

    def finish(self, skipped: dict[str, int]) -> int:
        """Returns how many sessions were dropped because the source no longer has them."""
        db = self._db
        sql = "SELECT ref FROM sessions WHERE source = (SELECT id FROM sources WHERE name = ?)"
        stored = db.column(sql, self._name) if self._replaces else []
        dropped = [ref for ref in stored if ref not in self._offered]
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
    earlier.session = update.session
    earlier.messages += update.messages
    earlier.touches += update.touches
    earlier.outcomes += update.outcomes
    earlier.rewinds += update.rewinds
