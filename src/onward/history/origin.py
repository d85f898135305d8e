"""Where a session from another machine was, and what it left there."""

from msgspec import Struct, json

from onward.git.commands import CommitHash


class Origin(Struct, omit_defaults=True):
    machine: str
    root: str | None = None
    head: CommitHash | None = None
    """Of the worktree at its last sync, if this was the latest session in it."""
    uncommitted: dict[str, str | None] | None = None
    """Likewise: each file's hash, or None if it was deleted."""


def from_column(stored: str | None) -> Origin | None:
    return json.decode(stored, type=Origin) if stored else None
