"""Hiding memories and sessions, which is as far as an agent can go towards forgetting them."""

from contextlib import suppress

from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.history.sessions import Sessions
from onward.home import hidden
from onward.home.caller import Caller
from onward.memory.memories import Memories
from onward.memory.shared_files import Shared
from onward.memory.store import MemoryStore
from onward.search.lookup import kind_of


class Hidden(Struct):
    ref: str
    kind: str
    """`memory` or `session`."""
    title: str
    project: str | None
    hidden_at: str


def refuse_message(sessions: Sessions, typed: str) -> None:
    if sessions.split(typed)[1] is not None:
        raise UsageError(f"{typed} is one message, and only a whole session can be forgotten.")


def _named(caller: Caller, typed: str, at: int) -> Hidden:
    kind = kind_of(caller.home, typed)
    if kind == "memory":
        memory = Memories(caller).resolve(typed)[1]
        project = memory.project and caller.home.projects.canonical(memory.project)
        return Hidden(memory.memory, kind, memory.heading, project, times.iso(at))
    if kind != "session":
        raise UsageError("Only memories and sessions can be forgotten.")
    refuse_message(Sessions.of(caller.home), typed)
    session = Sessions.of(caller.home).resolve(typed).session
    return Hidden(session.ref, kind, session.title, session.project, times.iso(at))


def hide(caller: Caller, typed: str) -> Hidden:
    item = _named(caller, typed, now := times.now())
    caller.home.reach.check_change(item.project)
    is_global = item.kind == "memory" and item.project is None
    is_shared = item.kind == "memory" and isinstance(Memories(caller).get(item.ref), Shared)
    key = hidden.key(item.ref, item.project if is_shared else None)
    hidden.add(MemoryStore.all_of(caller.home)[-1 if is_global else 0].db, key, now)
    caller.home.reach.refresh()
    return item


def unhide(caller: Caller, typed: str) -> Hidden:
    caller.home.reach.check_person()
    with caller.home.reach.hidden_too():
        ref = _named(caller, typed, 0).ref
    found = [(key, item) for key, item in _by_key(caller).items() if item.ref == ref]
    if not found:
        raise OnwardError("not_found", f"{ref} is not among those that `onward hidden` lists.")
    key, item = max(found, key=lambda each: each[1].project == caller.place.project)
    for store in MemoryStore.all_of(caller.home):
        hidden.remove(store.db, key)
    caller.home.reach.refresh()
    return item


def _by_key(caller: Caller) -> dict[str, Hidden]:
    """The latest hidden first, without those that have been erased since."""
    found = {}
    with caller.home.reach.hidden_too():
        for key, at in sorted(caller.home.hidden_at().items(), key=lambda each: -each[1]):
            ref, project = hidden.parts(key)
            with suppress(OnwardError):
                if (item := _named(caller, ref, at)).ref == ref:
                    item.project = (
                        caller.home.projects.canonical(project) if project else item.project
                    )
                    found[key] = item
    return found


def listing(caller: Caller, all_projects: bool) -> list[Hidden]:
    here = (None, caller.place.project)
    return [each for each in _by_key(caller).values() if all_projects or each.project in here]
