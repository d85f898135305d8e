import re
from typing import NamedTuple

from starlette.responses import Response

from onward.base import refs
from onward.base.paging import Page
from onward.history.conversation import Stretch
from onward.history.model import Message, Session
from onward.web.views import handover
from onward.web.visit import Visit

PAGE = 120
_LISTED, _MOST_PAGES_LISTED = 60, 8


class Step(NamedTuple):
    message: Message
    output: list[Message]
    subagents: list[Session]
    """Those that started before the next message."""


def steps(stretch: Stretch) -> list[Step]:
    found = {each.ref: Step(each, [], []) for each in stretch.items if not each.call}
    for each in stretch.items:
        if each.call in found:
            found[each.call].output.append(each)
    ordered = list(found.values())
    for child in stretch.subagents if ordered else ():
        if stretch.first <= (after := stretch.started_after[child.ref]) <= stretch.last:
            before = [step for step in ordered if step.message.number <= after]
            (before[-1] if before else ordered[0]).subagents.append(child)
    return ordered


def _listed(visit: Visit, project: str | None, chosen: Session | None) -> Page[Session]:
    """Far enough to hold the chosen one, unless that is a long way down."""
    listed, cursor = [], visit.get("cursor")
    if chosen and chosen.owner and not visit.with_team:
        chosen = None
    for _ in range(_MOST_PAGES_LISTED):
        page = visit.onward.sessions(
            subagents=True,
            agent=visit.get("agent"),
            all_projects=bool(visit.get("all")) or not project,
            team=visit.with_team,
            limit=_LISTED,
            cursor=cursor,
        )
        listed += page.items
        cursor = page.next_cursor
        # A hub that is slow would be waited for at each page.
        is_enough = not (cursor and chosen) or (visit.with_team and visit.onward.warnings)
        if is_enough or any(chosen and each.ref == chosen.ref for each in page.items):
            break
    return Page(listed, cursor)


def show(visit: Visit) -> Response:
    onward = visit.onward
    first, count = visit.number("from"), visit.number("count") or PAGE
    tail = visit.number("tail")  # live.js wants the whole page, but only the last messages.
    stretch = onward.stretch(visit.ref, first=tail or first, limit=count) if visit.ref else None
    session = stretch.session if stretch else None
    project = session.project if session else onward.project
    is_reading_on = visit.is_in_place and first is not None and not tail
    if not (visit.get("all") or is_reading_on) and (moved := visit.moved_to(project)):
        return moved
    is_message = session and visit.ref != session.ref
    return visit.page(
        "sessions",
        listed=Page([], None) if is_reading_on else _listed(visit, project, session),
        is_everywhere=bool(visit.get("all")) or not project,
        agents=onward.agent_names(),
        stretch=stretch,
        handover=handover.choices(onward, session) if session and not is_reading_on else None,
        steps=steps(stretch) if stretch else [],
        wanted=refs.split_message(visit.ref)[1] if is_message else None,
        page_size=PAGE,
    )


def export(visit: Visit) -> Response:
    ref = visit.onward.session(visit.ref).ref
    name = re.sub(r"[^A-Za-z0-9]+", "-", visit.onward.short_ref(ref))[:80]
    headers = {"Content-Disposition": f'attachment; filename="{name}.md"'}
    return Response(visit.onward.markdown(ref), media_type="text/markdown", headers=headers)
