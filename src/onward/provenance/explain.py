"""Why a file is as it is: the sessions that changed or read it."""

import os
from itertools import groupby

from msgspec import Struct

from onward.base import paths, times
from onward.base.paging import Page, Pager
from onward.base.text import valid_unicode
from onward.git import commands as git
from onward.git.checkout import real
from onward.history.model import Filter, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.location import absolute
from onward.memory.memories import Memories, Memory
from onward.provenance.replay import Commit
from onward.words.gist import gist

# People often commit an agent's work themselves, a while after it stopped.
_COMMITTED_LATER = 12 * times.HOUR
_COMMITS_SEARCHED = 500


class FileSession(Struct):
    ref: str
    """The session's last edit of the file, or else its last read."""
    session: str
    agent: str
    title: str
    at: str | None
    action: str
    edits: int
    reads: int
    prompt: str | None
    """What the user had asked."""
    reason: str | None
    """What the agent said about it."""
    branch: str | None
    start_commit: str | None
    end_commit: str | None
    commits: list[Commit]
    """Commits of this file made during the session, or else the first one soon after."""


class Explanation(Struct):
    items: list[FileSession]
    next_cursor: str | None
    path: str
    memories: list[Memory]
    """Those anchored to the file."""


def explain(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    typed: str,
    all_projects: bool,
    pager: Pager,
) -> Explanation:
    place = caller.place
    scope = Filter(caller.projects_in_scope(all_projects))
    roots = {
        each.root for each in caller.home.projects.places(None if all_projects else place.project)
    }
    file = valid_unicode(paths.normal(absolute(typed, caller.cwd)))
    own_roots = [place.root, place.worktree, *sorted(roots, key=len, reverse=True)]
    name = paths.relative(file, *own_roots)
    name = paths.relative(real(file), *own_roots) if name == file else name
    # A path as Onward prints it is relative to the root, and must work from a subfolder too.
    names = (
        [name] if os.path.exists(file) or paths.is_absolute(typed) else [name, paths.normal(typed)]
    )
    with sessions.db.reading():
        roots |= sessions.roots_elsewhere(scope)
        for name in names:
            spellings = {file, *(paths.normal(name, root) for root in roots)}
            if touches := sessions.touching(sorted(spellings), scope):
                break
        else:
            name = names[0]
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


def _describe(
    sessions: Sessions, touches: list[tuple[int, int, str]], commits: list[git.Commit]
) -> FileSession:
    stored = sessions.by_id(touches[0][0])
    session = stored.session
    edits = [number for _, number, action in touches if action == "edit"]
    touch = sessions.messages(stored, [edits[-1] if edits else touches[-1][1]])[0]
    prompt = sessions.last(stored, "prompt", "task", before=touch.number)
    first, last = sessions.exchange(stored, touch.number)
    reason = sessions.last(stored, "reply", before=touch.number)
    if reason is None or reason.number < first or len(reason.text) < 60:
        reason = sessions.last(stored, "reply", before=last)
    return FileSession(
        ref=touch.ref,
        session=session.ref,
        agent=session.agent,
        title=session.title,
        at=touch.at or session.updated_at,
        action="edited" if edits else "read",
        edits=len(edits),
        reads=len(touches) - len(edits),
        prompt=gist(prompt.text, 300) if prompt else None,
        reason=gist(reason.text, 300, is_reply=True) if reason and reason.number > first else None,
        branch=session.branch,
        start_commit=session.start_commit,
        end_commit=session.end_commit,
        commits=_commits_of(stored, commits) if edits else [],
    )


def _commits_of(stored: Stored, commits: list[git.Commit]) -> list[Commit]:
    start = (times.from_log(stored.session.started_at) or 0) - times.SECOND
    end = (times.from_log(stored.session.updated_at) or 0) + times.SECOND
    during = [each for each in commits if start <= each.at <= end]
    soon_after = [each for each in commits if end < each.at <= end + _COMMITTED_LATER][-1:]
    return [Commit.shown(each) for each in during or soon_after]
