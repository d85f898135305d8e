"""What one commit changed."""

import re
from typing import NamedTuple

from onward.git.commands import Commit, ask, log

_PLAIN = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative")


class Patch(NamedTuple):
    hash: str
    message: str
    authored: int | None = None
    """When it was first made. A rebase or an amend keeps this."""
    committed: int | None = None
    files: tuple[str, ...] = ()
    added: frozenset[str] = frozenset()
    """Lines, without their indentation."""
    removed: frozenset[str] = frozenset()
    parent: str | None = None
    is_cut_off: bool = False
    """Whether a shallow clone lacks its parent, so that its changes are unknown."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


def is_shallow(root: str) -> bool:
    return ask(root, "rev-parse", "--is-shallow-repository") == "true\n"


def objects_named(root: str, prefix: str) -> list[str]:
    return (ask(root, "rev-parse", f"--disambiguate={prefix}") or "").split()


def read(root: str, revision: str) -> Patch | None:
    named = ask(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
    if not re.fullmatch(r"[0-9a-f]+", commit := (named or "").strip()):
        return None
    header = ask(root, "log", "-1", "--format=%at%x00%ct%x00%P%x00%B", commit, "--")
    if not header:
        return None
    authored, committed, parents, message = header.split("\0", 3)
    patch = Patch(commit, message.strip(), int(authored or 0) * 1000, int(committed or 0) * 1000)
    if (
        not parents
        and "\nparent " in (ask(root, "cat-file", "commit", commit) or "").split("\n\n")[0]
    ):
        return patch._replace(is_cut_off=True)
    # A merge shows no changes here: its sides wrote them.
    compare = ("diff-tree", "-r", "--root", "--no-commit-id", *_PLAIN)
    names = ask(root, *compare, "--name-only", "-z", commit) or ""
    added, removed = changed_lines(ask(root, *compare, "-U0", commit) or "")
    return patch._replace(
        files=tuple(filter(None, names.split("\0"))),
        added=added,
        removed=removed,
        parent=next(iter(parents.split()), None),
    )


def changed_lines(diff: str) -> tuple[frozenset[str], frozenset[str]]:
    """What a diff adds and what it removes, without the lines that it only moves or repeats."""
    lines = [line for line in diff.split("\n") if not line.startswith(("+++ ", "--- "))]
    plus, minus = ({line[1:].strip() for line in lines if line[:1] == sign} for sign in "+-")
    return frozenset(plus - minus), frozenset(minus - plus)


def ancestry(root: str, commit: str) -> list[Commit]:
    """The commit and those before it, each with the time when it was first made."""
    return log(root, "--format=%H %at %s", "-1000", commit, "--")


def last_changed(root: str, commit: str, file: str) -> int | None:
    """When the file's latest change up to this commit was first made."""
    seconds = (ask(root, "log", "-1", "--format=%at", commit, "--", file) or "").strip()
    return int(seconds) * 1000 if seconds else None
