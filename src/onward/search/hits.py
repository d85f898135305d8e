"""What a search finds."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from onward.history.message_outcome import Outcome


class Hit(Struct, kw_only=True):
    ref: str
    kind: str
    session: str | None = None
    agent: str | None = None
    project: str | None
    at: str | None
    snippet: str
    score: float = 0
    title: str
    matches: list[tuple[int, int]]
    """Where in the snippet each match starts and ends."""
    role: str | None = None
    type: str | None = None
    status: str | None = None
    stale: bool = False
    stale_files: list[str] = []
    deleted_files: list[str] = []
    origin: str | None = None
    reliability: float | None = None
    """From feedback, in a search that is risk-aware."""
    folded: int = 0
    """How many near-identical hits in its session it stands for."""
    weak: bool = False
    """Whether a message misses most of the query, and is not clearly near it in meaning."""
    outcome: Outcome | None = None
    """What came of a message, where the log shows it."""
    owner: str | None = None
    """The role that sent it to the team's hub. None for what is on this machine."""


class Entry(NamedTuple):
    """A place in the results. Only those on the page asked for are made into hits."""

    key: object
    score: float
    hit: Callable[[], Hit]
    is_weak: bool = False
