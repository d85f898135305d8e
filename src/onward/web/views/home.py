import os
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from starlette.responses import Response

from onward.web.views.handover import commands
from onward.web.visit import Visit

_BARS = 30


class Bar(NamedTuple):
    start: date
    sessions: Counter[str]


class Chart(NamedTuple):
    bars: list[Bar]
    unit: str
    totals: list[tuple[str, int]]
    tallest: int


def chart(activity: dict[str, dict[str, int]]) -> Chart | None:
    """It ends with the last day of work, in days or weeks, whichever shows more of it."""
    if not activity:
        return None
    first, last = (date.fromisoformat(pick(activity)) for pick in (min, max))
    last = date.today() if 0 <= (date.today() - last).days < 14 else last
    days = 1 if (last - first).days < 2 * _BARS else 7
    bars = [Bar(last - timedelta(days * back - 1), Counter()) for back in range(_BARS, 0, -1)]
    for day, sessions in activity.items():
        if (at := (date.fromisoformat(day) - bars[0].start).days // days) >= 0:
            bars[at].sessions.update(sessions)
    totals = sum((bar.sessions for bar in bars), Counter[str]()).most_common()
    tallest = max(bar.sessions.total() for bar in bars)
    return Chart(bars, "day" if days == 1 else "week", totals, tallest)


def show(visit: Visit) -> Response:
    onward = visit.onward
    brief = onward.context()
    lead, stopped = (brief.handoff.session, brief.handoff.agent) if brief.handoff else (None, None)
    todos = onward.memories(type="todo", limit=1_000).items
    return visit.page(
        "home",
        brief=brief,
        commands=commands(
            onward, stopped, onward.root, None if os.path.isdir(onward.root) else lead
        ),
        open_work=[each for each in onward.open_work() if each.session.ref != lead],
        todos=sorted(todos, key=lambda each: (each.status != "in_progress", -each.importance)),
        stale=onward.memories(stale=True, limit=8),
        recent=onward.sessions(limit=5).items,
        chart=chart(onward.activity()),
    )
