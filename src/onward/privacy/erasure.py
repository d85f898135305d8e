"""Erasing memories and sessions from every file that holds something of them."""

from contextlib import closing

from onward.history import erasure
from onward.home.location import default_home
from onward.memory.revision import Revision
from onward.memory.vocabulary import STATUSES
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.stores import Stores

# A shorter text turns up in history by chance.
_TELLING_LENGTH = 12


def forget_memories(stores: Stores, refs: list[str]) -> None:
    stores.feedback.erase(refs)
    store = stores.memory_stores[0]
    held = [ref for ref in refs if store.get(ref)]
    for ref in held:
        store.forget(ref)
    note_erased(stores, not held or store.db.scrub(), stores.erase_vectors([], refs))
    in_kept_copies(stores, lambda kept: forget_memories(kept, refs))
    if stores.is_local:
        # A local home began as a copy, so the default home may hold them too.
        with closing(Stores(default_home(), stores.cwd)) as default:
            forget_memories(default, refs)
            stores.warn(*default.warnings)


def forget_sessions(stores: Stores, refs: list[str], block: bool = True) -> list[str]:
    """Returns the refs erased, with subagents and the handoffs that were built from them."""
    erased = erasure.forget(stores.history, refs, block=block)
    if stores.feedback.erase(erased):
        note_erased(stores, stores.feedback.db.scrub())
    note_erased(stores, erasure.scrub(stores.history), stores.erase_vectors(erased, []))
    in_kept_copies(stores, lambda kept: forget_sessions(kept, refs, block))
    if stores.is_local:
        with closing(Stores(default_home(), stores.cwd)) as default:
            in_kept_copies(default, lambda kept: forget_sessions(kept, refs, block))
            if erasure.forget(default.history, refs, block=block):
                note_erased(
                    default, erasure.scrub(default.history), default.erase_vectors(erased, [])
                )
                stores.warnings += default.warnings
    drawn = [
        each
        for each in stores.memory_stores[0].current(None, STATUSES)
        if (each.source or "").partition("/")[0] in erased
    ]
    copies = [each.memory for each in drawn if each.type == "handoff" and each.source in erased]
    if copies:
        forget_memories(stores, copies)
    if kept := [each.memory for each in drawn if each.memory not in copies]:
        stores.warnings.append(f"Memories that were saved from it stay: {', '.join(kept[:10])}.")
    return erased + copies


def warn_of_copies(stores: Stores, memory: Revision) -> None:
    is_telling = len(memory.content) >= _TELLING_LENGTH
    if is_telling and (held := erasure.sessions_holding(stores.history, memory.content)):
        names = ", ".join(map(stores.sessions.short, held[:10]))
        stores.warnings.append(f"The same text was also said in {names}. Forget that too?")
