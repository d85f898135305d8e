"""Parting a set of docs between checkouts that have become two projects."""

import os
from collections.abc import Callable

from onward.base.hashes import stable_id
from onward.docs import views
from onward.docs.clone import Clone, in_step
from onward.docs.sets import DocSet, all_sets
from onward.git.checkout import DOCS_MARKER, read_text

# In a branch's reflog: a save, a commit by hand, and its start. Others' saves arrive otherwise.
_WRITTEN_HERE = ("reset: moving to ", "commit", "branch: Created")


def _clones(docs: DocSet) -> dict[str, Clone]:
    """By worktree."""
    found = (Clone(docs, each.path) for each in docs.checkouts())
    return {read_text(f"{each.git_dir}/{DOCS_MARKER}"): each for each in found if each.exists}


def _written(clone: Clone) -> set[str]:
    """The branches that were written in it."""
    written = {clone.branch} if clone.branch and views.changes(clone) else set()
    for name in clone.refs():
        actions = clone.run("reflog", "show", "--format=%gs", f"refs/heads/{name}", "--")
        if any(
            each.startswith(_WRITTEN_HERE) and each != "reset: moving to HEAD"
            for each in actions.split("\n")
        ):
            written.add(name)
    return written


def writers(docs: DocSet) -> set[str]:
    """The worktrees that it was written in."""
    return {worktree for worktree, clone in _clones(docs).items() if _written(clone)}


def branch_off(docs: DocSet, project: str, checkout: str, leaves: Callable[[str], bool]) -> None:
    """The worktrees that leave get a set of their own, with the trunk and their branches."""
    with in_step(docs):
        clones = _clones(docs)
        leaving: set[str] = set()
        staying: set[str] = set()
        for worktree, clone in clones.items():
            used = _written(clone) | {clone.branch or docs.trunk}
            (leaving if leaves(worktree) else staying).update(used)
        # The same key each time, so that a split which was interrupted is finished.
        key = f"{docs.name}-{stable_id(docs.key, project, checkout)[:6]}"
        copy = next((each for each in all_sets(docs.home) if each.key == key), None)
        if not copy or copy.record.project != project:
            copy = DocSet.planned(docs.home, project, docs.name, checkout, key)
            copy.record.exact_names = docs.record.exact_names
            copy.create(docs.trunk)
        branches = docs.shared.refs()
        for name in (leaving | {docs.trunk}) & branches.keys() - copy.shared.refs().keys():
            copy.shared.fetch(docs.shared, branches[name])
            copy.shared.set_ref(f"refs/heads/{name}", branches[name])
        copy.record.chosen |= {at: each for at, each in docs.record.chosen.items() if leaves(at)}
        copy.record.places |= {at: each for at, each in docs.record.places.items() if leaves(at)}
        copy.save()
        for worktree, clone in clones.items():
            if leaves(worktree) and os.path.dirname(clone.path) == docs.folder:
                os.replace(clone.path, os.path.join(copy.folder, os.path.basename(clone.path)))
        let_go(docs, leaves)
        for name in leaving - staying - {docs.trunk}:
            if branches.get(name) == copy.shared.refs().get(name):
                docs.shared.set_ref(f"refs/heads/{name}", None)
    with in_step(copy):
        pass


def let_go(docs: DocSet, leaves: Callable[[str], bool]) -> None:
    """Later saves no longer reach a checkout that these worktrees keep outside the home."""
    record = docs.record
    record.chosen = {at: each for at, each in record.chosen.items() if not leaves(at)}
    record.places = {at: each for at, each in record.places.items() if not leaves(at)}
    docs.save()
