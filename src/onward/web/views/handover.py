"""Briefing, continuing and closing a session."""

import os
from urllib.parse import urlsplit

from starlette.responses import Response

from onward.agents.shells import line_to_paste
from onward.api import Onward
from onward.history.model import Session
from onward.home.location import default_home, local_homes
from onward.web.visit import Visit


def commands(onward: Onward, stopped: str | None, folder: str, ref: str | None) -> dict[str, str]:
    """By label, what carries on in each agent. The one that `stopped` comes last."""
    options = ["--session", ref] if ref else []
    if onward.home != default_home() and onward.home not in local_homes():
        options = ["--home", onward.home, *options]
    start_in = folder if os.path.isdir(folder) else None
    successors = sorted(
        (each for each in onward.settings().agents if each.can_continue),
        key=lambda each: (each.name == stopped, not each.installed),
    )
    return {
        each.label: line_to_paste(["onward", "continue", each.name, *options], start_in)
        for each in successors
    }


def choices(onward: Onward, session: Session) -> dict[str, object]:
    """What handover.html needs."""
    is_here = session.cwd and not session.machine and os.path.isdir(session.cwd)
    folder = (is_here and session.cwd) or onward.root
    return {
        "commands": commands(onward, session.agent, folder, session.ref),
        "is_closed": not session.owner and onward.is_resolved(session.ref),
    }


def brief(visit: Visit) -> Response:
    onward = visit.onward
    session = onward.session(visit.ref)
    return visit.moved_to(session.project) or visit.page(
        "brief",
        section="sessions",
        session=session,
        brief=onward.context(session.ref, full=True),
        handover=choices(onward, session),
    )


def close(visit: Visit) -> Response:
    onward = visit.onward
    ref = onward.session(visit.ref).ref
    (onward.reopen if visit.get("action") == "reopen" else onward.resolve)(ref)
    came_from = urlsplit(visit.request.headers.get("referer", ""))._replace(scheme="", netloc="")
    is_own = came_from.path.startswith(f"{visit.prefix}/")
    return visit.done(came_from.geturl() if is_own else visit.link(ref))
