"""Why a file is as it is: the sessions that changed or read it."""

import os
from itertools import groupby

from msgspec.structs import replace

from onward.base import paths, times
from onward.base.errors import OnwardError, UsageError
from onward.base.paging import Page, Pager
from onward.base.text import valid_unicode
from onward.git import commands as git
from onward.git.checkout import real
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.location import absolute
from onward.memory.memories import Memories
from onward.provenance import lines, targets
from onward.provenance.authors import Search
from onward.provenance.commits import explain_commit
from onward.provenance.explanation import Explanation, FileSession, credited
from onward.provenance.replay import Commit
from onward.snapshots import worktree

# People often commit an agent's work themselves, a while after it stopped.
_COMMITTED_LATER = 12 * times.HOUR
_COMMITS_SEARCHED = 500


def explain(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    typed: str,
    all_projects: bool,
    pager: Pager,
) -> Explanation:
    place = caller.place
    search = Search.of(caller, sessions, all_projects)
    scope, roots = search.scope, search.roots
    target = targets.parse(typed, caller.cwd, place.root)
    typed = target.path
    if target.lines:
        file, name = _on_disk(caller, search, typed)
        with sessions.db.reading():
            return lines.explain_lines(search, file, name, target.lines, pager)
    file, name = _located(caller, search, typed)
    # A path as Onward prints it is relative to the root, and must work from a subfolder too.
    names = (
        [name] if os.path.exists(file) or paths.is_absolute(typed) else [name, paths.normal(typed)]
    )
    with sessions.db.reading():
        for name in names:
            spellings = {file, *(paths.normal(name, root) for root in roots)}
            if touches := sessions.touching(sorted(spellings), scope):
                break
        else:
            name = names[0]
            # A file's name comes before a commit's.
            if target.may_be_commit and (found := explain_commit(search, typed, pager)):
                return found
        by_session = [list(its) for _, its in groupby(touches, key=lambda touch: touch[0])]
        by_session.sort(key=lambda its: all(action != "edit" for _, _, action in its))
        page: Page[list[tuple[int, int, str]]] = pager.page(by_session, lambda its: its[0][0])
        in_git = page.items and not paths.is_absolute(name) and os.path.isdir(place.worktree)
        commits = (
            git.log(place.worktree, f"-{_COMMITS_SEARCHED}", "--all", "--", name) if in_git else []
        )
        items = [_describe(sessions, its, commits) for its in page.items]
    anchored = [
        memories.shown(memory)
        for memory in memories.select(scope.projects)
        if any(
            f"{each}/".startswith(f"{wanted}/")
            for each in memory.files
            for wanted in (*names, file)
        )
    ]
    return Explanation(items, page.next_cursor, name, anchored)


def attribute_lines(caller: Caller, sessions: Sessions, typed: str) -> lines.FileLines:
    search = Search.of(caller, sessions, all_projects=False)
    file, name = _on_disk(caller, search, typed)
    if not search.worktree:
        raise OnwardError("not_found", "This project has no folder on this machine.")
    if paths.is_absolute(target := paths.relative(real(file), real(search.worktree))):
        raise UsageError(f"{name} is outside the project.")
    if os.path.isfile(file) and target not in worktree.files(search.worktree):
        raise UsageError(f"{name} is ignored or hidden, so it is not one of the project's files.")
    with sessions.db.reading():
        return lines.attribute(search, file, name)


def _located(caller: Caller, search: Search, typed: str) -> tuple[str, str]:
    """A file's full path, and its name within the project."""
    place = caller.place
    file = valid_unicode(paths.normal(absolute(typed, caller.cwd)))
    own_roots = [place.root, place.worktree, *sorted(search.roots, key=len, reverse=True)]
    name = paths.relative(file, *own_roots)
    return file, paths.relative(real(file), *own_roots) if name == file else name


def _on_disk(caller: Caller, search: Search, typed: str) -> tuple[str, str]:
    """From the working folder or else, as Onward prints paths, from the project's root."""
    found = [_located(caller, search, it) for it in (typed, paths.normal(typed, search.worktree))]
    return next((each for each in found if os.path.exists(each[0])), found[0])


def _describe(
    sessions: Sessions, touches: list[tuple[int, int, str]], commits: list[git.Commit]
) -> FileSession:
    stored = sessions.by_id(touches[0][0])
    edits = [number for _, number, action in touches if action == "edit"]
    return replace(
        credited(sessions, stored, edits[-1] if edits else touches[-1][1]),
        action="edited" if edits else "read",
        edits=len(edits),
        reads=len(touches) - len(edits),
        commits=_commits_of(stored, commits) if edits else [],
    )


def _commits_of(stored: Stored, commits: list[git.Commit]) -> list[Commit]:
    start = (times.from_log(stored.session.started_at) or 0) - times.SECOND
    end = (times.from_log(stored.session.updated_at) or 0) + times.SECOND
    during = [each for each in commits if start <= each.at <= end]
    soon_after = [each for each in commits if end < each.at <= end + _COMMITTED_LATER][-1:]
    return [Commit.shown(each) for each in during or soon_after]
