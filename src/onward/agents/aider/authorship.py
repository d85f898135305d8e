"""Which lines of a history came with its repository, rather than from work in this checkout.

A session belongs to the first commit that added it. The reflog tells which commits were made here:
unlike an author's name, it is not copied by a clone and cannot be set by whoever wrote the rest.
"""

import errno
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from onward.agents.aider.archive import unpacked_until
from onward.git import commands as git
from onward.git.checkout import Checkout, find_checkout, read_text, real

_HEADING = "# aider chat started at "
_INPUT = "#### "
_MADE_HERE = r"commit(?: \((?:initial|amend)\))?:|(?:pull|rebase)[^:]* \(pick\):"
_STARTS_A_REFLOG = ("clone:", "commit (initial):", "initial pull")
# Nearly every history is untracked, and a search of all commits for it is slow in a large project.
_SECONDS_IF_TRACKED, _SECONDS_IF_UNTRACKED = 60, 1


class Brought(NamedTuple):
    """What came with the repository. Lines are without their spacing."""

    lines: set[str]
    insertions: list[list[str]]
    """Runs of lines that were put into a session that was already there."""

    def own_part(self, started: str, lines: list[str]) -> list[str]:
        """What was written here of the session with this start and these lines."""
        if not self.lines:
            return lines
        if not started or _HEADING + started in self.lines:
            inputs = (at for at, line in enumerate(lines) if self._is_own_input(line))
            lines = lines[next(inputs, len(lines)) :]
        written = {at: _squeezed(line) for at, line in enumerate(lines) if line.strip()}
        places, texts = list(written), list(written.values())
        inserted = {
            place
            for insertion in self.insertions
            for at, text in enumerate(texts)
            if text == insertion[0] and texts[at : at + len(insertion)] == insertion
            for place in places[at : at + len(insertion)]
        }
        return [line for at, line in enumerate(lines) if at not in inserted]

    def _is_own_input(self, line: str) -> bool:
        return line.startswith(_INPUT) and _squeezed(line) not in self.lines


class _Commit(NamedTuple):
    is_foreign: bool
    additions: list[list[str]]


def brought_with(path: str) -> Brought:
    brought = _brought_by_git(path)
    if (until := unpacked_until(path)) is not None:
        is_old = True
        for line in _lines(read_text(path, os.path.getsize(path))):
            if line.startswith(_HEADING):
                with suppress(ValueError, OverflowError, OSError):
                    is_old = datetime.fromisoformat(line.removeprefix(_HEADING)).timestamp() < until
            if is_old:
                brought.lines.add(line)
    return brought


def _brought_by_git(path: str) -> Brought:
    target = real(path)
    around = find_checkout(os.path.dirname(path))
    checkout = find_checkout(os.path.dirname(target))
    is_link_out = around and os.path.islink(path) and not target.startswith(f"{real(around.root)}/")
    if around and is_link_out and _is_tracked(around, path):
        return Brought(set(_lines(read_text(path))), [])
    if not checkout:
        return Brought(set(), [])
    is_tracked = _is_tracked(checkout, target)
    commits = _commits(target, _SECONDS_IF_TRACKED if is_tracked else _SECONDS_IF_UNTRACKED)
    if commits is None and is_tracked:
        raise OSError(errno.EAGAIN, "Git could not tell who wrote this tracked file", path)
    own: set[str] = set()
    brought = Brought(set(), [])
    for commit in commits or ():
        for added in commit.additions:
            headings = {line for line in added if line.startswith(_HEADING)}
            if not commit.is_foreign:
                own.update(set(added) - (headings & brought.lines))
                continue
            brought.lines.update(set(added) - (headings & own))
            insertion = list(takewhile(lambda line: not line.startswith(_HEADING), added))
            if not own.issuperset(insertion):
                brought.insertions.append(insertion)
    if is_tracked:
        # A filter, such as Git LFS, checks out other text than the commits show.
        folder, name = os.path.split(target)
        checked_out = git.ask(folder, "cat-file", "--filters", f"HEAD:./{name}") or ""
        brought.lines.update(set(_lines(checked_out)) - own)
    return brought


def _squeezed(line: str) -> str:
    return " ".join(line.removeprefix("\ufeff").split())


def _lines(text: str) -> list[str]:
    return list(filter(None, map(_squeezed, text.replace("\r", "\n").split("\n"))))


def _is_tracked(checkout: Checkout, path: str) -> bool:
    folder, name = os.path.split(path)
    listed = git.ask(folder, "ls-files", "--", name)
    return name in read_text(f"{checkout.git_dir}/index") if listed is None else bool(listed)


def _commits(path: str, seconds: float) -> list[_Commit] | None:
    """Those that changed the file, oldest first, on any branch or left behind by a rebase."""
    folder, name = os.path.split(path)
    patches = git.ask(
        folder,
        *("log", "--branches", "--remotes", "--tags", "--reflog", "--full-history", "--root"),
        *("--diff-merges=first-parent", "--patch", "--unified=0", "--inter-hunk-context=0"),
        *("--text", "--no-textconv", "--no-ext-diff", "--no-color", "--no-renames", "--no-follow"),
        *("--date-order", "--reverse", "--format=%ncommit %H %ct %ce", "--", name),
        timeout=seconds,
    )
    if not patches:
        return None if patches is None else []
    reflog = _Reflog(folder)
    commits = []
    for entry in patches.split("\ncommit ")[1:]:
        commit, at, email = entry.partition("\n")[0].split(" ", 2)
        if commit not in reflog.stashed:
            is_foreign = not reflog.made_here(commit, int(at or 0), email)
            commits.append(_Commit(is_foreign, list(_additions(entry))))
    return commits


def _additions(patch: str) -> Iterator[list[str]]:
    """The lines that each hunk adds, less those that were only moved or respaced."""

    def marked(hunk: list[str], sign: str) -> list[str]:
        return _lines("\n".join(line[1:] for line in hunk if line.startswith(sign)))

    hunks = [hunk.split("\n")[1:] for hunk in patch.split("\n@@ ")[1:]]
    removed = Counter(line for hunk in hunks for line in marked(hunk, "-"))
    for hunk in hunks:
        added = []
        for line in marked(hunk, "+"):
            removed[line] -= 1
            added += [line] if removed[line] < 0 else []
        yield added


class _Reflog:
    def __init__(self, folder: str) -> None:
        self.stashed: set[str] = set()
        self._made: set[str] = set()
        is_whole, moments = False, []
        listing = ("log", "--walk-reflogs", "--all", "--date=unix", "--format=%gD%x00%gs%x00%H %P")
        entries = git.ask(folder, *listing, timeout=_SECONDS_IF_TRACKED) or ""
        for entry in filter(None, entries.split("\n")):
            selector, action, commits = entry.split("\0")
            ref, _, moment = selector.removesuffix("}").rpartition("@{")
            commit, *parents = commits.split()
            if ref == "refs/stash":
                self.stashed.update([commit, *parents[1:]])
            elif re.match(_MADE_HERE, action):
                self._made.add(commit)
            is_whole = is_whole or action.startswith(_STARTS_A_REFLOG)
            moments.append(int(moment))
        self._begins = 0 if is_whole else min(moments, default=float("inf"))
        self._email = (git.ask(folder, "config", "user.email") or "").strip().lower()

    def made_here(self, commit: str, at: int, email: str) -> bool:
        """Git trims the reflog after 90 days. Before its start, only the address can tell."""
        is_users = bool(self._email) and email.lower() == self._email
        return commit in self._made or (at < self._begins and is_users)
