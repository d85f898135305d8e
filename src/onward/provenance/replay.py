"""What has happened between two points, each a snapshot or a time."""

import os

from msgspec import Struct

from onward.base import refs, times
from onward.base.errors import OnwardError, UsageError
from onward.base.text import clean
from onward.git import commands as git
from onward.history.model import Filter, Session
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories, Memory, Selection
from onward.memory.revision import Revision
from onward.snapshots import capture, worktree
from onward.snapshots.store import SnapshotStore, State, TodoChange

_WITHOUT_A_SNAPSHOT = times.DAY


class Anchor(Struct):
    ref: str | None
    """The snapshot, or None where the time alone was used."""
    at: str
    head: str | None
    branch: str | None
    commit_gone: bool


class Commit(Struct):
    hash: str
    at: str
    subject: str

    @classmethod
    def shown(cls, commit: git.Commit) -> "Commit":
        return cls(commit.hash, times.iso(commit.at), clean(commit.subject))


class Replay(Struct):
    anchor: Anchor
    commits: list[Commit]
    files: list[str]
    uncommitted: list[str]
    """Those of the files that are not committed."""
    deleted: list[str]
    undone: list[Commit]
    """Commits that the anchor had and HEAD has not, as after a reset or a change of branch."""
    todos: list[TodoChange]
    memories: list[Memory]
    sessions: list[Session]
    diff: str | None
    until: str | None = None

    def remark(self, path: str) -> str:
        states = {"deleted": self.deleted, "uncommitted": self.uncommitted}
        return ", ".join(state for state, paths in states.items() if path in paths)


def _own_snapshot(caller: Caller, snapshots: SnapshotStore, ref: str) -> State:
    state = snapshots.resolve(ref)
    if caller.home.projects.canonical(state.project) != caller.place.project:
        raise OnwardError("other_project", f"{state.ref} is a snapshot of {state.project}.")
    return state


def _point(
    caller: Caller, snapshots: SnapshotStore, given: times.When, is_end: bool = False
) -> State | int:
    if isinstance(given, str) and refs.kind_of(refs.tidy(given).lower()) == "snapshot":
        return _own_snapshot(caller, snapshots, given)
    return times.from_person(given, end_of_day=is_end)


def _moment(point: State | int) -> int:
    return point.at if isinstance(point, State) else point


def _as_of(memories: Memories, current: list[Revision], moment: int) -> list[Revision]:
    histories = (
        [each for store in memories.stores for each in store.revisions(memory.memory)]
        for memory in current
    )
    then = ([each for each in history if each.at <= moment] for history in histories)
    return [revisions[-1] for revisions in then if revisions]


def replay(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    snapshots: SnapshotStore,
    since: times.When | None,
    snapshot: str | None,
    with_diff: bool,
    until: times.When | None = None,
) -> Replay:
    if since and snapshot:
        raise UsageError("Give a time or a snapshot, not both.")
    place = caller.place
    start: State | int
    if snapshot:
        start = _own_snapshot(caller, snapshots, snapshot)
    elif since:
        start = _point(caller, snapshots, since)
    else:
        start = capture.latest(caller.home, snapshots, place) or times.now() - _WITHOUT_A_SNAPSHOT
    anchor, at = start if isinstance(start, State) else None, _moment(start)
    names = tuple(caller.home.projects.names(place.project))
    everything = memories.select(names, Selection(status="all"))
    end = None
    if until:
        if (end := _moment(point := _point(caller, snapshots, until, is_end=True))) < at:
            raise UsageError("The replay would end before it starts.")
        changes = worktree.changes_between(place.worktree, anchor or at, point)
        everything = _as_of(memories, everything, end)
    else:
        changes = worktree.changes_since(place.worktree, at, anchor)
    todos = [each for each in everything if each.type == "todo"]
    todo_changes = capture.todo_changes(memories, todos, at, anchor.open_todos if anchor else ())
    listed = sessions.listed(Filter(names, since=at, until=end))
    gone = (path for path in changes.files if not os.path.lexists(f"{place.worktree}/{path}"))
    return Replay(
        anchor=Anchor(
            anchor.ref if anchor else None,
            times.iso(at),
            anchor.head if anchor else changes.base,
            anchor.branch if anchor else None,
            changes.anchor_lost,
        ),
        commits=list(map(Commit.shown, changes.commits)),
        files=changes.files,
        uncommitted=changes.uncommitted,
        deleted=[] if until else list(gone),
        undone=[] if until else list(map(Commit.shown, worktree.undone(place.worktree, anchor))),
        todos=[capture.titled(memories, change) for change in todo_changes],
        memories=[
            memories.shown(each) for each in everything if each.at > at and each.type != "todo"
        ],
        sessions=[sessions.by_id(each).session for each in listed],
        diff=worktree.diff(place.worktree, changes) if with_diff else None,
        until=times.iso_or_none(end),
    )
