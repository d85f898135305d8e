"""Where the tokens went."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from onward.base.errors import UsageError
from onward.history import spending
from onward.history.model import Filter
from onward.history.spending import Share
from onward.home.folder import Home

GROUPINGS = ("day", "agent", "model", "project", "branch")


class Amounts(Struct):
    sessions: int
    """A subagent's work counts towards the session that started it."""
    input: int
    """Without what was cached."""
    output: int
    cache_read: int
    cache_write: int
    cost: float | None
    """In US dollars, and only what agents logged."""
    limit_hits: int
    sessions_with_tokens: int
    sessions_with_cost: int
    orphaned_subagents: int
    """Subagents whose own session is not known. Their tokens count, but not as sessions."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Group(Amounts):
    key: str | None = None
    """The local day, agent, model, project or branch. None where the log names none."""


class Stats(Struct):
    by: str
    totals: Amounts
    items: list[Group]
    """Days in order, and anything else with the most output first."""
    next_cursor: None = None


def stats(home: Home, scope: Filter, by: str) -> Stats:
    if (by := by.lower()) not in GROUPINGS:
        raise UsageError(f"Cannot group by {by!r}. Choose from: {', '.join(GROUPINGS)}.")
    shares = spending.shares(home.history, scope)
    key_of = _grouping(home, by, shares)
    groups: dict[str | None, list[Share]] = {}
    for share in shares:
        groups.setdefault(key_of(share), []).append(share)
    items = [Group(*_amounts(its), key) for key, its in groups.items()]
    items.sort(key=lambda it: (0 if by == "day" else -it.output, it.key is None, it.key))
    return Stats(by, Amounts(*_amounts(shares)), items)


def _grouping(home: Home, by: str, shares: list[Share]) -> Callable[[Share], str | None]:
    if by == "day":
        return lambda it: f"{datetime.fromtimestamp(it.at / 1000):%Y-%m-%d}" if it.at else None
    if by == "project":
        names = {it: home.projects.canonical(it) for it in {it.project for it in shares} if it}
        return lambda it: names.get(it.project or "")
    return lambda it: getattr(it, by)


def _amounts(
    shares: list[Share],
) -> tuple[int, int, int, int, int, float | None, int, int, int, int]:
    listed = [it for it in shares if not it.is_orphan]
    costs = [it.cost for it in shares if it.cost is not None]
    return (
        len({it.session for it in listed}),
        sum(it.input for it in shares),
        sum(it.output for it in shares),
        sum(it.cache_read for it in shares),
        sum(it.cache_write for it in shares),
        round(sum(costs), 6) if costs else None,
        sum(it.limit_hits for it in shares),
        len({it.session for it in listed if it.input or it.output or it.cache_read}),
        len({it.session for it in listed if it.cost is not None}),
        len({it.log for it in shares if it.is_orphan}),
    )
