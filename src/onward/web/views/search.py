import re
from contextlib import suppress
from datetime import date
from functools import partial

from starlette.responses import Response

from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.search.hits import Hit
from onward.web.visit import Visit

_PERIODS = {"1d": "Past day", "7d": "Past week", "30d": "Past month", "1y": "Past year"}
_WORDS_THAT_LOCATE, _SESSIONS_FOR_BRANCHES = 10, 200


def _pointers(hit: Hit) -> dict[str, str]:
    """What found.js needs: the phrases to mark, and the words at which to open."""
    phrases = dict.fromkeys(hit.snippet[start:end].lower() for start, end in hit.matches)
    start = hit.matches[0][0] if hit.matches else 0
    near = re.findall(r"[^\W_]+", hit.snippet[start:])[:_WORDS_THAT_LOCATE]
    return {"mark": "\n".join(phrases), "near": " ".join(near)}


def _dates(since: str | None, until: str | None) -> list[date | None] | None:
    """The ends of a period that is not on the menu."""
    if not until and since in (None, *_PERIODS):
        return None
    ends: list[date | None] = [None, None]
    for at, typed in enumerate((since, until)):
        with suppress(UsageError):
            if typed:
                ends[at] = times.day_of(times.from_person(typed, end_of_day=bool(at)))
    return ends


def _branches(visit: Visit) -> list[str]:
    """Those worked on lately, as suggestions."""
    if visit.is_in_place:
        return []
    latest = visit.onward.sessions(
        all_projects=bool(visit.get("all")), limit=_SESSIONS_FOR_BRANCHES
    )
    return list(dict.fromkeys(each.branch for each in latest.items if each.branch))


def show(visit: Visit) -> Response:
    onward, query = visit.onward, visit.get("q")
    everywhere = bool(visit.get("all"))
    results = error = None
    find = partial(
        onward.search,
        query or "",
        kind=visit.get("kind"),
        agent=visit.get("agent"),
        since=visit.get("since"),
        until=visit.get("until"),
        branch=visit.get("branch"),
        keyword=visit.get("match") == "words",
        exact=visit.get("match") == "exact",
        team=visit.with_team,
        cursor=visit.get("cursor"),
    )
    try:
        results = find(all_projects=everywhere) if query else None
        if results and not (results.items or everywhere):
            # A hub that has just failed is not waited for again.
            team = visit.with_team and not onward.warnings
            results, everywhere = find(all_projects=True, team=team), True
    except OnwardError as failure:
        error = failure.message
    return visit.page(
        "search",
        400 if error else 200,
        results=results,
        pointers=_pointers,
        periods=_PERIODS,
        dates=_dates(visit.get("since"), visit.get("until")),
        branches=_branches(visit),
        problem=error,
        everywhere=everywhere,
        agents=onward.agent_names(),
    )
