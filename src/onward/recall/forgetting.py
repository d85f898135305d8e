"""Erasing memories and sessions from every file that holds something of them."""

import os
from contextlib import closing
from pathlib import Path

from onward.base.files import remove_folder
from onward.base.home import AUTOMATIC_BACKUPS, STAGING, default_home
from onward.history import forgetting
from onward.memory.revision import Revision
from onward.memory.vocabulary import STATUSES
from onward.stores import Stores

# A shorter text turns up in history by chance.
_TELLING_LENGTH = 12


def forget_memories(stores: Stores, refs: list[str]) -> None:
    stores.feedback.erase(refs)
    scrubbed = []
    # A local home began as a copy, so the default home may hold them too.
    for store in stores.memory_stores:
        if held := [ref for ref in refs if store.get(ref)]:
            for ref in held:
                store.forget(ref)
            scrubbed.append(store.db.scrub())
    note_erased(stores, *scrubbed, stores.erase_vectors([], refs))
    if stores.is_local:
        with closing(Stores(default_home(), stores.cwd)) as default:
            note_erased(default, default.erase_vectors([], refs))


def forget_sessions(stores: Stores, refs: list[str], block: bool = True) -> list[str]:
    """Returns the refs erased, with subagents and the handoffs that were built from them."""
    erased = forgetting.forget(stores.history, refs, block=block)
    if stores.feedback.erase(erased):
        note_erased(stores, stores.feedback.db.scrub())
    note_erased(stores, forgetting.scrub(stores.history), stores.erase_vectors(erased, []))
    if stores.is_local:
        with closing(Stores(default_home(), stores.cwd)) as default:
            if forgetting.forget(default.history, refs, block=block):
                note_erased(
                    default, forgetting.scrub(default.history), default.erase_vectors(erased, [])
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
    if is_telling and (held := forgetting.sessions_holding(stores.history, memory.content)):
        names = ", ".join(map(stores.sessions.short, held[:10]))
        stores.warnings.append(f"The same text was also said in {names}. Forget that too?")


def note_erased(stores: Stores, *scrubbed: bool) -> None:
    """Remove the home's older copies of itself, and say what could not be cleared."""
    news = [] if all(scrubbed) else ["The text leaves the write-ahead log when readers finish."]
    if os.path.isdir(folder := os.path.join(stores.home, AUTOMATIC_BACKUPS)):
        remove_folder(folder)
        news.append(f"{folder} may have held the text too, and was deleted.")
    for staged in Path(stores.home).glob(f"{STAGING}*"):
        remove_folder(staged)
    if aside := [name for name in os.listdir(stores.home) if name.endswith(".damaged")]:
        news.append(f"{aside[0]} in {stores.home} may still hold the text.")
    stores.warnings += [each for each in news if each not in stores.warnings]
