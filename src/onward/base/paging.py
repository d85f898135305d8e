"""Pages and the cursors between them."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from onward.base.errors import OnwardError, UsageError

MAX_LIMIT = 1_000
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
    """

    def __init__(self, question: object, limit: int, cursor: str | None) -> None:
        if not 1 <= limit <= MAX_LIMIT:
            raise UsageError(f"The limit must be from 1 to {MAX_LIMIT:,}.", "invalid_limit")
        self.limit = limit
        self.offset = 0
        self._question = _digest(question)
        self._seen = _digest([])
        if cursor:
            question, offset, self._seen = cursor[:8], cursor[16:], cursor[8:16]
            if question != self._question or not (offset.isdecimal() and len(offset) < 10):
                message = "That cursor does not belong to this query. Start again without it."
                raise UsageError(message, "invalid_cursor")
            self.offset = int(offset)

    @property
    def needed(self) -> int:
        """How many items, from the first, `page` must be given if there are that many."""
        return self.offset + self.limit + 1

    def page(self, items: Sequence[Item], key: Callable[[Item], Any]) -> Page[Item]:
        end = self.offset + self.limit
        keys = [key(item) for item in items[:end]]
        if _digest(keys[: self.offset]) != self._seen:
            message = "The results changed since that cursor was made. Start again without it."
            raise OnwardError("stale_cursor", message)
        cursor = f"{self._question}{_digest(keys)}{end}" if len(items) > end else None
        return Page(list(items[self.offset : end]), cursor)
