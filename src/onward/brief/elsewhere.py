"""What a session on another machine left there that this worktree lacks."""

import os
import re

from msgspec import Struct

from onward.base.hashes import file_hash
from onward.git import commands as git
from onward.history.origin import Origin


class Missing(Struct):
    commit: str | None
    commit_is_fetched: bool
    """Whether it only needs checking out or merging."""
    edits: list[str] | None
    """Files that were uncommitted there and differ here. None if that is not known."""


def missing_here(origin: Origin, end_commit: str | None, worktree: str) -> Missing:
    def holds(*question: str) -> bool:
        return os.path.isdir(worktree) and git.ask(worktree, *question) is not None

    commit = origin.head or (end_commit if re.fullmatch("[0-9a-f]+", end_commit or "") else None)
    if commit and holds("merge-base", "--is-ancestor", commit, "HEAD"):
        commit = None
    edits = [
        path
        for path, hashed in (origin.uncommitted or {}).items()
        if not worktree or file_hash(f"{worktree}/{path}") != hashed
    ]
    is_fetched = bool(commit and holds("cat-file", "-e", commit))
    return Missing(commit, is_fetched, None if origin.uncommitted is None else edits)
