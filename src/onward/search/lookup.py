"""Refs of any kind. Only the store that a ref points into is opened."""

from onward.base import refs
from onward.history.sessions import Sessions
from onward.home.folder import Home
from onward.memory.store import MemoryStore, short_memory_ref
from onward.snapshots.store import SnapshotStore


def kind_of(home: Home, typed: str) -> str:
    """What a ref names. Bare digits are a session's, unless only a memory has them."""
    ref = refs.tidy(typed).lower()
    is_bare = ref.isalnum() and not Sessions.of(home).matching(ref)
    if is_bare and any(store.matching(f"m-{ref}") for store in MemoryStore.all_of(home)):
        return "memory"
    return refs.kind_of(ref)


def short_ref(home: Home, ref: str) -> str:
    match refs.kind_of(ref):
        case "memory":
            return short_memory_ref(MemoryStore.all_of(home), ref)
        case "doc":
            return ref
        case "snapshot":
            return refs.shortened(ref, SnapshotStore.of(home).neighbours(ref))
    return Sessions.of(home).short(ref)
