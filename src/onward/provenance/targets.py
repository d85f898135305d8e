"""What someone means by the word that they give to `explain`."""

import os
import re
from typing import NamedTuple

from onward.base.errors import UsageError

# Compilers add a column, grep adds a colon, and code hosts write `#L10-L20`.
_LINES = re.compile(r"(.+?)(?::L?|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d+)?:?")


class Target(NamedTuple):
    path: str
    lines: tuple[int, int] | None = None
    """The first and the last, counted from 1."""
    may_be_commit: bool = False


def parse(typed: str, *folders: str) -> Target:
    """A file that exists in one of the folders is meant, whatever its name looks like."""

    def exists(path: str) -> bool:
        return any(os.path.lexists(os.path.join(folder, path)) for folder in folders)

    if exists(typed):
        return Target(typed)
    if not (found := _LINES.fullmatch(typed)):
        return Target(typed, may_be_commit=True)
    first, last = int(found[2]), int(found[3] or found[2])
    if not 1 <= first <= last:
        raise UsageError(f"Lines count upwards from 1, as in {found[1]}:10 or {found[1]}:10-20.")
    return Target(found[1], (first, last))
