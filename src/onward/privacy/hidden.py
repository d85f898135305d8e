"""Hiding memories and sessions, which is as far as an agent can go towards forgetting them."""

from contextlib import suppress

from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.memory import hidden
from onward.memory.memories import Memories
from onward.memory.shared_files import Shared
from onward.stores import Stores


class Hidden(Struct):
    ref: str
    kind: str
    """`memory` or `session`."""
    title: str
    project: str | None
    hidden_at: str


def _named(stores: Stores, typed: str, at: int) -> Hidden:
    kind = stores.kind_of(typed)
    if kind == "memory":
        memory = Memories(stores).resolve(typed)[1]
        project = memory.project and stores.projects.canonical(memory.project)
        return Hidden(memory.memory, kind, memory.heading, project, times.iso(at))
    if kind != "session":
        raise UsageError("Only memories and sessions can be forgotten.")
    if stores.sessions.split(typed)[1] is not None:
        raise UsageError(f"{typed} is one message, and only a whole session can be forgotten.")
    session = stores.sessions.resolve(typed).session
    return Hidden(session.ref, kind, session.title, session.project, times.iso(at))


def hide(stores: Stores, typed: str) -> Hidden:
    item = _named(stores, typed, now := times.now())
    stores.reach.check_change(item.project)
    is_global = item.kind == "memory" and item.project is None
    is_shared = item.kind == "memory" and isinstance(Memories(stores).get(item.ref), Shared)
    key = hidden.key(item.ref, item.project if is_shared else None)
    hidden.add(stores.memory_stores[-1 if is_global else 0].db, key, now)
    stores.reach.refresh()
    return item


def unhide(stores: Stores, typed: str) -> Hidden:
    stores.reach.check_person()
    with stores.reach.hidden_too():
        ref = _named(stores, typed, 0).ref
    found = [(key, item) for key, item in _by_key(stores).items() if item.ref == ref]
    if not found:
        raise OnwardError("not_found", f"{ref} is not among those that `onward hidden` lists.")
    key, item = max(found, key=lambda each: each[1].project == stores.place.project)
    for store in stores.memory_stores:
        hidden.remove(store.db, key)
    stores.reach.refresh()
    return item


def _by_key(stores: Stores) -> dict[str, Hidden]:
    """The latest hidden first, without those that have been erased since."""
    found = {}
    with stores.reach.hidden_too():
        for key, at in sorted(stores.hidden_at().items(), key=lambda each: -each[1]):
            ref, project = hidden.parts(key)
            with suppress(OnwardError):
                if (item := _named(stores, ref, at)).ref == ref:
                    item.project = stores.projects.canonical(project) if project else item.project
                    found[key] = item
    return found


def listing(stores: Stores, all_projects: bool) -> list[Hidden]:
    here = (None, stores.place.project)
    return [each for each in _by_key(stores).values() if all_projects or each.project in here]
