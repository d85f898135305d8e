import re
from typing import NamedTuple

from starlette.responses import Response

from onward.base import refs
from onward.history.sessions import Message, Session
from onward.recall.reading import Stretch
from onward.web.visit import Visit

PAGE = 120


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
    is_start, is_end = stretch.first <= stretch.start, stretch.last >= stretch.session.messages
    latest = max((each.at or "" for each in stretch.items), default="")
    for child in stretch.subagents if ordered else ():
        began = child.started_at or ""
        before = [step for step in ordered if (step.message.at or "") <= began]
        if (before or is_start) and (began <= latest or is_end):
            (before[-1] if before else ordered[0]).subagents.append(child)
    return ordered


def show(visit: Visit) -> Response:
    onward = visit.onward
    first, count = visit.number("from"), visit.number("count") or PAGE
    stretch = onward.stretch(visit.ref, first=first, limit=count) if visit.ref else None
    project = stretch.session.project if stretch else onward.project
    if project and project != onward.project and not visit.get("all"):
        return visit.go(visit.again(project=project))
    listed = onward.sessions(
        subagents=True,
        agent=visit.get("agent"),
        all_projects=bool(visit.get("all")) or not project,
        limit=60,
        cursor=visit.get("cursor"),
    )
    is_message = stretch and visit.ref != stretch.session.ref
    return visit.page(
        "sessions",
        listed=listed,
        agents=onward.agent_names(),
        stretch=stretch,
        steps=steps(stretch) if stretch else [],
        wanted=refs.split_message(visit.ref)[1] if is_message else None,
        page_size=PAGE,
    )


def export(visit: Visit) -> Response:
    name = re.sub(r"[^A-Za-z0-9]+", "-", visit.onward.short_ref(visit.ref))[:80]
    headers = {"Content-Disposition": f'attachment; filename="{name}.md"'}
    return Response(visit.onward.markdown(visit.ref), media_type="text/markdown", headers=headers)
