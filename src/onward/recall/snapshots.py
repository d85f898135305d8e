"""Taking snapshots, and saying what has happened since one."""

import os

from msgspec import Struct, structs

from onward.base import git, times
from onward.base.errors import OnwardError, UsageError
from onward.base.projects import Place
from onward.base.text import clean
from onward.history.sessions import Filter, Session
from onward.memory import vocabulary
from onward.memory.revision import Revision, new_id
from onward.recall.memories import Memories, Memory, Selection
from onward.recall.remembering import author
from onward.snapshots import worktree
from onward.snapshots.store import State, TodoChange, Uncommitted
from onward.stores import Stores

_WITHOUT_A_SNAPSHOT = times.DAY
_EVERY_STATUS = Selection(status="all")


class Snapshot(Struct):
    ref: str
    at: str
    project: str
    worktree: str
    head: str | None
    branch: str | None
    files: list[Uncommitted]
    todos: list[TodoChange]
    """What changed in the todos since the snapshot before."""
    agent: str | None
    session: str | None
    transcript: str | None
    trigger: str | None


class SavedSnapshot(Snapshot):
    created: bool
    """False if nothing had changed, and this is the snapshot before."""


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

    def remark(self, path: str) -> str:
        states = {"deleted": self.deleted, "uncommitted": self.uncommitted}
        return ", ".join(state for state, paths in states.items() if path in paths)


def shown(stores: Stores, state: State) -> Snapshot:
    return Snapshot(
        ref=state.ref,
        at=times.iso(state.at),
        project=stores.projects.canonical(state.project),
        worktree=state.worktree,
        head=state.head,
        branch=state.branch,
        files=list(state.files),
        todos=[_titled(stores, change) for change in state.todo_changes],
        agent=state.agent,
        session=state.session,
        transcript=state.transcript,
        trigger=state.trigger,
    )


def _titled(stores: Stores, change: TodoChange) -> TodoChange:
    todo = next(filter(None, (store.get(change.ref) for store in stores.memory_stores)), None)
    return structs.replace(change, title=todo.heading) if todo else change


def _latest(stores: Stores, place: Place) -> State | None:
    """This worktree's last snapshot, under any path that it has had."""
    spellings = {
        each.root
        for each in stores.projects.places(place.project)
        if each.worktree == place.worktree
    }
    names = stores.projects.names(place.project)
    return next(iter(stores.snapshots.newest(names, [place.worktree, *spellings], 1)), None)


def _todo_changes(
    stores: Stores, todos: list[Revision], since: int, were_open: tuple[str, ...]
) -> list[TodoChange]:
    changes = []
    for todo in reversed(todos):
        if todo.at > since:
            revisions = [
                each for store in stores.memory_stores for each in store.revisions(todo.memory)
            ]
            before = [each.status for each in revisions if each.at <= since]
            was = vocabulary.status_shown("todo", before[-1]) if before else None
            change = "added" if todo.created_at > since else "changed"
            changes.append(
                TodoChange(todo.memory, change, vocabulary.status_shown("todo", todo.status), was)
            )
    present = {todo.memory for todo in todos}
    return changes + [TodoChange(ref, "removed", None) for ref in were_open if ref not in present]


def require_folder(place: Place) -> None:
    if not os.path.isdir(place.worktree):
        raise OnwardError("not_found", f"{place.project} has no folder on this machine.")


def take_snapshot(
    stores: Stores,
    agent: str | None = None,
    session: str | None = None,
    transcript: str | None = None,
    trigger: str = "manual",
    as_of: int | None = None,
) -> SavedSnapshot:
    """`as_of` is when a hook asked for it. What has changed since is left for the next one."""
    place = stores.place
    require_folder(place)
    agent, session = author(stores, agent, session)
    look = worktree.look_at(place.worktree, as_of)
    memories, names = Memories(stores), stores.projects.names(place.project)
    with stores.snapshots.db.writing():
        last = _latest(stores, place)
        todos = memories.select(names, Selection("todo", "all"))
        changes = _todo_changes(
            stores, todos, last.at if last else 0, last.open_todos if last else ()
        )
        state = State(
            ref=f"s-{new_id()}",
            project=place.project,
            worktree=place.worktree,
            at=max(as_of, last.at + 1 if last else 0) if as_of else times.next_moment(),
            **look._asdict(),
            open_todos=tuple(todo.memory for todo in todos if todo.is_live),
            todo_changes=tuple(changes),
            agent=agent and clean(agent),
            session=session and clean(session),
            transcript=transcript and clean(transcript),
            trigger=clean(trigger),
        )
        unchanged = (
            last and not changes and look == (last.head, last.branch, last.files, last.last_change)
        )
        if last and unchanged and state.session in (None, last.session):
            state = last
        else:
            stores.snapshots.add(state)
    return SavedSnapshot(**structs.asdict(shown(stores, state)), created=state is not last)


def replay(
    stores: Stores, since: times.When | None, snapshot: str | None, with_diff: bool
) -> Replay:
    if since and snapshot:
        raise UsageError("Give a time or a snapshot, not both.")
    place = stores.place
    anchor = (
        stores.snapshots.resolve(snapshot)
        if snapshot
        else None
        if since
        else _latest(stores, place)
    )
    if anchor and stores.projects.canonical(anchor.project) != place.project:
        raise OnwardError("other_project", f"{anchor.ref} is a snapshot of {anchor.project}.")
    at = (
        anchor.at
        if anchor
        else times.from_person(since)
        if since
        else times.now() - _WITHOUT_A_SNAPSHOT
    )
    changes = worktree.changes_since(place.worktree, at, anchor)
    names = tuple(stores.projects.names(place.project))
    memories = Memories(stores)
    everything = memories.select(names, _EVERY_STATUS)
    todos = [each for each in everything if each.type == "todo"]
    todo_changes = _todo_changes(stores, todos, at, anchor.open_todos if anchor else ())
    sessions = stores.sessions.listed(Filter(names, since=at))
    head = anchor.head if anchor else changes.base
    return Replay(
        anchor=Anchor(
            anchor.ref if anchor else None,
            times.iso(at),
            head,
            anchor.branch if anchor else None,
            changes.anchor_lost,
        ),
        commits=list(map(Commit.shown, changes.commits)),
        files=changes.files,
        uncommitted=changes.uncommitted,
        deleted=[path for path in changes.files if not os.path.lexists(f"{place.worktree}/{path}")],
        undone=list(map(Commit.shown, worktree.undone(place.worktree, anchor))),
        todos=[_titled(stores, change) for change in todo_changes],
        memories=[
            memories.shown(each) for each in everything if each.at > at and each.type != "todo"
        ],
        sessions=[stores.sessions.by_id(each).session for each in sessions],
        diff=worktree.diff(place.worktree, changes) if with_diff else None,
    )
