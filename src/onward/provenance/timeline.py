"""Sessions, snapshots and commits in one order."""

import os

from msgspec import Struct

from onward.base import times
from onward.base.text import clean, counted
from onward.git import commands as git
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.snapshots.store import SnapshotStore


class Event(Struct):
    kind: str
    """`session`, `snapshot` or `commit`."""
    ref: str
    """For a commit, its hash."""
    at: str
    title: str
    agent: str | None = None
    ended: str | None = None


def events(caller: Caller, sessions: Sessions, snapshots: SnapshotStore, most: int) -> list[Event]:
    scope, root = Filter(caller.projects_in_scope()), caller.place.worktree
    found = [
        Event("session", each.ref, each.updated_at, each.title, each.agent, each.ended)
        for each in (stored.session for stored in sessions.recent(scope, None, most))
        if each.updated_at
    ]
    for state in snapshots.newest(scope.projects, limit=most):
        changed = counted(len(state.files), "uncommitted file") if state.files else "clean"
        title = ", ".join(filter(None, [state.branch, changed]))
        found.append(Event("snapshot", state.ref, times.iso(state.at), title, state.agent))
    for commit in git.log(root, f"-{most}") if os.path.exists(f"{root}/.git") else ():
        found.append(Event("commit", commit.hash, times.iso(commit.at), clean(commit.subject)))
    return sorted(found, key=lambda each: (each.at, each.ref), reverse=True)
