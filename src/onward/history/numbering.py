"""Translating between two numberings of one session's messages.

A stored message's number is its place in the session. Its label, the number in its ref, is the
same until messages are found before it. A log that has lost some counts in a third way.
"""

from bisect import bisect_right
from collections.abc import Iterable

import msgspec

Shifts = list[tuple[int, int]]
"""Each pair holds a number and what it becomes, and the numbers after it follow suit."""


def shifts_of(pairs: Iterable[tuple[int, int]]) -> Shifts:
    """From pairs in rising order. Empty if every number stays."""
    found: Shifts = []
    for number, becomes in pairs:
        if shifted(found, number) != becomes:
            found.append((number, becomes))
    return found


def shifted(shifts: Shifts, number: int) -> int:
    at = bisect_right(shifts, number, key=lambda shift: shift[0])
    return number + shifts[at - 1][1] - shifts[at - 1][0] if at else number


def unshifted(shifts: Shifts, result: int) -> int:
    """0 if no number becomes this one."""
    candidates = (result + number - becomes for number, becomes in [*shifts, (0, 0)])
    return next((each for each in candidates if each > 0 and shifted(shifts, each) == result), 0)


def from_column(stored: str | None) -> Shifts:
    return msgspec.json.decode(stored, type=Shifts) if stored else []


def to_column(shifts: Shifts) -> str | None:
    return msgspec.json.encode(shifts).decode() if shifts else None
