"""Where the tokens went, and the limits."""

from datetime import date
from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from onward.base.errors import UsageError
from onward.present import usage
from onward.provenance.stats import Group
from onward.web.visit import Visit

_MEASURES = {
    "output": "Output tokens",
    "input": "Input tokens",
    "tokens": "All tokens",
    "cost": "Logged cost",
    "sessions": "Sessions",
}
_FEWEST_DAYS = 14


class Day(NamedTuple):
    day: str
    place: int
    """Counted in days from the chart's left edge."""
    parts: list[tuple[str, float]]
    """Each agent's amount."""
    limit_hits: int


class Chart(NamedTuple):
    days: list[Day]
    width: int
    """In days, with those on which nothing was done."""
    first: date
    last: date
    tallest: float


def chart(by_agent: dict[str, list[Group]], measure: str) -> Chart | None:
    dated: dict[date, dict[str, Group]] = {}
    for agent, groups in by_agent.items():
        for group in groups:
            if group.key:
                dated.setdefault(date.fromisoformat(group.key), {})[agent] = group
    if not dated:
        return None
    last = max(dated)
    width = max((last - min(dated)).days + 1, _FEWEST_DAYS)
    first = date.fromordinal(last.toordinal() - width + 1)
    days = [
        Day(
            day.isoformat(),
            (day - first).days,
            [(agent, amount) for agent, it in its.items() if (amount := getattr(it, measure))],
            sum(it.limit_hits for it in its.values()),
        )
        for day, its in sorted(dated.items())
    ]
    return Chart(days, width, first, last, max(sum(n for _, n in it.parts) for it in days))


def show(visit: Visit) -> Response:
    onward = visit.onward
    stats = partial(
        onward.stats,
        since=visit.get("since"),
        until=visit.get("until"),
        all_projects=bool(visit.get("all")),
    )
    agent = visit.get("agent")
    days, agents, models = (stats(by=by, agent=agent) for by in ("day", "agent", "model"))
    measure = visit.get("measure") or ("output" if days.totals.tokens else "sessions")
    if measure not in _MEASURES:
        raise UsageError(f"Choose the measure from: {', '.join(_MEASURES)}.")
    daily = {it.key: stats(agent=it.key).items for it in agents.items if it.key}
    hits = [(agent, day) for agent, its in daily.items() for day in its if day.limit_hits]
    return visit.page(
        "usage",
        days=days,
        by_agent=agents.items,
        by_model=models.items,
        chart=chart(daily, measure),
        hits=sorted(hits, key=lambda hit: hit[1].key or "", reverse=True),
        limits=onward.limits(),
        measure=measure,
        measures=_MEASURES,
        agents=onward.agent_names(),
        usage=usage,
    )
