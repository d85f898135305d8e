"""Pages and the cursors between them."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from onward.base.errors import OnwardError, UsageError

MAX_LIMIT = 1_000
_MOST_ARRIVALS = 200
Item = TypeVar("Item")


class Page(msgspec.Struct, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


def _digest(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):08x}"


class Pager:
    """Cuts one page from a listing. `question` is whatever decides the listing's content.

    A cursor holds an offset and a digest of the items before it, so one that the data has outrun
    is refused instead of skipping or repeating items.

    In a listing that `grows`, items arrive or jump to an earlier place while it is read. Its cursor
    also names the items on either side of the cut, and carries on from where they now are.
    """

    def __init__(
        self, question: object, limit: int, cursor: str | None, grows: bool = False
    ) -> None:
        if not 1 <= limit <= MAX_LIMIT:
            raise UsageError(f"The limit must be from 1 to {MAX_LIMIT:,}.", "invalid_limit")
        self.limit = limit
        self.offset = 0
        self._question = _digest(question)
        self._seen = _digest([])
        self._grows = grows
        self._sides = ""
        if cursor:
            question, self._seen = cursor[:8], cursor[8:16]
            offset, _, self._sides = cursor[16:].partition("x")
            if question != self._question or not (offset.isdecimal() and len(offset) < 10):
                message = "That cursor does not belong to this query. Start again without it."
                raise UsageError(message, "invalid_cursor")
            self.offset = int(offset)

    @property
    def needed(self) -> int:
        """How many items, from the first, `page` must be given if there are that many."""
        return self.offset + self.limit + 1 + (_MOST_ARRIVALS if self._sides else 0)

    def _start(self, keys: list[Any]) -> int:
        if _digest(keys[: self.offset]) == self._seen:
            return self.offset
        last_given, first_due = self._sides[:8], self._sides[8:]
        places = [
            place + (digest == last_given)
            for place, digest in enumerate(map(_digest, keys))
            if digest in (last_given, first_due)
        ]
        # If the two have parted, the later is the one that stayed.
        if not places or max(places) > self.offset + _MOST_ARRIVALS:
            message = "The results changed since that cursor was made. Start again without it."
            raise OnwardError("stale_cursor", message)
        return max(places)

    def page(self, items: Sequence[Item], key: Callable[[Item], Any]) -> Page[Item]:
        keys = [key(item) for item in items[: self.needed]]
        start = self._start(keys)
        end = start + self.limit
        if len(items) <= end:
            return Page(list(items[start:]))
        sides = f"x{_digest(keys[end - 1])}{_digest(keys[end])}" if self._grows else ""
        return Page(list(items[start:end]), f"{self._question}{_digest(keys[:end])}{end}{sides}")
