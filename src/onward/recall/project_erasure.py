"""Erasing all that a home holds of one project. It leaves no tombstones."""

import os
from contextlib import closing

from msgspec import Struct

from onward.base import erasures, times
from onward.base.files import remove_folder
from onward.base.locks import locked
from onward.docs.sets import DocSet, all_sets
from onward.memory.vocabulary import STATUSES
from onward.recall.copies import in_kept_copies, note_erased
from onward.recall.forgetting import forget_memories, forget_sessions
from onward.stores import Stores


class Holdings(Struct):
    """Refs, and the keys of sets of docs."""

    sessions: list[str] = []
    memories: list[str] = []
    snapshots: list[str] = []
    docs: list[str] = []

    def every(self) -> set[str]:
        return {*self.sessions, *self.memories, *self.snapshots, *self.docs}

    def without(self, refs: set[str]) -> "Holdings":
        kinds = self.sessions, self.memories, self.snapshots, self.docs
        return Holdings(*([ref for ref in kind if ref not in refs] for kind in kinds))


def holdings(stores: Stores, names: list[str]) -> Holdings:
    """Of the project that has these names, in this home or another."""
    names = sorted({each for name in names for each in stores.projects.names(name)})
    memories = stores.memory_stores[0].current(names, STATUSES)
    return Holdings(
        stores.sessions.refs_in(names),
        [each.memory for each in memories if each.project],
        [ref for project, ref in stores.snapshots.refs_by_project() if project in names],
        [each.key for each in all_sets(stores.home) if each.record.project in names],
    )


def erase(stores: Stores, held: Holdings) -> None:
    if held.memories:
        forget_memories(stores, held.memories, block=False)
    forget_sessions(stores, held.sessions, block=False)
    if held.snapshots:
        stores.snapshots.erase(held.snapshots)
        note_erased(stores, stores.snapshots.db.scrub())
    for docs in all_sets(stores.home):
        if docs.key in held.docs:
            _erase_docs(stores, docs)


def _erase_docs(stores: Stores, docs: DocSet) -> None:
    for checkout in docs.checkouts():
        if not checkout.path.startswith(docs.folder + os.sep):
            stores.warn(f"The docs in {checkout.path} are outside the home, and were left there.")
    with locked(stores.home, f"docs-{docs.key}", 600):
        remove_folder(docs.folder)


def erase_project(stores: Stores, names: list[str]) -> None:
    with erasures.changing(stores.home) as record:
        record.projects |= dict.fromkeys(names, times.now())
        record.unsent.update(names)
    erase(stores, holdings(stores, names))
    in_kept_copies(stores, lambda kept: erase(kept, holdings(kept, names)))
    if stores.is_local:
        with closing(Stores(stores.shared_home, stores.cwd)) as default:
            erase_project(default, names)
            stores.warn(*default.warnings)
