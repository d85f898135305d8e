"""What is said of tokens and cost."""

from onward.base.text import counted
from onward.provenance.stats import Amounts


def rounded(count: float) -> str:
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if round(count / size, 3) >= 1:
            return f"{count / size:.1f}{unit}"
    return str(count)


def amount(value: float, measure: str) -> str:
    if measure == "cost":
        return f"${value:,.2f}"
    return f"{value:,}" if measure in ("sessions", "limit_hits") else rounded(value)


def figure(row: Amounts, measure: str) -> str:
    """A dash for what was not logged, which is not the same as none."""
    value = getattr(row, measure)
    is_known = measure in ("sessions", "limit_hits", "cost") or row.tokens
    return amount(value, measure) if is_known and value is not None else "-"


def figures(row: Amounts, totals: Amounts) -> dict[str, str]:
    """By heading. Cost and limits have a column only if there are any."""
    measures = ["sessions", "input", "output", "cache_read", "cache_write"]
    shown = {each.replace("_", " "): figure(row, each) for each in measures}
    if totals.cost is not None:
        shown["cost"] = figure(row, "cost")
    if totals.limit_hits:
        shown["limits hit"] = figure(row, "limit_hits")
    return shown


def gaps(totals: Amounts) -> list[str]:
    everyone, notes = counted(totals.sessions, "session"), []
    if totals.orphaned_subagents:
        orphans = counted(totals.orphaned_subagents, "subagent")
        notes.append(f"The tokens include {orphans} whose parent session is not known.")
    if missing := totals.sessions - totals.sessions_with_tokens:
        notes.append(f"No tokens are known for {missing:,} of {everyone}.")
    if 0 < totals.sessions_with_cost < totals.sessions:
        notes.append(f"Cost was logged for only {totals.sessions_with_cost:,} of {everyone}.")
    return notes
