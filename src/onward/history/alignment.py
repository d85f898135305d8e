"""Telling which messages in two copies of a session are the same ones.

A message is known by its time and its words, and by its neighbours where those have changed.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from onward.agents.contract import Message

_LEFT_OUT = r"\s*\[(?:redacted:[\w-]+|… [\d,]+ characters cut …)\]\s*"
_REQUESTS = ("prompt", "task")
VARIANT = "variant"
"""The kind of the other text that a message has had in a log that was rewritten."""

Pair = tuple[int, int]


class Relation(NamedTuple):
    """What is known of how the new copy came about."""

    same_source: bool
    same_reader: bool
    same_bytes: bool = False
    same_form: bool = True
    """Cursor keeps a chat both in a database and in a transcript, each in words of its own."""


class Gap(NamedTuple):
    """Indexes of the messages between two pairs."""

    old: range
    new: range


class Alignment:
    def __init__(self, old: list[Message], new: list[Message], relation: Relation) -> None:
        self.old, self.new, self.relation = old, new, relation
        self.pairs: list[Pair] = []
        # Twice, since equal messages are paired in their order, which the first pass may upset.
        for _ in range(2):
            self._pair_by(lambda each: (each.at, each.text), lambda *_: True)
        self._pair_by(lambda each: (each.at, each.text[:24]), self._is_alike)
        if not (relation.same_reader and relation.same_form):
            self._pair_by(lambda each: each.text, lambda *_: True)
            self._pair_by(lambda each: each.at, self._is_alike)
            self._pair_by(lambda each: (each.at, each.kind, each.tool), self._is_reworded)
            self._pair_by(lambda each: (each.at, each.role), self._is_reworded)
            self._pair_by(lambda each: each.at, self._is_reworded)
        if not relation.same_form:
            self._pair_by(lambda each: each.kind, lambda old, _: old.kind not in _REQUESTS)
        self._pair_in_turn()
        self.parting = next(filter(self._is_parting, self.gaps()), None)
        """Where each copy goes on in a way of its own."""

    def gaps(self) -> Iterator[Gap]:
        """One before each pair, and one after the last."""
        old, new = 0, 0
        for old_end, new_end in [*self.pairs, (len(self.old), len(self.new))]:
            yield Gap(range(old, old_end), range(new, new_end))
            old, new = old_end + 1, new_end + 1

    @property
    def shared(self) -> int:
        """How many pairs come before any parting."""
        end = self.parting.old.start if self.parting else len(self.old)
        return bisect_left(self.pairs, (end, 0))

    def _open_gaps(self) -> list[Gap]:
        return [gap for gap in self.gaps() if gap.old and gap.new]

    def _pair_by(
        self, key: Callable[[Message], Hashable], accepts: Callable[[Message, Message], bool]
    ) -> None:
        for gap in self._open_gaps():
            known = dict(_counted(self.old, gap.old, key))
            found = ((known.get(name), new) for name, new in _counted(self.new, gap.new, key))
            self.pairs += _longest_in_order(
                [(o, n) for o, n in found if o is not None and accepts(self.old[o], self.new[n])]
            )
        self.pairs.sort()

    def _pair_in_turn(self) -> None:
        """Messages that were completed, edited or given another time where they stand."""
        for gap in self._open_gaps():
            olds = [at for at in gap.old if self.old[at].kind != VARIANT]
            news = [at for at in gap.new if self.new[at].kind != VARIANT]
            # A prompt that has other answers too is another turn, whatever its time.
            is_lone = len(olds) <= 1 or self.old[olds[1]].kind in _REQUESTS
            # At the end nothing else shows an edit, and a copy that is shorter too was cut back.
            is_timed = self.old[gap.old.start].at is not None
            may_be_edited = gap.old.stop < len(self.old) or (
                len(olds) <= (len(news) if is_timed else 1)
            )
            for old, new in zip(olds, news, strict=False):
                before, after = self.old[old], self.new[new]
                is_edited = (
                    may_be_edited
                    and self.relation.same_source
                    and (before.kind, before.tool) == (after.kind, after.tool)
                    and (before.at == after.at or (bool(before.call) and self.relation.same_reader))
                    and (before.kind not in _REQUESTS or (is_lone and before.at is not None))
                )
                if not (is_edited or self._is_alike(before, after)):
                    break
                self.pairs.append((old, new))
        self.pairs.sort()

    def _is_alike(self, old: Message, new: Message) -> bool:
        short, long = sorted((old.text, new.text), key=len)
        if short == long or _is_abridged(short, long) or _is_abridged(long, short):
            return True
        if not self.relation.same_reader:
            return old.at == new.at and short in long
        may_be_torn = self.relation.same_source and old.at == new.at and old.at is not None
        is_start = old.kind == new.kind and long.startswith(short.rstrip("\ufffd"))
        return is_start and (may_be_torn or old.kind not in _REQUESTS)

    def _is_reworded(self, old: Message, new: Message) -> bool:
        if (old.role == "tool") != (new.role == "tool") or bool(old.call) != bool(new.call):
            return False
        if self.relation.same_bytes:
            return True
        # Two sides of a session may say different things at one moment.
        if old.kind == new.kind:
            return old.at is not None and old.kind not in _REQUESTS
        return old.at is not None and "context" in (old.role, new.role)

    def _is_parting(self, gap: Gap) -> bool:
        if self.relation.same_bytes:
            return False
        is_last = gap.old.stop == len(self.old)
        sides = [self.old[at] for at in gap.old], [self.new[at] for at in gap.new]
        if self.relation.same_form and (self.relation.same_reader or is_last):
            return all(any(each.role != "context" for each in side) for side in sides)
        return all(any(each.kind in _REQUESTS for each in side) for side in sides)


def _counted(
    messages: list[Message], indexes: range, key: Callable[[Message], Hashable]
) -> Iterator[tuple[Hashable, int]]:
    seen: Counter[Hashable] = Counter()
    for index in indexes:
        message = messages[index]
        name = (VARIANT, message.at, message.text) if message.kind == VARIANT else key(message)
        seen[name] += 1
        yield (name, seen[name]), index


def _longest_in_order(pairs: list[Pair]) -> list[Pair]:
    """Of pairs whose second halves rise, the most whose first halves do too."""
    ends: list[int] = []
    lengths = []
    for old, _ in pairs:
        lengths.append(length := bisect_left(ends, old))
        ends[length : length + 1] = [old]
    chosen: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen


def says_all_of(text: str, other: str) -> bool:
    """Masked secrets and the torn end of a line do not count."""
    return other.rstrip("\ufffd") in text or _is_abridged(other, text) or _is_abridged(text, other)


def _is_abridged(text: str, whole: str) -> bool:
    """Whether it is the other text with parts masked or cut."""
    first, *rest = re.split(_LEFT_OUT, text)
    if not (rest and whole.startswith(first) and whole.endswith(rest[-1])):
        return False
    at = len(first)
    for part in rest:
        if (found := whole.find(part, at)) < 0:
            return False
        at = found + len(part)
    return True
