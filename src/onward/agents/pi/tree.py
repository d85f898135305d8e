"""Which entries of a pi session are off its active branch, the one that ends in the last entry."""

from contextlib import suppress
from itertools import chain

import msgspec

from onward.agents.files import lines_in, opened
from onward.agents.shapes import decode
from onward.agents.torn_lines import records_in
from onward.agents.transcript import digest


class Link(msgspec.Struct, rename="camel"):
    type: str | None = None
    id: str | None = None
    parent_id: str | msgspec.UnsetType | None = msgspec.UNSET
    """Null in a root. The header, and every entry in version 1, has none."""


LINK = msgspec.json.Decoder(Link)


class BranchedError(OSError):
    """The log has moved to another branch since it was surveyed."""


class Tree(msgspec.Struct, omit_defaults=True):
    abandoned: set[int] = set()
    surveyed: int = 0
    """How many of the entries still to be read the survey has seen."""
    tip: int | None = None

    def is_active(self, link: Link) -> bool:
        """Call once for each entry, in order."""
        if not link.id or link.parent_id is msgspec.UNSET:
            return True
        if self.surveyed:
            self.surveyed -= 1
        elif self.tip != (digest(link.parent_id) if link.parent_id else None):
            raise BranchedError("The session moved to another branch while it was being read")
        self.tip = digest(link.id)
        return self.tip not in self.abandoned


def survey(path: str) -> Tree:
    parents: dict[str, str | None] = {}
    last, entries = None, 0
    with opened(path) as file:
        for line in chain.from_iterable(map(records_in, lines_in(file))):
            with suppress(ValueError, RecursionError, MemoryError):
                link = decode(LINK, line)
                if link.id and link.parent_id is not msgspec.UNSET:
                    # A torn line must not cut off all that came before it.
                    is_whole = not link.parent_id or link.parent_id in parents
                    parents.setdefault(link.id, link.parent_id if is_whole else last)
                    last, entries = link.id, entries + 1
    while last in parents:
        last = parents.pop(last)
    return Tree({digest(entry) for entry in parents}, entries)
