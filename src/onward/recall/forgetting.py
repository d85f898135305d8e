"""Erasing memories and sessions from every database that holds something of them."""

from contextlib import closing

from onward.base.home import default_home
from onward.history import forgetting
from onward.stores import Stores


def forget_memories(stores: Stores, refs: list[str]) -> None:
    # A local home began as a copy, so the default home may hold them too.
    for store in stores.memory_stores:
        if held := [ref for ref in refs if store.get(ref)]:
            for ref in held:
                store.forget(ref)
            _note_scrubbed(stores, store.db.scrub())
    _note_scrubbed(stores, stores.erase_vectors([], refs))


def forget_sessions(stores: Stores, refs: list[str], block: bool = True) -> list[str]:
    """Returns the refs erased, subagents included."""
    erased = forgetting.forget(stores.history, refs, block=block)
    _note_scrubbed(stores, forgetting.scrub(stores.history))
    _note_scrubbed(stores, stores.erase_vectors(erased, []))
    if stores.is_local:
        with closing(Stores(default_home(), stores.cwd)) as default:
            if forgetting.forget(default.history, refs, block=block):
                _note_scrubbed(stores, forgetting.scrub(default.history))
                _note_scrubbed(stores, default.erase_vectors(erased, []))
    return erased


def _note_scrubbed(stores: Stores, completely: bool) -> None:
    if not completely:
        stores.warnings.append("The text leaves the write-ahead log when other readers finish.")
