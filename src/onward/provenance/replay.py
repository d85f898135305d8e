"""What has happened between two points, each a snapshot or a time."""

import os

from msgspec import Struct, structs

from onward.base import refs, times
from onward.base.errors import OnwardError, UsageError
from onward.history.model import Filter, Session, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories, Memory, Selection
from onward.memory.revision import Revision
from onward.provenance import logged_commits
from onward.provenance.journal import Day, journal
from onward.provenance.logged_commits import Commit as Commit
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
    reverted: list[str] = []
    """Those of the files whose uncommitted changes were discarded."""
    uncommitted_known: bool = True
    """False if it ends at a past time, since only a snapshot knows what was uncommitted."""
    days: list[Day] = []
    """The work journal, oldest first. Only for a replay that starts at a time one has given."""

    def remark(self, path: str) -> str:
        states = {
            "deleted": self.deleted,
            "reverted": self.reverted,
            "uncommitted": self.uncommitted,
        }
        return ", ".join(state for state, paths in states.items() if path in paths)


def _own_snapshot(caller: Caller, snapshots: SnapshotStore, ref: str) -> State:
    state = snapshots.resolve(ref)
    if caller.home.projects.canonical(state.project) != caller.place.project:
        raise OnwardError(
            "other_project", f"{state.ref} is a snapshot of another project, {state.project}."
        )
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
    # What has been superseded since must not look as if it were in force.
    retired = {
        each.memory for each in current if each.status == "superseded" and each.type != "todo"
    }
    last = (revisions[-1] for revisions in then if revisions)
    return [structs.replace(it, status="superseded") if it.memory in retired else it for it in last]


def bounds(period: str) -> dict[str, str]:
    """A day or a week ends where it ends. A moment, such as `2h`, starts a period up to now."""
    length = times.from_person(period, end_of_day=True) - times.from_person(period)
    return {"since": period, "until": period} if abs(length) > times.HOUR else {"since": period}


def _journal(caller: Caller, sessions: Sessions, listed: list[Stored], period: Filter) -> list[Day]:
    projects = caller.home.projects
    if period.projects is None:
        names = {each.session.project for each in listed}
        worktrees = {name: projects.main_place(name).worktree for name in names if name}
    else:
        worktrees = {caller.place.project: caller.place.worktree}
    in_git = {
        name: logged_commits.in_git(folder, period.since or 0, period.until or times.now())
        for name, folder in worktrees.items()
        if folder and os.path.exists(f"{folder}/.git")
    }
    return journal(sessions, projects, listed, period, in_git)


def _diff(caller: Caller, changes: worktree.Changes) -> str:
    try:
        return worktree.diff(caller.place.worktree, changes)
    except OnwardError as error:
        caller.warn(f"The diff is left out. {error.message}")
        return ""


def _from_logs(found: Replay) -> None:
    """Where no repository can be asked, the journal's commits and files stand in."""
    entries = [entry for day in found.days for entry in day.entries]
    commits = [commit for entry in entries for commit in entry.commits]
    commits += [commit for day in found.days for commit in day.other_commits]
    found.commits = sorted(commits, key=lambda each: each.at, reverse=True)
    found.files = sorted({*found.files, *(path for entry in entries for path in entry.files)})


def replay(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    snapshots: SnapshotStore,
    since: times.When | None,
    snapshot: str | None,
    with_diff: bool,
    until: times.When | None = None,
    all_projects: bool = False,
) -> Replay:
    if since and snapshot:
        raise UsageError("Give a time or a snapshot, not both.")
    if all_projects and (snapshot or with_diff):
        raise UsageError(
            "A snapshot or a diff covers one project, so it cannot go with all projects."
        )
    place = caller.place
    start: State | int
    if snapshot:
        start = _own_snapshot(caller, snapshots, snapshot)
    elif since:
        start = _point(caller, snapshots, since)
    elif all_projects:
        start = times.now() - _WITHOUT_A_SNAPSHOT
    else:
        start = capture.latest(caller.home, snapshots, place) or times.now() - _WITHOUT_A_SNAPSHOT
    point = _point(caller, snapshots, until, is_end=True) if until else None
    if since and isinstance(start, int) and isinstance(point, int):
        point = times.between(since, until)[1]
    if since and isinstance(start, int) and isinstance(point, int):
        first, point = times.between(since, until)
        start = first or 0
    anchor, at = start if isinstance(start, State) else None, _moment(start)
    names = caller.projects_in_scope(all_projects)
    everything = memories.select(names, Selection(status="all"))
    end = None if point is None else _moment(point)
    if end is not None and end < at:
        raise UsageError("The replay would end before it starts.")
    if end is not None:
        everything = _as_of(memories, everything, end)
    if isinstance(point, int) and point >= times.now():
        point = None
    unreadable = None if all_projects else worktree.why_unreadable(place.worktree)
    if unreadable:
        caller.warn(f"Commits and files are taken from the logs alone. {unreadable}")
    if all_projects or unreadable:
        changes = worktree.Changes([], [], [])
    elif point is None:
        changes = worktree.changes_since(place.worktree, at, anchor)
    else:
        changes = worktree.changes_between(place.worktree, anchor or at, point)
    todos = [each for each in everything if each.type == "todo"]
    todo_changes = capture.todo_changes(memories, todos, at, anchor.open_todos if anchor else ())
    period = Filter(names, since=at, until=end)
    listed = [sessions.by_id(each) for each in sessions.listed(period)]
    is_journal = all_projects or bool(since and not anchor)
    found = Replay(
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
        deleted=list(changes.deleted),
        undone=list(map(Commit.shown, worktree.undone(place.worktree, anchor, changes))),
        todos=[capture.titled(memories, change) for change in todo_changes],
        memories=[
            memories.shown(each) for each in everything if each.at > at and each.type != "todo"
        ],
        sessions=[each.session for each in listed],
        diff=_diff(caller, changes) if with_diff else None,
        until=times.iso_or_none(end),
        reverted=list(changes.reverted),
        uncommitted_known=not isinstance(point, int),
        days=_journal(caller, sessions, listed, period) if is_journal else [],
    )
    if all_projects or unreadable or not os.path.exists(f"{place.worktree}/.git"):
        _from_logs(found)
    return found
