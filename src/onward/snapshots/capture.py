"""Taking snapshots and showing them."""

import os

from msgspec import Struct, structs

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.base.text import clean
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.places import Place
from onward.memory import vocabulary
from onward.memory.edits import Saved, author
from onward.memory.memories import Memories, Selection
from onward.memory.revision import Revision, new_id
from onward.snapshots import worktree
from onward.snapshots.file_lists import Uncommitted
from onward.snapshots.store import SnapshotStore, State, TodoChange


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
    machine: str | None


class SavedSnapshot(Snapshot):
    created: bool
    """False if nothing had changed, and this is the snapshot before."""


class SavedHandoff(Saved):
    snapshot: str


def shown(home: Home, memories: Memories, state: State) -> Snapshot:
    return Snapshot(
        ref=state.ref,
        at=times.iso(state.at),
        project=home.projects.canonical(state.project),
        worktree=state.worktree,
        head=state.head,
        branch=state.branch,
        files=list(state.files),
        todos=[titled(memories, change) for change in state.todo_changes],
        agent=state.agent,
        session=state.session,
        transcript=state.transcript,
        trigger=state.trigger,
        machine=state.machine,
    )


def titled(memories: Memories, change: TodoChange) -> TodoChange:
    todo = memories.get(change.ref)
    return structs.replace(change, title=todo.heading) if todo else change


def latest(home: Home, snapshots: SnapshotStore, place: Place) -> State | None:
    """This worktree's last snapshot, under any path that it has had."""
    spellings = {
        each.root for each in home.projects.places(place.project) if each.worktree == place.worktree
    }
    names = home.projects.names(place.project)
    return next(iter(snapshots.newest(names, [place.worktree, *spellings], 1)), None)


def todo_changes(
    memories: Memories, todos: list[Revision], since: int, were_open: tuple[str, ...]
) -> list[TodoChange]:
    changes = []
    for todo in reversed(todos):
        if todo.at > since:
            revisions = [each for store in memories.stores for each in store.revisions(todo.memory)]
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
    caller: Caller,
    memories: Memories,
    snapshots: SnapshotStore,
    agent: str | None = None,
    session: str | None = None,
    transcript: str | None = None,
    trigger: str = "manual",
    as_of: int | None = None,
) -> SavedSnapshot:
    """`as_of` is when a hook asked for it. What has changed since is left for the next one."""
    place = caller.place
    require_folder(place)
    agent, session = author(caller.home, agent, session)
    try:
        look = worktree.look_at(place.worktree, as_of)
    except OnwardError as error:
        if trigger != "handoff":
            raise
        # The handoff is saved already. Later changes are found by their time.
        caller.warn(f"The snapshot holds only the todos. {error.message}")
        look = worktree.Look(last_change=times.now())
    names = caller.home.projects.names(place.project)
    with snapshots.db.writing():
        last = latest(caller.home, snapshots, place)
        todos = memories.select(names, Selection("todo", "all"))
        changes = todo_changes(
            memories, todos, last.at if last else 0, last.open_todos if last else ()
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
            snapshots.add(state)
    return SavedSnapshot(
        **structs.asdict(shown(caller.home, memories, state)), created=state is not last
    )


def listing(
    caller: Caller,
    memories: Memories,
    snapshots: SnapshotStore,
    all_projects: bool,
    limit: int,
    cursor: str | None,
) -> Page[Snapshot]:
    projects = caller.projects_in_scope(all_projects)
    pager = Pager(("snapshots", projects), limit, cursor, grows=True)
    page = pager.page(snapshots.newest(projects, limit=pager.needed), lambda each: each.ref)
    return Page([shown(caller.home, memories, each) for each in page.items], page.next_cursor)
