from starlette.responses import Response

from onward.base import times
from onward.base.errors import OnwardError
from onward.web.visit import Visit


def show(visit: Visit) -> Response:
    onward = visit.onward
    snapshot = onward.snapshot(visit.ref) if visit.ref else None
    since, until = visit.get("since") or (snapshot.ref if snapshot else None), visit.get("until")
    replay = error = None
    try:
        replay = onward.replay(since=since, until=until, diff=True)
    except OnwardError as failure:
        error = failure.message
    page = onward.timeline(limit=100, cursor=visit.get("cursor"))
    days: dict[str, list[object]] = {}
    for event in page.items:
        days.setdefault(times.local(event.at).partition(" ")[0], []).append(event)
    return visit.page(
        "timeline",
        days=days,
        next_cursor=page.next_cursor,
        snapshot=snapshot,
        since=since,
        until=until,
        replay=replay,
        error=error,
    )
