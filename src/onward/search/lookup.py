"""Refs of any kind. Only the store that a ref points into is opened."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onward.base import refs
from onward.history.conversation import Conversation, read_session
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory.memories import Memories, MemoryDetail
from onward.memory.store import MemoryStore, short_memory_ref
from onward.snapshots.store import SnapshotStore

if TYPE_CHECKING:
    from onward.docs.documents import Document
    from onward.snapshots.capture import Snapshot

    Shown = Conversation | MemoryDetail | Snapshot | Document


def kind_of(home: Home, typed: str) -> str:
    """What a ref names. Bare digits are a session's, unless only a memory has them."""
    ref = refs.tidy(typed).lower()
    is_bare = ref.isalnum() and not Sessions.of(home).matching(ref)
    if is_bare and any(store.matching(f"m-{ref}") for store in MemoryStore.all_of(home)):
        return "memory"
    return refs.kind_of(ref)


def short_ref(home: Home, ref: str, others: Iterable[str] = ()) -> str:
    match refs.kind_of(ref):
        case "memory":
            return short_memory_ref(MemoryStore.all_of(home), ref)
        case "doc" | "lesson":
            return ref
        case "snapshot":
            return refs.shortened(ref, SnapshotStore.of(home).neighbours(ref))
    return Sessions.of(home).short(ref, others)


def show(caller: Caller, ref: str, tools: bool, limit: int, cursor: str | None) -> "Shown":
    try:
        return _shown(caller, ref, tools, limit, cursor)
    except refs.UnknownRefError:
        with caller.home.reach.hidden_too():
            found = _shown(caller, ref, tools, limit, cursor)
    caller.warn("This is hidden. See `onward hidden`.")
    return found


def _shown(caller: Caller, ref: str, tools: bool, limit: int, cursor: str | None) -> "Shown":
    match kind_of(caller.home, ref):
        case "memory":
            return Memories(caller).detail(ref)
        case "doc":
            from onward.docs.documents import Documents

            return Documents.of(caller).open(ref)
        case "snapshot":
            from onward.snapshots import capture

            state = SnapshotStore.of(caller.home).resolve(ref)
            return capture.shown(caller.home, Memories(caller), state)
    catch_up(caller)
    return read_session(Sessions.of(caller.home), ref, tools, limit, cursor)
