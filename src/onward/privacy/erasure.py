"""Erasing memories and sessions from every file that holds something of them."""

from collections.abc import Callable
from contextlib import closing

from msgspec import Struct

from onward.history import erasure
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.location import default_home
from onward.memory import shared_edits
from onward.memory.memories import Memories
from onward.memory.revision import Revision
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.privacy.hidden import refuse_message
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.search.labels import FeedbackStore
from onward.search.lookup import kind_of
from onward.search.semantic.erasure import erase_vectors

# A shorter text turns up in history by chance.
_TELLING_LENGTH = 12


class Forgotten(Struct):
    forgotten: list[str]


def forget(caller: Caller, ref: str, discard_mirror: Callable[[str], None]) -> Forgotten:
    """`discard_mirror` drops sync's copy of the remote, which holds the text too."""
    home = caller.home
    home.reach.check_person()
    with home.reach.hidden_too():
        if kind_of(home, ref) == "memory":
            memories = Memories(caller)
            memory = memories.resolve(ref)[1]
            shared_edits.withdraw(caller, memories, memory)
            forget_memories(caller, erased := [memory.memory])
            warn_of_copies(caller, memory)
        else:
            sessions = Sessions.of(home)
            refuse_message(sessions, ref)
            catch_up(caller)
            erased = forget_sessions(caller, [sessions.resolve(ref).session.ref])
    discard_mirror(home.shared_path)
    return Forgotten(erased)


def forget_memories(caller: Caller, refs: list[str]) -> None:
    FeedbackStore.of(caller.home).erase(refs)
    store = MemoryStore.of(caller.home)
    held = [ref for ref in refs if store.get(ref)]
    for ref in held:
        store.forget(ref)
    note_erased(caller, not held or store.db.scrub(), erase_vectors(caller, [], refs))
    in_kept_copies(caller, lambda kept: forget_memories(kept, refs))
    if caller.home.is_local:
        # A local home began as a copy, so the default home may hold them too.
        with closing(caller.at(default_home(), caller.cwd)) as default:
            forget_memories(default, refs)
            caller.warn(*default.warnings)


def forget_sessions(caller: Caller, refs: list[str], block: bool = True) -> list[str]:
    """Returns the refs erased, with subagents and the handoffs that were built from them."""
    erased = erasure.forget(caller.home.history, refs, block=block)
    if FeedbackStore.of(caller.home).erase(erased):
        note_erased(caller, FeedbackStore.of(caller.home).db.scrub())
    note_erased(caller, erasure.scrub(caller.home.history), erase_vectors(caller, erased, []))
    in_kept_copies(caller, lambda kept: forget_sessions(kept, refs, block))
    if caller.home.is_local:
        with closing(caller.at(default_home(), caller.cwd)) as default:
            in_kept_copies(default, lambda kept: forget_sessions(kept, refs, block))
            if erasure.forget(default.home.history, refs, block=block):
                note_erased(
                    default, erasure.scrub(default.home.history), erase_vectors(default, erased, [])
                )
                caller.warnings += default.warnings
    drawn = [
        each
        for each in MemoryStore.of(caller.home).current(None, STATUSES)
        if (each.source or "").partition("/")[0] in erased
    ]
    copies = [each.memory for each in drawn if each.type == "handoff" and each.source in erased]
    if copies:
        forget_memories(caller, copies)
    if kept := [each.memory for each in drawn if each.memory not in copies]:
        caller.warn(f"Memories that were saved from it stay: {', '.join(kept[:10])}.")
    return erased + copies


def warn_of_copies(caller: Caller, memory: Revision) -> None:
    is_telling = len(memory.content) >= _TELLING_LENGTH
    if is_telling and (held := erasure.sessions_holding(caller.home.history, memory.content)):
        names = ", ".join(map(Sessions.of(caller.home).short, held[:10]))
        caller.warn(f"The same text was also said in {names}. Forget that too?")
