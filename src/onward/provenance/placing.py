"""Finding a hunk's lines in a file that has since been edited and reformatted."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

# Letters and digits that make a match no accident, with a neighbouring line and without.
_TELLING, _TELLING_ALONE = 12, 20
_NEAR_LINES = 3
_PLACES_TRIED = 60


class Match(NamedTuple):
    """The hunk's lines from `first` up to `end` stand at `offset` in the file's text."""

    first: int
    end: int
    offset: int
    lines: range
    """The file's lines that they make up."""


class FileText:
    """A file as the essences of its lines, run together so that line breaks do not matter."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.text = "".join(lines)
        self.starts = list(accumulate(map(len, lines), initial=0))

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1


class Placing:
    """Where one hunk's lines are now.

    An edit may begin or end in the middle of a line. `was_around` tells whether the text that now
    stands before and after it was there at the time, or is somebody's later addition.
    """

    def __init__(
        self,
        file: FileText,
        hunk: list[str],
        was_around: Callable[[str, str], bool] = lambda _before, _after: False,
    ) -> None:
        self._file, self._hunk, self._was_around = file, hunk, was_around
        self._starts = list(accumulate(map(len, hunk), initial=0))

    def matches(
        self, is_possible: Callable[[Match], bool] = lambda _: True, *, everywhere: bool = False
    ) -> list[Match]:
        """The longest first. One that is short, or fits twice, must be near another."""
        places: dict[tuple[int, int], list[Match]] = {}
        for match in self._candidates():
            if is_possible(match):
                places.setdefault((match.first, match.end), []).append(match)
        if everywhere:
            return places.get((0, len(self._hunk)), [])
        waiting = sorted(places, key=lambda span: self._starts[span[0]] - self._starts[span[1]])
        chosen: list[Match] = []
        used: set[int] = set()
        taken: set[int] = set()
        for span in waiting * 2:
            # Neighbouring matches often share a bracket, but not what they consist of.
            if 2 * self._size(used.intersection(range(*span))) >= self._size(set(range(*span))):
                continue
            free = [it for it in places[span] if 2 * len(taken & {*it.lines}) < len(it.lines)]
            if len(free) > 1 or not (free and self._is_telling(free[0])):
                free = [it for it in free if any(_are_near(it, other) for other in chosen)]
            if len(free) == 1:
                chosen += free
                used.update(range(*span))
                taken.update(free[0].lines)
        return chosen

    def sources(self, match: Match) -> Iterator[tuple[int, range]]:
        """Each line of the file in a match, and the hunk's lines that it is made from."""
        shift = self._starts[match.first] - match.offset
        for line in match.lines:
            start, end = (self._file.starts[at] + shift for at in (line, line + 1))
            if start < end:
                first = max(bisect_right(self._starts, start) - 1, match.first)
                yield line, range(first, min(bisect_left(self._starts, end), match.end))

    def _size(self, lines: set[int]) -> int:
        return sum(len(self._hunk[at]) for at in lines)

    def _is_telling(self, match: Match) -> bool:
        text = "".join(self._file.lines[match.lines.start : match.lines.stop])
        letters = sum(map(str.isalnum, text))
        if 2 * len(text) >= self._starts[-1]:
            return letters > 1
        return letters >= (_TELLING if match.end - match.first > 1 else _TELLING_ALONE)

    def _candidates(self) -> Iterator[Match]:
        text, hunk, starts = self._file.text, self._hunk, self._starts
        reached: dict[int, int] = {}
        for at, line in enumerate(hunk):
            offset = -1
            for _ in range(_PLACES_TRIED if any(map(str.isalnum, line)) else 0):
                if (offset := text.find(line, offset + 1)) < 0:
                    break
                shift = offset - starts[at]
                if at < reached.get(shift, 0):
                    continue
                first, end = at, at + 1
                while first and text.endswith(hunk[first - 1], 0, shift + starts[first]):
                    first -= 1
                while end < len(hunk) and text.startswith(hunk[end], shift + starts[end]):
                    end += 1
                reached[shift] = end
                if lines := self._lines_within(first, end, shift):
                    yield Match(first, end, shift + starts[first], lines)

    def _lines_within(self, first: int, end: int, shift: int) -> range:
        file = self._file
        start, stop = shift + self._starts[first], shift + self._starts[end]
        top, bottom = file.line_at(start), file.line_at(stop - 1)
        before, after = (
            file.text[file.starts[top] : start],
            file.text[stop : file.starts[bottom + 1]],
        )
        if before and (first or not self._was_around(before, "")):
            top += 1
        if after and (end < len(self._hunk) or not self._was_around("", after)):
            bottom -= 1
        return range(top, bottom + 1)


def _are_near(one: Match, other: Match) -> bool:
    """Whether they follow each other in the file as they did in the hunk."""
    upper, lower = sorted((one, other))
    gap_then, gap_now = lower.first - upper.end, lower.lines.start - upper.lines.stop
    return -1 <= gap_then <= _NEAR_LINES and -1 <= gap_now <= _NEAR_LINES
