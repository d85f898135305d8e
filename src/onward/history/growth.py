"""Taking in a copy of a session that may be stored already. History only grows.

A copy that goes on differently from the stored one is kept beside it, as a side: a fork whose ref
is the session's, then `~` and a digest of its first own message.
"""

import os
from typing import Any, NamedTuple

from msgspec import structs

from onward.agents.contract import Message, Update
from onward.base import refs
from onward.base.hashes import stable_id
from onward.history import copies, erasure, index, numbering, records, sources
from onward.history.alignment import VARIANT, Alignment, Relation
from onward.history.union import Copy, Union, renumbered, with_rewinds_applied
from onward.history.writer import Prepared, Writer

STORED, SAME, BEHIND, DUPLICATE, FORGOTTEN = "stored", "same", "behind", "duplicate", "forgotten"
_SIDES = "(ref = ?1 OR ref > ?1 || '~' AND ref < ?1 || '~g')"


class Offer(NamedTuple):
    """Where a copy comes from."""

    source: int
    is_log: bool = False
    has_all_it_had: bool = False
    """For a log: it is no smaller than when it was last read."""
    is_unchanged: bool = False
    is_synced: bool = False
    is_divided: bool = False
    """For a log: some of its turns belong to another session."""


class _Side(NamedTuple):
    id: int
    ref: str
    source: int
    followed: bool
    shifts: str | None
    digest: str | None


class _Comparison(NamedTuple):
    side: _Side
    stored: Prepared
    alignment: Alignment


class Growth:
    """Use it in a transaction."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._db = writer, writer.db
        self.displaced: dict[str, str] = {}
        """The refs of sessions that gave way to an earlier side, and the refs that they took."""

    def _sides(self, ref: str) -> list[_Side]:
        sql = f"SELECT * FROM sessions WHERE {_SIDES} ORDER BY ref"
        return [
            it for it in self._db.records(_Side, sql, ref) if ref in (it.ref, refs.trunk(it.ref))
        ]

    def has(self, ref: str, digest: str | None = None) -> bool:
        return any(digest in (None, side.digest) for side in self._sides(ref))

    def take(self, offer: Offer, prepared: Prepared) -> str:
        """What became of it."""
        if not (sides := self._sides(prepared.ref)):
            self._writer.store(offer.source, prepared)
            return STORED
        if prepared.update.after:
            return self._append(offer, prepared, sides)
        prepared = prepared._replace(update=with_rewinds_applied(prepared.update))
        closest = max(
            (self._compare(offer, side, prepared) for side in sides),
            key=lambda each: (not each.alignment.parting, each.alignment.shared),
        )
        if offer.is_log:
            sql = f"UPDATE sessions SET followed = 0 WHERE {_SIDES} AND source = ?2"
            self._db.run(sql, prepared.ref, offer.source)
        if not closest.alignment.parting:
            return self._join(offer, prepared, closest)
        if sides[0].ref != prepared.ref:
            self._writer.store(offer.source, prepared)
            return STORED
        return self._fork(offer, prepared, closest)

    def _append(self, offer: Offer, prepared: Prepared, sides: list[_Side]) -> str:
        side = next((it for it in sides if it.source == offer.source and it.followed), None)
        if side is None:
            return DUPLICATE
        if side.shifts or side.ref != prepared.ref:
            update = renumbered(prepared.update, numbering.from_column(side.shifts))
            columns = dict(prepared.columns)
            if side.ref != prepared.ref:
                columns |= {"forked_from": None, "inherited": 0}
            previous = index.last_prose(self._db, side.ref)
            prepared = _remade(prepared, side.ref, update, columns, previous)
        self._writer.store(offer.source, prepared)
        return STORED

    def _compare(self, offer: Offer, side: _Side, prepared: Prepared) -> _Comparison:
        stored = records.unindexed(records.dump(self._db, side.id))
        # A source may have given several sides, and only one of them can have been edited.
        is_current = bool(side.followed) if offer.is_log else side.ref == prepared.ref
        same_source = side.source == offer.source and is_current
        same_reader = stored.columns["reader"] == prepared.columns["reader"]
        same_bytes = same_source and offer.is_unchanged and not same_reader
        sql = "SELECT name FROM sources WHERE id IN (?, ?) AND agent != ?"
        logs = self._db.column(sql, side.source, offer.source, sources.IMPORTED)
        forms = {os.path.splitext(name.removesuffix(".zst"))[1] for name in logs}
        relation = Relation(same_source, same_reader, same_bytes, len(forms) < 2)
        alignment = Alignment(stored.update.messages, prepared.update.messages, relation)
        return _Comparison(side, stored, alignment)

    def _join(self, offer: Offer, prepared: Prepared, found: _Comparison) -> str:
        side, stored, alignment = found
        old, new = _copy(stored), _copy(prepared)
        is_own = side.source == offer.source
        is_reread = is_own and bool(side.followed) and offer.has_all_it_had
        dropped = _dropped(found, offer) if is_reread and new.reader != old.reader else set()
        union = Union(old, new, alignment, dropped, offer.is_log and not offer.has_all_it_had)
        leads = not union.is_behind and (
            is_own or union.extends or self._may_succeed(offer, prepared, found, union)
        )
        follows: dict[str, Any] = {}
        if leads or is_own:
            follows = {"followed": 1, "shifts": numbering.to_column(union.new_shifts)}
            sql = "UPDATE sessions SET followed = :followed, shifts = :shifts WHERE id = :id"
            self._db.connection.execute(sql, follows | {"id": side.id})
        left_out = DUPLICATE if offer.is_log and not is_own else BEHIND if union.is_behind else SAME
        if not leads and not (union.improves and (is_own or not self._is_logged(side.source))):
            return left_out
        update = union.update()
        described, shifts = (prepared, union.new_shifts) if leads else (stored, union.old_shifts)
        columns = dict(described.columns)
        columns["labels"] = numbering.to_column(union.labels())
        for name in columns.keys() & {"inherited", "plan_number"}:
            columns[name] = numbering.shifted(shifts, columns[name])
        if side.ref != refs.trunk(side.ref):
            columns["forked_from"] = stored.columns["forked_from"]
            columns["inherited"] = numbering.shifted(union.old_shifts, stored.columns["inherited"])
        if leads:
            columns["reader"] = max(old.reader, new.reader) if not is_own else new.reader
        if leads and not is_own:
            sources.hand_over(self._db, side.source, side.id)
        made = _remade(prepared, side.ref, update, columns | follows)
        self._writer.store(offer.source if leads else side.source, made)
        return STORED if leads or not offer.is_log else left_out

    def _is_logged(self, source: int) -> bool:
        """Whether it is a log that can still be read."""
        sql = "SELECT name FROM sources WHERE id = ? AND agent != ?"
        return any(map(os.path.exists, self._db.column(sql, source, sources.IMPORTED)))

    def _may_succeed(
        self, offer: Offer, prepared: Prepared, found: _Comparison, union: Union
    ) -> bool:
        """Between copies from two sources that end with the same message."""
        if self._is_logged(found.side.source):
            return offer.is_log and len(found.alignment.new) > len(found.alignment.old)
        here, there = (each.columns["updated_at"] or 0 for each in (found.stored, prepared))
        return offer.is_log or union.improves or there > here

    def _fork(self, offer: Offer, prepared: Prepared, found: _Comparison) -> str:
        side, alignment = found.side, found.alignment
        assert alignment.parting
        here, there = (
            _parting(messages, indexes)
            for messages, indexes in zip(
                (alignment.old, alignment.new), alignment.parting, strict=True
            )
        )
        ref = f"{refs.trunk(prepared.ref)}~{there.digest}"
        if self._writer.is_forgotten(ref):
            return FORGOTTEN
        # Every machine gives the plain ref to the side that went on first.
        if offer.is_synced and side.ref == refs.trunk(side.ref) and there < here:
            self._displace(found, here)
            self._writer.store(offer.source, prepared)
            return STORED
        while self.has(ref):
            ref = f"{refs.trunk(ref)}~{stable_id(ref)[:8]}"
        columns = prepared.columns | {"forked_from": side.ref, "inherited": there.shared}
        self._writer.store(offer.source, _remade(prepared, ref, prepared.update, columns))
        return STORED

    def _displace(self, found: _Comparison, parting: "_Parting") -> None:
        db, side = self._db, found.side
        ref = self.displaced[side.ref] = f"{side.ref}~{parting.digest}"
        if self.has(ref):
            # That side came from another machine first.
            erasure.drop(db, [side.ref])
            columns = found.stored.columns | {"forked_from": side.ref, "inherited": parting.shared}
            self.take(Offer(side.source), _remade(found.stored, ref, found.stored.update, columns))
            return
        sql = """UPDATE sessions SET ref = ?, native_id = ?, forked_from = ?, inherited = ?
            WHERE id = ?"""
        db.run(sql, ref, ref.partition(":")[2], side.ref, parting.shared, side.id)
        copies.describe_by_own_turns(db, side.id)


class _Parting(NamedTuple):
    at: int
    digest: str
    shared: int
    """The number of the last message before it."""


def _parting(messages: list[Message], indexes: range) -> _Parting:
    first = next(messages[at] for at in indexes if messages[at].role != "context")
    digest = stable_id(first.at, first.text)[:8]
    return _Parting(first.at or 0, digest, messages[indexes.start].number - 1)


def _copy(prepared: Prepared) -> Copy:
    labels = numbering.from_column(prepared.columns.get("labels"))
    return Copy(prepared.update, labels, prepared.columns["reader"])


def _dropped(found: _Comparison, offer: Offer) -> set[int]:
    """The stored messages that the log still holds, and that its reader has stopped yielding."""
    alignment, shifts = found.alignment, numbering.from_column(found.side.shifts)
    gaps = list(alignment.gaps())
    if not offer.is_unchanged:
        # It may have lost its start or its end instead.
        gaps = [gap for at, gap in enumerate(gaps) if gap.new or 0 < at < len(gaps) - 1]
    if not offer.is_divided:
        said = {each.text for each in alignment.new}
        gaps = [gap for gap in gaps if not _has_turn([alignment.old[at] for at in gap.old], said)]
    missing = (alignment.old[at] for gap in gaps for at in gap.old)
    numbers = (each.number for each in missing if each.kind != VARIANT)
    return {number for number in numbers if numbering.unshifted(shifts, number)}


def _has_turn(messages: list[Message], said: set[str]) -> bool:
    """A reader may double a turn but invents none, so such a stretch was taken from the log."""
    roles = {each.role for each in messages if each.text not in said}
    return "user" in roles and bool(roles & {"assistant", "tool"})


def _remade(
    prepared: Prepared, ref: str, update: Update, columns: dict[str, Any], previous: str = ""
) -> Prepared:
    native_id = ref.partition(":")[2]
    update = structs.replace(update, session=structs.replace(update.session, native_id=native_id))
    rows = prepared.rows
    if not rows or update.messages != prepared.update.messages:
        texts = [(each.number, each.role, each.text) for each in update.messages if each.searchable]
        rows = list(index.rows_for(texts, previous))
    columns = columns | {"native_id": native_id}
    return Prepared(ref, update, columns, rows, prepared.had_forgotten_text, prepared.packed)
