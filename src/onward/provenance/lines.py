"""From a file's lines to the messages that wrote them."""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from onward.base import paths, times
from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.base.text import clean, counted, one_line
from onward.git import blame, patches
from onward.git.blame import Origin
from onward.provenance import hunks
from onward.provenance.authors import Search
from onward.provenance.authorship import Authorship, Change
from onward.provenance.explanation import Explanation, FileSession, credited
from onward.provenance.file_history import logged_changes
from onward.provenance.replay import Commit

_LARGEST = 2_000_000
_SPANS_NAMED = 6
_NAMES_TRIED = 50
_SHALLOW = (
    "This clone is shallow, so git cannot tell how old a line is. "
    "`git fetch --unshallow` fetches the rest."
)


class LineRun(Struct):
    """Neighbouring lines that have one writer and one commit."""

    first: int
    last: int
    lines: list[str]
    """Their text, with secrets masked."""
    writer: FileSession | None
    """None where no session is known to have written them."""
    commit: Commit | None
    """None where they are not committed."""


class FileLines(Struct):
    path: str
    runs: list[LineRun]
    """Every line of the file, in order."""
    note: str | None
    """What limited the search."""


class _Line(NamedTuple):
    number: int
    text: str
    writer: Change | None
    origin: Origin | None

    @property
    def ref(self) -> str | None:
        return self.writer.by[1].ref if self.writer and self.writer.by else None

    @property
    def commit(self) -> Commit | None:
        if not (origin := self.origin) or not origin.commit:
            return None
        return Commit(origin.commit, times.iso(origin.authored), clean(origin.subject))


def attribute(search: Search, file: str, name: str) -> FileLines:
    lines = _traced(search, file, name, _read(file, name))
    groups = [
        list(its)
        for _, its in groupby(lines, key=lambda it: (it.ref, it.origin and it.origin.commit))
    ]
    writers = {its[0].ref: _describe(search, its) for its in _by_writer(lines)}
    masked = _masked([line.text for line in lines])
    runs = [
        LineRun(
            its[0].number,
            its[-1].number,
            masked[its[0].number - 1 : its[-1].number],
            writers.get(its[0].ref),
            its[0].commit,
        )
        for its in groups
    ]
    return FileLines(name, runs, _SHALLOW if patches.is_shallow(search.worktree) else None)


def explain_lines(
    search: Search, file: str, name: str, span: tuple[int, int], pager: Pager
) -> Explanation:
    """One item for each edit, and first the one that wrote most of the lines."""
    texts = _read(file, name)
    if span[0] > len(texts):
        message = f"{name} has {counted(len(texts), 'line')}, so there is no line {span[0]}."
        raise OnwardError("not_found", message)
    lines = _traced(search, file, name, texts)[span[0] - 1 : span[1]]
    page: Page[list[_Line]] = pager.page(_by_writer(lines), lambda its: its[0].number)
    items = [_describe(search, its) for its in page.items]
    unknown = [line for line in lines if not line.writer and (line.text.strip() or not items)]
    notes = [_nobody(unknown, name)] if unknown else []
    notes += [_SHALLOW] if patches.is_shallow(search.worktree) else []
    is_one_commit = len({line.origin and line.origin.commit for line in lines}) == 1
    commit = lines[0].commit if is_one_commit else None
    if commit:
        items = [replace(item, commits=[]) for item in items]
    return Explanation(items, page.next_cursor, name, [], commit, " ".join(notes) or None)


def _read(file: str, name: str) -> list[str]:
    if os.path.isdir(file):
        raise OnwardError("not_a_file", f"{name} is a folder, so it has no lines.")
    if not os.path.isfile(file):
        message = f"There is no file {name} here. Without a line, `explain` lists its sessions."
        raise OnwardError("not_found", message)
    with open(file, "rb") as opened:
        data = opened.read(_LARGEST + 1)
    is_utf16 = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    if "\0" in text:
        raise OnwardError("binary_file", f"{name} is a binary file, so it has no lines.")
    if len(data) > _LARGEST:
        raise OnwardError("too_large", f"{name} is over 2 MB, too large to trace line by line.")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n") if text]


def _masked(texts: list[str]) -> list[str]:
    """As they would be in a log. A secret of several lines leaves the rest of them empty."""
    masked = clean("\n".join(texts)).split("\n")
    if len(masked) == len(texts):
        return masked
    lines = []
    for _, start, end, first, last in SequenceMatcher(None, texts, masked).get_opcodes():
        lines += (masked[first:last] + [""] * (end - start))[: end - start]
    return lines


def _traced(search: Search, file: str, name: str, texts: list[str]) -> list[_Line]:
    root = search.worktree
    in_git = paths.relative(os.path.realpath(file), os.path.realpath(root))
    origins = blame.blame(root, in_git)
    revisions = blame.revisions(root, in_git) if origins else []
    if origins and len(origins) != len(texts):
        origins = None
    names = [name, in_git, *filter(None, (each.earlier_name for each in revisions))]
    if not revisions:
        names += blame.deleted_files(root)[:_NAMES_TRIED]

    def spellings(*names: str) -> set[str]:
        return {paths.normal(each, root) for each in names for root in search.roots}

    changes = list(logged_changes(search.sessions, search.scope, {file, *spellings(*names)}))
    for other in sorted({origin.path for origin in origins or ()} - set(names))[:_NAMES_TRIED]:
        changes += logged_changes(search.sessions, search.scope, spellings(other), other)
    writers: Iterable[Change | None] = [None] * len(texts)
    if changes:
        start = min(change.at for change in changes)
        # A commit's time is rounded down, and it comes after the edits that it holds.
        commits = [Change(it.authored + times.SECOND, hunks.in_diff(it.diff)) for it in revisions]
        diffs = hunks.in_diff(blame.uncommitted_diff(root, in_git))
        diffs += [hunk for commit in commits if commit.at < start for hunk in commit.hunks]
        changes += [commit for commit in commits if commit.at >= start]
        essences = [hunks.essence(text) for text in _masked(texts)]
        writers = Authorship(essences, origins).of(changes, diffs)
    return [
        _Line(at + 1, text, writer, origins[at] if origins else None)
        for at, (text, writer) in enumerate(zip(texts, writers, strict=True))
    ]


def _by_writer(lines: list[_Line]) -> list[list[_Line]]:
    found: dict[str, list[_Line]] = {}
    for line in lines:
        if line.ref:
            found.setdefault(line.ref, []).append(line)
    return sorted(found.values(), key=len, reverse=True)


def _describe(search: Search, lines: list[_Line]) -> FileSession:
    assert lines[0].writer and lines[0].writer.by
    stored, message = lines[0].writer.by
    session = (search.sessions.get(stored.session.parent) or stored).session
    commits = {commit.hash: commit for line in lines if (commit := line.commit)}
    is_pending = all(line.origin and not line.origin.commit for line in lines)
    what = "command" if message.kind == "command" else "edit"
    return replace(
        credited(search.sessions, stored, message.number),
        session=session.ref,
        title=session.title,
        commits=list(commits.values()),
        matched="text",
        how=f"this {what} wrote the text of {_named(lines)}" + ", not committed yet" * is_pending,
    )


def _nobody(lines: list[_Line], name: str) -> str:
    return f"No session is known to have written {_named(lines)} of {one_line(name, 200)}."


def _named(lines: list[_Line]) -> str:
    runs = groupby(enumerate(lines), key=lambda pair: pair[1].number - pair[0])
    numbers = ([line.number for _, line in its] for _, its in runs)
    spans = [f"{its[0]}-{its[-1]}" if len(its) > 1 else f"{its[0]}" for its in numbers]
    more = " and more" if len(spans) > _SPANS_NAMED else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(spans[:_SPANS_NAMED])}{more}"
