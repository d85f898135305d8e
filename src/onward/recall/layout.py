"""Fitting a brief into its budget, most important part first."""

import re
from collections.abc import Callable, Iterable

from onward.base import brief_marks
from onward.base.text import one_line, printable
from onward.recall.gist import size

BYTES_PER_TOKEN = 4


def _inert(text: str) -> str:
    return printable(text).replace(brief_marks.CLOSING, "(End of brief.)")


def quoted(text: str) -> str:
    """Logged text as a quotation, which none of its lines can leave."""
    return "\n".join(f"> {line}".rstrip() for line in _inert(text).splitlines())


def code(text: str, width: int = 160) -> str:
    """Logged text as a code span on one line."""
    line = one_line(_inert(text), width)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence}{line}{fence}" if len(fence) == 1 else f"{fence} {line} {fence}"


def listed(names: list[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(map(code, names[:most])) + (f" and {rest} more" if rest > 0 else "")


class Section:
    """Entries under a heading. It is left out until one of them is given room."""

    def __init__(self, heading: str, gap: str, left_out: Callable[[int], str] | None) -> None:
        self.entries: list[str] = []
        self.unoffered = 0
        """Entries that count as left out without having been offered."""
        self._heading = heading
        self._gap = gap
        self._left_out = left_out

    def text(self) -> str:
        shown = [entry for entry in self.entries if entry]
        if not shown:
            return ""
        missing = len(self.entries) - len(shown) + self.unoffered
        if missing and self._left_out:
            shown.append(self._left_out(missing))
        return "\n".join(filter(None, [self._heading, self._gap.join(shown)])) + "\n\n"


class Layout:
    def __init__(self, title: str) -> None:
        self._title = title
        self._sections: list[Section] = []
        self._offers: list[tuple[float, Section, int, str]] = []

    def section(
        self, heading: str = "", gap: str = "\n", left_out: Callable[[int], str] | None = None
    ) -> Section:
        self._sections.append(Section(heading, gap, left_out))
        return self._sections[-1]

    def offer(self, section: Section, wordings: Iterable[tuple[float, str]]) -> None:
        """Add an entry, as ever fuller wordings with their ranks. Lower ranks get room first."""
        section.entries.append("")
        position = len(section.entries) - 1
        self._offers += [(rank, section, position, text) for rank, text in wordings]

    def fit(self, budget: int) -> str:
        """The brief, in at most `budget` tokens of four UTF-8 bytes."""
        opening = f"{brief_marks.OPENING}: {self._title}\n\n"
        closing = brief_marks.CLOSING + "\n"
        room = budget * BYTES_PER_TOKEN
        left = room - size(opening + closing)
        sizes = dict.fromkeys(self._sections, 0)
        for _, section, position, text in sorted(self._offers, key=lambda offer: offer[0]):
            before, section.entries[position] = section.entries[position], text
            growth = size(section.text()) - sizes[section]
            if growth <= left:
                left -= growth
                sizes[section] += growth
            else:
                section.entries[position] = before
        whole = opening + "".join(section.text() for section in self._sections) + closing
        return whole.encode()[:room].decode(errors="ignore")
