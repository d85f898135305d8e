from starlette.responses import Response

from onward.api import Onward
from onward.base import refs, times
from onward.base.errors import OnwardError
from onward.present import journal
from onward.provenance.replay import Replay
from onward.provenance.timeline import Event
from onward.web.visit import Visit


def _is_snapshot(point: str | None) -> bool:
    return refs.kind_of(point or "") == "snapshot"


def _replay(onward: Onward, since: str | None, until: str | None, latest: str | None) -> Replay:
    """The points may come in either order. With no start, it covers a day of work."""

    def moment(point: str) -> int:
        return times.from_person(onward.snapshot(point).at if _is_snapshot(point) else point)

    if since and until and moment(until) < moment(since):
        since, until = until, since
    since = since or times.iso(max(0, moment(until or latest or "now") - times.DAY))
    return onward.replay(since=since, until=until, diff=True)


def show(visit: Visit) -> Response:
    onward = visit.onward
    since, until = visit.get("since") or visit.ref or None, visit.get("until")
    snapshot = onward.snapshot(visit.ref) if visit.ref else None
    if snapshot and (moved := visit.moved_to(snapshot.project)):
        return moved
    page = onward.timeline(limit=100, cursor=visit.get("cursor"))
    replay = problem = None
    try:
        if since and _is_snapshot(since):
            snapshot = onward.snapshot(since)
            since = snapshot.ref
        replay = _replay(onward, since, until, page.items[0].at if page.items else None)
    except OnwardError as failure:
        problem = failure.message
    days: dict[str, list[Event]] = {}
    for event in page.items:
        days.setdefault(times.local(event.at).partition(" ")[0], []).append(event)
    return visit.page(
        "timeline",
        400 if problem else 200,
        days=days,
        next_cursor=page.next_cursor,
        snapshot=snapshot,
        since=since,
        until=until,
        replay=replay,
        notes=journal.notes(replay) if replay else [],
        journal=list(journal.pages(replay.days, with_project=False)) if replay else [],
        problem=problem,
    )
