"""Joining a new copy of a session to the stored one, so that neither loses a message."""

from itertools import count
from typing import NamedTuple

from msgspec import structs

from onward.agents.contract import Message, Update, Usage
from onward.history.alignment import VARIANT, Alignment, says_all_of
from onward.history.numbering import Shifts, shifted, shifts_of

DROPPED = "dropped"
"""The kind of a message that a reader once yielded by mistake. Only its ref still opens it."""
_CUT = " characters cut …]\n"


class Copy(NamedTuple):
    update: Update
    labels: Shifts
    reader: int


class Union:
    def __init__(
        self, old: Copy, new: Copy, alignment: Alignment, dropped: set[int], has_shrunk: bool
    ) -> None:
        """`dropped` holds numbers in the old copy."""
        self._old, self._new, self._dropped = old, new, dropped
        # Otherwise two texts of a message are only two ways to put it.
        self._is_rewritten = alignment.relation.same_source and (
            old.reader == new.reader or has_shrunk
        )
        self._variants = {
            (each.at, each.text) for each in alignment.old + alignment.new if each.kind == VARIANT
        }
        *_, last = alignment.gaps()
        self.extends = bool(last.new)
        self.is_behind = not self.extends and any(
            each.kind not in (DROPPED, VARIANT) and each.number not in dropped
            for each in alignment.old[last.old.start :]
        )
        """Whether the old copy goes further."""
        self._rows: list[tuple[Message | None, Message | None]] = []
        for gap in alignment.gaps():
            is_last = gap.old.stop == len(alignment.old)
            self._rows += [(alignment.old[at], None) for at in gap.old]
            # What an older reader has in between is what the newer one left out.
            if is_last or new.reader >= old.reader:
                self._rows += [(None, alignment.new[at]) for at in gap.new]
            if not is_last:
                pair = alignment.old[gap.old.stop], alignment.new[gap.new.stop]
                self._rows.append(pair)
                if variant := self._variant(*pair):
                    self._rows.append((None, variant))
        self._places: list[int] = []
        place = 0
        for row in self._rows:
            # A fork of a forgotten session starts in the middle.
            place = place + 1 if place else min(each.number for each in row if each)
            self._places.append(place)
        self.last = place
        self.old_shifts = self._shifts(0, old.update.session.messages)
        self.new_shifts = self._shifts(1, new.update.session.messages)

    def _shifts(self, side: int, last: int) -> Shifts:
        rows = zip(self._rows, self._places, strict=True)
        pairs = [(it.number, place) for row, place in rows if (it := row[side]) and it.number]
        return shifts_of([*pairs, (last + 1, max(self.last, last) + 1)])

    def _variant(self, old: Message, new: Message) -> Message | None:
        """The text that gives way, if words would go with it. It has no number in either copy."""
        kept, other = (new, old) if self._is_better(old, new) else (old, new)
        if not self._is_rewritten or says_all_of(kept.text, other.text):
            return None
        if (other.at, other.text) in self._variants:
            return None
        return Message(0, "context", VARIANT, other.text, other.at, searchable=other.searchable)

    def _is_cleared(self, old: Message, new: Message) -> bool:
        """Agents make room by putting a stub in the place of an old output."""
        if new.role != "tool" or len(new.text) >= len(old.text):
            return False
        if self._is_rewritten and not says_all_of(new.text, old.text):
            return True
        return (new.at, new.text) in self._variants

    def _is_better(self, old: Message, new: Message) -> bool:
        if self._is_cleared(old, new):
            return False
        if self._old.reader != self._new.reader:
            return self._new.reader > self._old.reader
        if (_CUT in old.text) != (_CUT in new.text):
            return _CUT in old.text
        if old.at is not None and new.at is None:
            return False
        is_incomplete = len(new.text) < len(old.text) and old.text.startswith(new.text)
        return not (self.is_behind or is_incomplete)

    @property
    def improves(self) -> bool:
        """Whether the new copy has any message or usage that the old lacks, or has more of one."""
        known = {each.key: each.output for each in self._old.update.usage}
        if any(each.output > known.get(each.key, -1) for each in self._usage()):
            return True
        return self._new.reader > self._old.reader or any(
            new and (not old or (len(new.text) > len(old.text) and self._is_better(old, new)))
            for old, new in self._rows
        )

    def _usage(self) -> list[Usage]:
        """Readers may differ in their keys, so the newer one speaks alone for the time it saw."""
        older, newer = sorted((self._old, self._new), key=lambda copy: copy.reader)
        if older.reader == newer.reader or not newer.update.usage:
            return older.update.usage + newer.update.usage
        seen = [each.at or 0 for each in newer.update.usage]
        first, last = min(seen), max(seen)
        beyond = [each for each in older.update.usage if not first <= (each.at or 0) <= last]
        return beyond + newer.update.usage

    def labels(self) -> Shifts:
        """A stored message keeps its label. A new one keeps its own, if that is free."""
        taken = {shifted(self._old.labels, old.number) for old, _ in self._rows if old}
        chosen: dict[int, int] = {}
        for (old, new), place in zip(self._rows, self._places, strict=True):
            if old:
                chosen[place] = shifted(self._old.labels, old.number)
            elif new and (label := shifted(self._new.labels, new.number)) not in taken:
                chosen[place] = label
                taken.add(label)
        free = count(max(taken, default=0) + 1)
        places = [*self._places, self.last + 1] if self._rows else []
        return shifts_of([(place, chosen.get(place) or next(free)) for place in places])

    def update(self) -> Update:
        """Described as the copy that goes further is."""
        old = renumbered(self._old.update, self.old_shifts)
        new = renumbered(self._new.update, self.new_shifts)
        from_new = {
            place
            for (before, after), place in zip(self._rows, self._places, strict=True)
            if after and (not before or self._is_better(before, after))
        }
        dropped = {shifted(self.old_shifts, number) for number in self._dropped}
        kept = set(self._places) - from_new - dropped
        # A copy may end between a call and its outcome.
        told = kept | (from_new if self._old.reader == self._new.reader else set())
        messages = []
        for (before, after), place in zip(self._rows, self._places, strict=True):
            if after and place in from_new:
                messages.append(structs.replace(_moved(after, self.new_shifts), number=place))
            elif before:
                messages.append(_moved(before, self.old_shifts))
        for each in messages:
            if each.number in dropped:
                each.role, each.kind, each.searchable = "context", DROPPED, False
                each.key = each.call = None
        session = (old if self.is_behind else new).session
        return Update(
            structs.replace(session, messages=max(self.last, session.messages)),
            0,
            messages,
            [each for each in old.touches if each.number in kept]
            + [each for each in new.touches if each.number in from_new],
            [each for each in old.outcomes if each.number in told]
            + [each for each in new.outcomes if each.number in from_new],
            usage=self._usage(),
            limits=old.limits + new.limits,
        )


def _moved(message: Message, shifts: Shifts) -> Message:
    call = message.call and shifted(shifts, message.call)
    return structs.replace(message, number=shifted(shifts, message.number), call=call)


def renumbered(update: Update, shifts: Shifts) -> Update:
    if not shifts:
        return update
    session = update.session
    return structs.replace(
        update,
        session=structs.replace(
            session,
            messages=shifted(shifts, session.messages + 1) - 1,
            inherited=shifted(shifts, session.inherited),
            plan_number=shifted(shifts, session.plan_number),
        ),
        messages=[_moved(each, shifts) for each in update.messages],
        touches=[structs.replace(it, number=shifted(shifts, it.number)) for it in update.touches],
        outcomes=[structs.replace(it, number=shifted(shifts, it.number)) for it in update.outcomes],
        rewinds=[(shifted(shifts, first), shifted(shifts, last)) for first, last in update.rewinds],
    )


def with_rewinds_applied(update: Update) -> Update:
    """A stretch of numbers would also cover the stored messages that come to lie within it."""
    if not update.rewinds:
        return update
    messages = [
        structs.replace(each, role="context", kind="rewound", searchable=False)
        if each.role in ("user", "assistant")
        and any(first <= each.number <= last for first, last in update.rewinds)
        else each
        for each in update.messages
    ]
    return structs.replace(update, messages=messages, rewinds=[])
