"""Which edit wrote each line, found by going through a file's changes in their order."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from onward.base import times
from onward.git.blame import Origin
from onward.history.model import Message, Stored
from onward.provenance.hunks import Hunk, without_moves
from onward.provenance.placing import FileText, Match, Placing

# Git's times are whole seconds.
_ROUNDING = times.SECOND


class Change(NamedTuple):
    at: int
    hunks: list[Hunk]
    by: tuple[Stored, Message] | None = None
    """None for a commit or a read, which show the file but not who wrote it."""
    only_for: str | None = None
    """For another file's edit, its path. It counts for the lines that were moved from there."""
    everywhere: bool = False
    """Whether it replaced every occurrence."""
    overwrites: bool = False
    """Whether the log says that the file it wrote was there before."""


class Authorship:
    def __init__(self, lines: list[str], origins: Sequence[Origin] | None) -> None:
        self._file, self._origins = FileText(lines), origins
        self._writers: dict[int, Change] = {}
        self._present: set[int] = set()
        self._seen: list[str] = []
        """The file's text at other times."""
        self._is_known = False

    def of(self, changes: list[Change], other_diffs: list[Hunk]) -> list[Change | None]:
        """For each line, the edit that last put it there."""
        self._seen = ["".join(hunk.old) for hunk in other_diffs]
        self._seen += ["".join(hunk.old) for it in changes if not it.by for hunk in it.hunks]
        for change in sorted(changes, key=lambda change: change.at):
            self._apply(change)
            self._seen += ["".join(hunk.new) for hunk in change.hunks if change.by]
            self._is_known = True
        self._fill_blank_lines()
        return [self._writers.get(line) for line in range(len(self._file.lines))]

    def _apply(self, change: Change) -> None:
        differences = [(hunk, *hunk.changes()) for hunk in change.hunks]
        all_gone = {hunk.old[at] for hunk, gone, _ in differences for at in gone}
        all_came = {hunk.new[at] for hunk, _, came in differences for at in came}
        removed: set[int] = set()
        written: set[int] = set()
        held: set[int] = set()
        for hunk, gone, came in differences:
            taken = set(self._removed(hunk, without_moves(hunk.old, gone, all_came)))
            removed |= taken
            if not (change.by or taken or hunk.old == hunk.new):
                continue
            came = without_moves(hunk.new, came, all_gone) if change.by else set()
            placing = Placing(self._file, hunk.new, partial(self._was_around, hunk))
            is_possible = partial(self._is_possible, change, placing, came)
            for match in placing.matches(is_possible, everywhere=change.everywhere):
                for line, sources in placing.sources(match):
                    if line in held:
                        continue
                    held.add(line)
                    if not came.isdisjoint(sources) and self._is_new(line, change, hunk):
                        written.add(line)
            if hunk.is_whole_file:
                removed.update(self._present)
        for line in removed - held:
            if self._may_have_changed(line, change):
                self._present.discard(line)
                self._writers.pop(line, None)
        self._present |= held
        self._writers |= dict.fromkeys(written, change)

    def _removed(self, hunk: Hunk, gone: set[int]) -> Iterator[int]:
        """Lines that were taken out, and so are there now because somebody put them back."""
        placing = Placing(self._file, hunk.old)
        for match in placing.matches() if gone else ():
            # Without the lines that stood around it, it may be other text that reads the same.
            if match.end - match.first == len(hunk.old):
                yield from (line for line, its in placing.sources(match) if gone.issuperset(its))

    def _is_possible(self, change: Change, placing: Placing, came: set[int], match: Match) -> bool:
        lines = [line for line, its in placing.sources(match) if not came.isdisjoint(its)]
        return not lines or any(self._may_have_changed(line, change) for line in lines)

    def _may_have_changed(self, line: int, change: Change) -> bool:
        """Nothing that happened after a line was committed can have written it."""
        if not self._origins:
            return True
        origin = self._origins[line]
        is_in_time = not origin.commit or change.at < origin.committed + _ROUNDING
        return is_in_time and change.only_for in (None, origin.path)

    def _is_new(self, line: int, change: Change, hunk: Hunk) -> bool:
        if not self._may_have_changed(line, change):
            return False
        if hunk.old:
            return True
        # Such an edit does not say what was there before, so the rest of the evidence has to.
        if line in self._present:
            return False
        if not change.overwrites or self._is_known:
            return True
        # A rebase gives an old line a new commit, but keeps the time at which it was authored.
        return bool(self._origins and change.at < self._origins[line].authored + _ROUNDING)

    def _was_around(self, hunk: Hunk, before: str, after: str) -> bool:
        if not hunk.old:
            return False
        earlier = before + hunk.old[0] if before else hunk.old[-1] + after
        return any(earlier in text for text in self._seen)

    def _fill_blank_lines(self) -> None:
        """Blank lines belong to an edit that wrote the lines on both sides of them."""
        filled = [at for at, line in enumerate(self._file.lines) if line]
        origins = self._origins
        for above, below in pairwise(filled):
            if (writer := self._writers.get(above)) and writer is self._writers.get(below):
                for line in range(above + 1, below):
                    if not origins or origins[line] in (origins[above], origins[below]):
                        self._writers[line] = writer
