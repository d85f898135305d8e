"""Which sessions a commit came from: those that wrote its changes, and the one that made it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from onward.base import paths, times
from onward.git import patches
from onward.git.patches import Patch
from onward.history import commits
from onward.history.commits import Made
from onward.history.model import Filter, Message, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller

# Between a command and its commit lie a prompt for permission, and git's hooks.
_SAME_RUN = 10 * times.MINUTE
_SAME_MOMENT = 30 * times.SECOND
_COMMITTED_LATER = 12 * times.HOUR
_FILES_DATED = 50
_TELLING_LINE = 12
_TELLING_SUBJECT = 4
_ENOUGH_TEXT = 24
_MOST_PARTS = 20
CUT_SHORT = ("...", "…")


class Search(NamedTuple):
    sessions: Sessions
    scope: Filter
    roots: set[str]
    """Wherever the project has been checked out."""
    worktree: str

    @classmethod
    def of(cls, caller: Caller, sessions: Sessions, all_projects: bool) -> "Search":
        place, scope = caller.place, Filter(caller.projects_in_scope(all_projects))
        places = caller.home.projects.places(None if all_projects else place.project)
        roots = {each.root for each in places} | sessions.roots_elsewhere(scope)
        # An import does not say where its project was, so its outermost folders stand in.
        for folder in sorted(commits.folders(sessions, scope), key=len):
            if not roots.intersection(paths.upwards(folder)):
                roots.add(folder)
        return cls(sessions, scope, roots, place.worktree)


class Edit(NamedTuple):
    stored: Stored
    message: Message
    file: str
    lines: frozenset[str]
    """Those of the commit's changed lines that it changed."""

    @property
    def at(self) -> int:
        return times.from_log(self.message.at or self.stored.session.updated_at) or 0


@dataclass
class Author:
    """A session, with its subagents, and what ties it to a commit."""

    stored: Stored
    compared: frozenset[str]
    """The commit's lines that were looked for."""
    made: Made | None = None
    made_by: str | None = None
    """How `made` was recognised: `hash`, `subject` or `time`."""
    edits: list[Edit] = field(default_factory=list)

    @property
    def lines(self) -> set[str]:
        return {line for edit in self.edits for line in edit.lines}

    @property
    def files(self) -> set[str]:
        return {edit.file for edit in self.edits}

    @property
    def wrote(self) -> bool:
        lines = self.lines
        return sum(map(len, lines)) >= _ENOUGH_TEXT or (bool(lines) and lines == self.compared)

    @property
    def matched(self) -> str:
        return self.made_by or ("text" if self.wrote else "files")


def telling_lines(patch: Patch) -> frozenset[str]:
    """A closing brace is anybody's. What a commit removes counts if it adds nothing."""
    added, removed = (
        frozenset(line for line in lines if len(line) >= _TELLING_LINE)
        for lines in (patch.added, patch.removed)
    )
    return added or frozenset(it for it in patch.added if re.search(r"\w", it)) or removed


def authors_of(search: Search, patch: Patch) -> list[Author]:
    """The likeliest first. `patches.read` gives the patch of a commit."""
    authors: dict[str, Author] = {}
    compared = telling_lines(patch)

    def author(stored: Stored) -> Author:
        stored = search.sessions.get(stored.session.parent) or stored
        return authors.setdefault(stored.session.ref, Author(stored, compared))

    edits = list(_edits(search, patch))
    for made, how in _makers(search, patch, edits):
        if not (maker := author(made.stored)).made:
            maker.made, maker.made_by = made, how
    for edit in _gone_into(search, patch, edits, [it.made for it in authors.values() if it.made]):
        author(edit.stored).edits.append(edit)
    found = list(authors.values())
    if any(each.wrote for each in found):
        found = [each for each in found if each.wrote or each.made]
    elif any(each.made and each.edits for each in found):
        found = [each for each in found if each.made]
    return sorted(found, key=_likelihood, reverse=True)


def _likelihood(author: Author) -> tuple[int, bool, int, int]:
    latest = max((edit.at for edit in author.edits), default=0)
    return len(author.lines) * author.wrote, bool(author.made), len(author.files), latest


def _edits(search: Search, patch: Patch) -> Iterator[Edit]:
    """Every edit of the commit's files that succeeded before it was made."""
    sessions, wanted = search.sessions, telling_lines(patch)
    is_removal = not wanted & patch.added
    for file in patch.files:
        spellings = sorted({paths.normal(file, root) for root in search.roots})
        numbers: dict[int, list[int]] = {}
        for session, number, action in sessions.touching(spellings, search.scope):
            if action == "edit":
                numbers.setdefault(session, []).append(number)
        for session, its in numbers.items():
            stored = sessions.by_id(session)
            for message in sessions.messages(stored, its):
                added, removed = patches.changed_lines(message.text)
                changed = removed if is_removal else added | _replaced_in(patch, added, removed)
                if message.kind != "edit" and not is_removal:
                    # A command that writes a file holds its text without signs.
                    changed = frozenset(map(str.strip, message.text.split("\n")))
                edit = Edit(stored, message, file, wanted & changed)
                if not message.failed and edit.at <= _latest(patch) + times.SECOND:
                    yield edit


def _replaced_in(patch: Patch, added: frozenset[str], removed: frozenset[str]) -> set[str]:
    """The commit's lines that come of replacing a part of a line, as an edit may."""
    if max(len(added), len(removed)) > _MOST_PARTS:
        return set()
    return {
        line
        for old in removed
        for before in patch.removed
        if old and old in before
        for new in added
        if (line := before.replace(old, new)) in patch.added and line != before
    }


def _latest(patch: Patch) -> int:
    return max(patch.authored or 0, patch.committed or 0)


def _gone_into(search: Search, patch: Patch, edits: list[Edit], made: list[Made]) -> list[Edit]:
    """Without the edits that an earlier commit took, or that came after this one."""
    files = list(dict.fromkeys(edit.file for edit in edits))[:_FILES_DATED]
    before = {
        file: patches.last_changed(search.worktree, patch.parent, file) or 0
        for file in files
        if patch.parent
    }
    authored = patch.authored or 0
    end = max([authored, *(each.at or 0 for each in made)]) + times.SECOND

    def counts(edit: Edit) -> bool:
        since = before.get(edit.file, 0)
        # After a rebase, the commit before may be the younger one.
        is_new = edit.at > since or since >= authored
        if edit.lines:
            return is_new or len(edit.lines) > 1
        return is_new and authored - _COMMITTED_LATER <= edit.at <= end

    return [edit for edit in edits if counts(edit)]


def _plain(subject: str) -> str:
    """Code hosts add a pull request's number, and a squash lists its commits."""
    return " ".join(re.sub(r"^[*-] | \(#\d+\)$", "", subject.strip()).casefold().split())


def _is_subject(wanted: str, subject: str) -> bool:
    stem = wanted.rstrip(".… ")
    if wanted.endswith(CUT_SHORT) and len(stem.split()) >= _TELLING_SUBJECT:
        return subject.startswith(stem)
    return subject == wanted


def _makers(search: Search, patch: Patch, edits: list[Edit]) -> list[tuple[Made, str]]:
    known = commits.made(search.sessions, search.scope)
    subject, squashed = _plain(patch.subject), set(map(_plain, patch.message.split("\n")[1:]))
    editors = {edit.stored.id for edit in edits if edit.lines}
    earlier = patches.ancestry(search.worktree, patch.parent) if patch.parent else []
    moment = patch.authored or patch.committed or 0

    def distance(made: Made, at: int = moment) -> int:
        return abs((made.at or 0) - at)

    def is_another(made: Made) -> bool:
        """Whether an earlier commit is the one that it made."""
        return any(
            (made.hash and it.hash.startswith(made.hash))
            or (it.subject == made.subject and distance(made, it.at) <= distance(made))
            for it in earlier
        )

    def is_plausible(made: Made) -> bool:
        """Many commits are called "Fix tests", so a short subject needs more to go on."""
        if made.at and moment and made.at > _latest(patch) + _SAME_RUN:
            return False
        is_telling = len((made.subject or "").split()) >= _TELLING_SUBJECT
        return is_telling or distance(made) <= _SAME_RUN or made.stored.id in editors

    found = [(it, "hash") for it in known if it.hash and commits.is_same(it.hash, patch.hash)]
    named = [(it, _plain(it.subject)) for it in known if it.subject and is_plausible(it)]
    for wanted in (subject, *sorted(squashed - {subject})):
        same = [it for it, its in named if _is_subject(wanted, its) and not is_another(it)]
        if same and not (found and wanted == subject):
            found.append((min(same, key=distance), "subject"))
    if not found and patch.authored:
        touched = {edit.stored.id for edit in edits}
        near = [it for it in known if distance(it) <= _SAME_MOMENT and it.stored.id in touched]
        found = [(it, "time") for it in sorted(near, key=distance) if not is_another(it)][:1]
    return found
