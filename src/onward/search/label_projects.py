"""Which project a label belongs to, for export and sync."""

from collections.abc import Iterator

from msgspec import Struct

from onward.base import refs
from onward.base.hashes import project_mark
from onward.history import records
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory.memories import Memories
from onward.memory.store import MemoryStore
from onward.search.labels import FeedbackStore, Label


class FiledLabel(Struct):
    project: str | None
    """None for a global memory's."""
    label: Label


def subject(ref: str) -> str:
    """The memory, doc or session that a label goes with when that is forgotten."""
    return refs.split_message(ref)[0] if refs.kind_of(ref) == "session" else ref


def filed(caller: Caller) -> list[FiledLabel]:
    """Without those whose subject is gone, or could be in either of two projects."""
    found = []
    if labels := FeedbackStore.of(caller.home).all():
        with caller.home.reach.hidden_too():
            memories, canonical = Memories(caller), caller.home.projects.canonical
            for label in labels:
                projects = {
                    it and canonical(it) for it in _projects(caller.home, memories, label.ref)
                }
                found += [FiledLabel(projects.pop(), label)] if len(projects) == 1 else []
    return found


def _projects(home: Home, memories: Memories, ref: str) -> Iterator[str | None]:
    if refs.kind_of(ref) == "doc":
        from onward.docs.sets import all_sets

        name = ref.partition(":")[2].partition("/")[0]
        sets = all_sets(home.path)
        yield from (each.record.project for each in sets if name in (each.name, each.key))
    elif refs.kind_of(ref) == "lesson":
        names = home.project_names() | home.projects.every_name()
        yield from (name for name in names if ref.endswith(project_mark(name)))
    elif refs.kind_of(ref) == "memory":
        if memory := memories.get(ref) or memories.shared_in(None).get(ref):
            yield memory.project
    elif stored := Sessions.of(home).get(subject(ref)):
        yield stored.session.project or ""


def take(home: Home, labels: list[Label]) -> int:
    """The later of two answers to one query counts. Returns how many were news."""
    if not labels:
        return 0
    forgotten = {*records.tombstones(home.history), *MemoryStore.of(home).tombstones()}
    store = FeedbackStore.of(home)
    with store.db.writing():
        known, taken = {each.id: (each.at, each.outcome) for each in store.all()}, set()
        for label in sorted(labels, key=lambda each: (each.at, each.outcome)):
            is_later = (label.at, label.outcome) > known.get(label.id, ("", ""))
            if is_later and subject(label.ref) not in forgotten:
                store.put(label)
                taken.add(label.id)
    return len(taken)
