"""What came of a message."""

from typing import Literal

from msgspec import Struct


class Outcome(Struct):
    status: Literal["refused", "objected", "committed", "partly_committed", "reverted", "changed"]
    ref: str
    """The message that shows it."""
    text: str | None = None
    """The commit's subject, or the words with which the user objected."""
    commit: str | None = None
    """The hash, if the log has it and does not show it being rewritten."""
    commits: int = 0
    """How many took its edits. `ref`, `text` and `commit` are those of the last."""
    changed_files: list[str] = []
    """Those of its files that an agent edited afterwards."""
