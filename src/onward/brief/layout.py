"""Fitting a brief into its budget, most important part first."""

import re
from bisect import bisect
from collections.abc import Callable

from onward.base import brief_marks
from onward.base.text import one_line, printable
from onward.brief.parts import Form, Part, Wordings
from onward.words.gist import BYTES_PER_TOKEN, gist
from onward.words.sentences import size


def inert(text: str) -> str:
    return brief_marks.defused(printable(text))


def inline(text: str) -> str:
    """Logged text that cannot start a line or a heading."""
    line = brief_marks.defused(" ".join(printable(text).split()))
    return f"\\{line}" if line.startswith("#") else line


def quoted(text: str) -> str:
    """Logged text as a quotation, which none of its lines can leave."""
    return "\n".join(f"> {line}".rstrip() for line in inert(text).splitlines())


def code(text: str, width: int = 160) -> str:
    """Logged text as a code span on one line."""
    line = brief_marks.defused(one_line(printable(text), width))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence}{line}{fence}" if len(fence) == 1 else f"{fence} {line} {fence}"


def listed(names: list[str], most: int) -> str:
    rest = len(names) - most
    return ", ".join(map(code, names[:most])) + (f" and {rest} more" if rest > 0 else "")


def listing(lead: str, names: list[str], most: int, end: str = "", empty: str = "nothing") -> str:
    return f"{lead}: {listed(names, most) or empty}{end}"


def excerpt(text: str, room: int, is_reply: bool = False) -> str:
    return quoted(gist(text, room, is_reply=is_reply))


class Section:
    """Entries under a heading. It is left out until one of them is given room."""

    def __init__(self, heading: str, gap: str, left_out: Callable[[int], str] | None) -> None:
        self.entries: list[str] = []
        self.unoffered = 0
        """Entries that count as left out without having been offered."""
        self._heading = heading
        self._gap = gap
        self._left_out = left_out
        self._size = 0

    @property
    def missing(self) -> int:
        return self.entries.count("") + self.unoffered

    def admit(self, position: int, form: Form, least: int, room: int) -> int:
        """Show the form, or as much of it above size `least` as fits. Returns the bytes taken."""
        shown, before = self.entries[position], self._size
        if not shown and least < form.size:
            return 0

        def fits(most: int) -> bool:
            self.entries[position] = form.wording(most)
            return size(self.text()) - before <= room

        most = min(form.size, max(least, size(shown) + room))
        if not fits(most) and most > least:
            too_many = bisect(range(least + 1, most), False, key=lambda each: not fits(each))
            most = least + too_many
        if not fits(most) or size(self.entries[position]) < size(shown):
            self.entries[position] = shown
        self._size = size(self.text())
        return self._size - before

    def text(self) -> str:
        shown = [entry for entry in self.entries if entry]
        if not shown:
            return ""
        if self.missing and self._left_out:
            shown.append(self._left_out(self.missing))
        return "\n".join(filter(None, [self._heading, self._gap.join(shown)])) + "\n\n"


class Layout:
    def __init__(self, budget: int = 0) -> None:
        self.room = budget * BYTES_PER_TOKEN
        """For a part whose form depends on how large the brief is."""
        self._count: tuple[Section, list[Section], Callable[[int], str]] | None = None
        self._sections: list[Section] = []
        self._offers: list[tuple[Form, int, Section, int]] = []

    def section(
        self, heading: str = "", gap: str = "\n", left_out: Callable[[int], str] | None = None
    ) -> Section:
        self._sections.append(Section(heading, gap, left_out))
        return self._sections[-1]

    def offer(self, section: Section, wordings: Wordings) -> None:
        """Add an entry, as ever fuller wordings with their ranks. Lower ranks get room first."""
        section.entries.append("")
        position = len(section.entries) - 1
        for at, form in enumerate(wordings):
            self._offers.append((form, wordings[max(0, at - 1)].size, section, position))

    def count_left_out(
        self, part: Part, sections: list[Section], wording: Callable[[int], str]
    ) -> None:
        """Add a line that says how many of these sections' entries got no room, if any got none."""
        if most := sum(each.missing for each in sections):
            line = self.section()
            self.offer(line, part.worded(wording(most)))
            self._count = line, sections, wording

    @property
    def is_empty(self) -> bool:
        return not self._offers

    @property
    def left_out(self) -> int:
        return sum(each.missing for each in self._count[1]) if self._count else 0

    def body(self, room: int) -> str:
        """The sections, in at most this many bytes."""
        for form, least, section, position in sorted(self._offers, key=lambda it: it[0].rank):
            room -= section.admit(position, form, least, room)
        if self._count and self._count[0].entries[0]:
            line, _, wording = self._count
            line.entries[0] = wording(self.left_out) if self.left_out else ""
        return brief_marks.defused("".join(section.text() for section in self._sections))

    def fit(self, title: str, budget: int) -> str:
        """The brief, in at most `budget` tokens of four UTF-8 bytes."""
        opening = f"{brief_marks.OPENING}: {inline(title)}\n\n"
        closing = brief_marks.CLOSING + "\n"
        room = budget * BYTES_PER_TOKEN
        whole = opening + self.body(room - size(opening + closing)) + closing
        return whole.encode()[:room].decode(errors="ignore")
