"""A part of a brief: its ever fuller forms, and when each of them asks for room."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import NamedTuple

WHOLE = 10**9
Rank = tuple[int, ...]
"""A line of `priorities`, then a place among those that share it. The lowest gets room first."""
_lines = count()


class Form(NamedTuple):
    rank: Rank
    wording: Callable[[int], str]
    """The text for a size. It is asked for only while there is room."""
    size: int = 0

    @property
    def text(self) -> str:
        return self.wording(self.size)


Wordings = list[Form]


class Part(NamedTuple):
    steps: list[tuple[Rank, int]]

    def nth(self, position: int) -> "Part":
        """One of a series, whose items get room in turn."""
        return Part([((*rank, position), size) for rank, size in self.steps])

    def behind(self, other: Rank) -> "Part":
        return Part([(max(rank, (*other, at)), size) for at, (rank, size) in enumerate(self.steps)])

    def worded(self, *texts: str) -> Wordings:
        """With one text for each form."""
        ranks = [rank for rank, _ in self.steps]
        return [Form(rank, _always(text)) for rank, text in zip(ranks, texts, strict=True)]

    def sized(self, wording: Callable[[int], str]) -> Wordings:
        """With a text for any size, so that it can grow to fit the room that is left."""
        remembered = cache(wording)
        return [Form(rank, remembered, size) for rank, size in self.steps]


def part(size: int = 0) -> Part:
    return Part([((next(_lines),), size)])


def fuller(known: Part, size: int = 0) -> None:
    known.steps.extend(part(size).steps)


def _always(text: str) -> Callable[[int], str]:
    return lambda _: text
