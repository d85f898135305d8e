"""Reading docs. Nothing here writes, so it works where the home is read-only."""

import os
from collections.abc import Iterator

from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.text import clean
from onward.docs import files
from onward.git.repository import Repository

DIFF = ("-c", "diff.autoRefreshIndex=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color")


class Entry(Struct):
    hash: str
    at: str
    author: str
    subject: str
    files: list[str]


class View:
    """A checkout's files as they are on disk or, given a commit, that commit's."""

    def __init__(self, repository: Repository, commit: str | None = None) -> None:
        self._repository = repository
        self._commit = commit
        self._tree = repository.tree(commit) if commit else None

    def names(self) -> list[str]:
        found = files.names_in(self._repository.path) if self._tree is None else self._tree
        shown = (name for name in found if not files.is_hidden(name) and name.isprintable())
        return sorted(shown, key=lambda name: (name.count("/"), name))

    def texts(self, names: list[str]) -> Iterator[str | None]:
        """With secrets masked, since an unsaved file may hold one. None for what is no text."""
        if self._tree is None:
            contents = [files.content(self._repository.path, name) for name in names]
        elif missing := set(names) - self._tree.keys():
            raise OnwardError("not_found", f"There is no doc at {min(missing)} on that branch.")
        else:
            contents = self._repository.blobs(self._tree[name] for name in names)
        return (text and clean(text) for text in map(files.as_text, contents))

    def changed_at(self, name: str) -> int:
        if self._commit is None:
            return round(os.path.getmtime(os.path.join(self._repository.path, name)) * times.SECOND)
        return (
            int(self._repository.run("log", "-1", "--format=%ct", self._commit, "--", name))
            * times.SECOND
        )


def is_below(name: str, folder: str) -> bool:
    return not folder or f"{name}/".startswith(f"{folder}/")


def changes(checkout: Repository) -> dict[str, str]:
    """Git's short status of each file that is not saved."""
    entries = checkout.fields("status", "--porcelain", "-z", "--no-renames", "-uall")
    return {entry[3:]: entry[:2].strip() for entry in entries}


def changed_between(repository: Repository, before: str, after: str) -> list[str]:
    return repository.fields("diff-tree", "-r", "-z", "--name-only", before, after)


def diff(repository: Repository, commits: list[str], staged: bool) -> str:
    """Two commits: what the second added since they parted. Else against the files on disk."""
    if len(commits) == 2:
        parts = [repository.run(*DIFF, "...".join(commits), "--")]
    else:
        parts = [repository.run(*DIFF, *["--cached"] * staged, *(commits or ["HEAD"]), "--")]
        for name, state in {} if staged else changes(repository).items():
            if state == "??":
                added = repository.attempt(*DIFF, "--no-index", "--", os.devnull, name)[1]
                parts.append(added.decode(errors="replace").rstrip("\n"))
    return clean("".join(f"{part}\n" for part in parts if part))


def patch(repository: Repository, commit: str) -> str:
    options = ("--format=", "--diff-merges=first-parent", *DIFF[3:])
    return clean(repository.run("show", *options, commit, "--") + "\n")


def history(repository: Repository, commit: str, most: int) -> list[Entry]:
    layout = "--format=%x01%H%x02%ct%x02%an%x02%s"
    output = repository.run(
        "log", f"-{most}", "-z", "--name-only", "--diff-merges=first-parent", layout, commit, "--"
    )
    entries = []
    for block in output.split("\x01")[1:]:
        heading, *names = block.split("\0")
        commit, seconds, author, subject = heading.split("\x02", 3)
        changed = [name.lstrip("\n") for name in names if name.strip()]
        entries.append(
            Entry(
                commit,
                times.iso(int(seconds) * times.SECOND),
                clean(author),
                clean(subject),
                changed,
            )
        )
    return entries
