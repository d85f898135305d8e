"""Merging in git's object store, so that a conflict changes nothing."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from onward.base.errors import OnwardError
from onward.git import commands as git
from onward.git.repository import Repository

_BASE, _TARGET, _SOURCE = "1", "2", "3"
_HAS_MERGE_TREE = (2, 38)


class Merge(NamedTuple):
    tree: str
    """With markers in the files that conflict."""
    conflicts: dict[str, dict[str, str]]
    """For each such file, its object at each of git's stages."""


def merge(repository: Repository, target: str, source: str) -> Merge:
    status, output, complaint = repository.attempt(
        "merge-tree",
        "--write-tree",
        "-z",
        "--no-messages",
        "--allow-unrelated-histories",
        target,
        source,
    )
    if output and status <= 1:
        tree, *entries = output.decode(errors="surrogateescape").rstrip("\0").split("\0")
    elif git.version() < _HAS_MERGE_TREE:
        status, tree, entries = _merge_in_scratch_folder(repository, target, source)
    else:
        raise _failure(complaint)
    conflicts: dict[str, dict[str, str]] = {}
    for about, _, path in (entry.partition("\t") for entry in entries):
        _, name, stage = about.split()
        conflicts.setdefault(path, {})[stage] = name
    if status and not conflicts:
        raise OnwardError(
            "conflict", "The two sides moved folders differently. Merge them with git."
        )
    return Merge(tree, conflicts)


def _failure(complaint: str) -> OnwardError:
    return OnwardError("git_error", f"Git could not merge. It said: {complaint[:200]}")


def _merge_in_scratch_folder(
    repository: Repository, target: str, source: str
) -> tuple[int, str, list[str]]:
    """What `merge-tree` gives, from a git that can merge only in a worktree."""
    with tempfile.TemporaryDirectory() as folder, scratch_index(repository, None) as index:
        git_dir = os.path.abspath(repository.git_dir)
        there = {"GIT_DIR": git_dir, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index}

        def run(*arguments: str) -> str:
            return Repository(folder).run(*arguments, data=b"", **there)

        run("read-tree", "--reset", "-u", target)
        bases = repository.attempt("merge-base", "--all", target, source)[1].decode().split()
        status, _, complaint = Repository(folder).attempt(
            "merge-recursive", *(bases or [run("mktree")]), "--", target, source, data=b"", **there
        )
        if status not in (0, 1):
            raise _failure(complaint)
        entries = run("ls-files", "--unmerged", "-z").split("\0")[:-1]
        if entries:
            run("add", "--all", "--force")
        return status, run("write-tree"), entries


@contextmanager
def scratch_index(repository: Repository, tree: str | None) -> Iterator[str]:
    """An index of its own leaves what the user has staged alone."""
    with tempfile.TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        repository.run("read-tree", tree or "--empty", GIT_INDEX_FILE=index)
        yield index


def with_files(repository: Repository, tree: str | None, files: dict[str, bytes | None]) -> str:
    """A tree with these files' contents replaced. None removes a file."""
    entries = []
    for path, data in files.items():
        name = repository.run("hash-object", "-w", "--stdin", data=data or b"")
        entries.append(f"{0 if data is None else 100644} {name}\t{path}\0")
    with scratch_index(repository, tree) as index:
        listed = "".join(entries).encode(errors="surrogateescape")
        repository.run("update-index", "-z", "--index-info", data=listed, GIT_INDEX_FILE=index)
        return repository.run("write-tree", GIT_INDEX_FILE=index)


def favouring(repository: Repository, stages: dict[str, str], side: str) -> bytes | None:
    """A file with one side's lines where the two conflict, and both sides' changes elsewhere."""
    versions = dict(zip(stages, repository.blobs(stages.values()), strict=True))
    winner = versions.get(_SOURCE if side == "source" else _TARGET)
    if not versions.keys() >= {_TARGET, _SOURCE}:
        return winner
    with tempfile.TemporaryDirectory() as folder:
        files = [os.path.join(folder, stage) for stage in (_TARGET, _BASE, _SOURCE)]
        for path in files:
            with open(path, "wb") as file:
                file.write(versions.get(os.path.basename(path), b""))
        choice = "--theirs" if side == "source" else "--ours"
        status, output, _ = repository.attempt("merge-file", "-p", choice, *files)
    return winner if status else output


def labelled(data: bytes, target: str, source: str) -> bytes:
    """Markers that name the sides, where git wrote their commits."""
    for mark, name in ((b"<", target), (b">", source)):
        data = re.sub(rb"(%s{7} )[0-9a-f]{40,}" % mark, rb"\g<1>" + name.encode(), data)
    return data
