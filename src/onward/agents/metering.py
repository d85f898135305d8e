"""Turning an agent's logged figures into records. A log may hold anything in their place."""

from onward.agents.contract import MAX_COUNT


def count(value: object) -> int:
    """A number of tokens, or 0."""
    if type(value) is int:
        return value if 0 <= value <= MAX_COUNT else 0
    return int(amount(value) or 0)


def amount(value: object) -> float | None:
    """A cost or a share, where the value can be one."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= MAX_COUNT:
        return float(value)
    return None


def uncached(sent: object, *cached: object) -> int:
    """The input of an agent whose own figure includes what was cached."""
    return max(0, count(sent) - sum(map(count, cached)))
