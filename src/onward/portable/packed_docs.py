"""Docs in an export: each set as a git bundle, beside the files that are in no commit."""

import os
import tempfile
from collections.abc import Iterator

from msgspec import Struct

from onward.base.errors import OnwardError
from onward.docs import arrivals, merges
from onward.docs.clone import Clone, in_step
from onward.docs.documents import Documents
from onward.docs.names import name_from
from onward.docs.new_set import making
from onward.docs.secrets import masked
from onward.docs.sets import DocSet, all_sets
from onward.git.repository import Repository
from onward.home.caller import Caller
from onward.home.places import Place

_IMPORTED = "refs/imported"


class LooseFiles(Struct):
    branch: str
    """The one that an import makes of them."""
    on: str | None
    """The branch that they change, if that is in the bundle."""
    files: dict[str, bytes | None]
    """None for one that was deleted."""


class PackedDocs(Struct):
    project: str
    name: str
    key: str
    trunk: str
    bundle: bytes
    loose: list[LooseFiles]


def packed(caller: Caller, names: tuple[str, ...] | None) -> Iterator[PackedDocs]:
    for docs in all_sets(caller.home.path):
        if names is not None and docs.record.project not in names:
            continue
        with in_step(docs):
            whole, loose = [], []
            for branch, commit in docs.shared.refs().items():
                if _is_clean(docs.shared, commit):
                    whole.append(branch)
                    continue
                loose.append(LooseFiles(branch, None, _files(docs.shared, None, commit)))
                caller.warn(
                    f"The branch {branch} of the docs {docs.name} has held a credential, so it is"
                    " exported masked and without its history."
                )
            loose += _unsaved(docs)
            heads = [f"refs/heads/{branch}" for branch in whole]
            bundle = docs.shared.output("bundle", "create", "-q", "-", *heads) if heads else b""
        project = caller.home.projects.canonical(docs.record.project)
        yield PackedDocs(project, docs.name, docs.key, docs.trunk, bundle, loose)


def _is_clean(repository: Repository, commit: str) -> bool:
    objects = repository.run("rev-list", "--objects", "--no-object-names", commit).split()
    return all(masked(data) == data for data in repository.blobs(objects))


def _files(repository: Repository, before: str | None, after: str) -> dict[str, bytes | None]:
    old, new = repository.tree(before) if before else {}, repository.tree(after)
    changed = {path: blob for path, blob in new.items() if old.get(path) != blob}
    contents = zip(changed, map(masked, repository.blobs(changed.values())), strict=True)
    return {**dict.fromkeys(old.keys() - new.keys()), **dict(contents)}


def _unsaved(docs: DocSet) -> Iterator[LooseFiles]:
    taken = set(docs.shared.refs())
    for clone in (Clone(docs, each.path) for each in docs.checkouts()):
        on = clone.branch if clone.branch in docs.shared.refs() else docs.trunk
        if clone.exists and (files := _files(clone, "HEAD", clone.as_it_stands())):
            name = f"{on}-unsaved"
            while name in taken:
                name += "-too"
            taken.add(name)
            yield LooseFiles(name, on, files)


def unpack(caller: Caller, found: PackedDocs, project: str) -> bool:
    """Nothing here is replaced: what has diverged arrives as a branch. True if anything came."""
    documents = Documents.of(caller, Place("", caller.home.projects.canonical(project), "", ""))
    name = name_from(found.name)
    same = [each for each in documents.sets if each.key == found.key]
    for docs in same or [each for each in documents.sets if each.name == name]:
        with in_step(docs):
            return _take(caller, docs, found)
    with making(documents, caller.home.path, name, found.trunk, found.key) as docs:
        docs.record.checkout = "elsewhere"
        _take(caller, docs, found)
        if found.trunk not in docs.shared.refs():
            raise OnwardError("invalid_import", f"The docs have no branch {found.trunk}.")
    return True


def _take(caller: Caller, docs: DocSet, found: PackedDocs) -> bool:
    shared, heads = docs.shared, {}
    if found.bundle:
        with tempfile.TemporaryDirectory(dir=docs.folder) as folder:
            with open(path := os.path.join(folder, "bundle"), "wb") as file:
                file.write(found.bundle)
            options = "-q", "--no-tags", "--no-write-fetch-head", "--prune"
            refspec = f"+refs/heads/*:{_IMPORTED}/*"
            shared.run("-c", "fetch.fsckObjects=true", "fetch", *options, path, refspec)
        heads = shared.refs(_IMPORTED)
    for loose in found.loose:
        parent = heads.get(loose.on or "")
        files = {path: data and masked(data) for path, data in loose.files.items()}
        tree = merges.with_files(shared, parent, files)
        # Without a time of its own, so that importing again makes the same commit.
        at = shared.run("log", "-1", "--format=%ct", parent) if parent else "0"
        heads[loose.branch] = shared.run(
            *("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", "From an export"),
            GIT_AUTHOR_NAME="Onward",
            GIT_AUTHOR_EMAIL="onward@localhost",
            GIT_AUTHOR_DATE=f"@{at} +0000",
            GIT_COMMITTER_DATE=f"@{at} +0000",
        )
        if loose.on and loose.branch not in shared.refs():
            caller.warn(
                f"Unsaved edits of the docs {docs.name} are on the branch {loose.branch}."
                f" `onward docs integrate {loose.branch}` brings them in."
            )
    moved = [
        arrivals.place(caller, docs, branch, commit, "export")
        for branch, commit in heads.items()
        if not branch.startswith("-")
    ]
    for branch in shared.refs(_IMPORTED):
        shared.set_ref(f"{_IMPORTED}/{branch}", None)
    return any(moved)
