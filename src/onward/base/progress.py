"""Long loops say how far they are, to a front end that has asked to hear it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

listener: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar(
    "listener", default=None
)
"""Called with a title, how many items are done, and how many there are if that is known."""


def tracked(title: str, items: Iterable[Item]) -> Iterator[Item]:
    tell = listener.get() or (lambda *_: None)
    total = len(items) if isinstance(items, Sized) else None
    done = 0
    for item in items:
        tell(title, done, total)
        yield item
        done += 1
    if done:
        tell(title, done, done)
