"""Which address leads to which view."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from onward.base.errors import EXPECTED, OnwardError, UsageError, explained
from onward.web.assets import Assets
from onward.web.guard import Guard, Keys
from onward.web.views import (
    docs,
    files,
    handover,
    home,
    lessons,
    live,
    memory,
    memory_form,
    search,
    sessions,
    settings,
    timeline,
    usage,
    wiring,
)
from onward.web.visit import Site, Visit

View = Callable[[Visit], Response]
_LARGEST_FORM = 1_000_000
_STATUSES = {"not_found": 404, "read_only": 403}


def _nowhere(_: Visit) -> Response:
    raise OnwardError("not_found", "There is no such page.")


_ROUTES: tuple[tuple[str, str, View], ...] = (
    ("GET", "/", live.following(home.show)),
    ("GET", "/search", search.show),
    ("GET", "/sessions", live.following(sessions.show)),
    ("GET", "/sessions/{ref:path}", live.following(sessions.show)),
    ("GET", "/brief/{ref:path}", live.following(handover.brief)),
    ("POST", "/close/{ref:path}", handover.close),
    ("GET", "/revision", live.revision),
    ("GET", "/export/{ref:path}", sessions.export),
    ("GET", "/memory", memory.listing),
    ("GET", "/todos", live.following(memory.todos)),
    ("GET", "/memory/new", memory_form.blank),
    ("POST", "/memory/new", memory_form.save),
    ("GET", "/memory/{ref}", memory.show),
    ("GET", "/memory/{ref}/edit", memory_form.editor),
    ("POST", "/memory/{ref}/edit", memory_form.save),
    ("POST", "/memory/{ref}", memory.act),
    ("GET", "/lessons", lessons.show),
    ("POST", "/lessons", lessons.act),
    ("GET", "/lessons/added", lessons.additions),
    ("GET", "/lessons/{ref}", lessons.one),
    ("POST", "/lessons/{ref}", lessons.act),
    ("GET", "/usage", usage.show),
    ("GET", "/timeline", timeline.show),
    ("GET", "/timeline/{ref}", timeline.show),
    ("GET", "/docs", docs.show),
    ("GET", "/docs/{ref:path}", docs.show),
    ("GET", "/files", files.show),
    ("GET", "/files/{ref:path}", files.show),
    ("GET", "/settings/wiring/{ref}", wiring.preview),
    ("POST", "/settings/wiring/{ref}", wiring.apply),
    ("GET", "/sources", settings.sources),
    ("GET", "/settings", settings.show),
    ("POST", "/settings", settings.save),
    ("GET", "/{anything:path}", _nowhere),
)


def _answer(view: View, visit: Visit) -> Response:
    """Each request opens the home anew, since it may run on any thread."""
    try:
        with visit.site.opened(visit.request.query_params.get("project") or None) as visit.onward:
            try:
                return view(visit)
            except EXPECTED as error:
                return visit.page("error", _status(error), error=explained(error).message)
    except EXPECTED as error:
        bare: dict[str, Any] = {"projects": [], "project": "", "warnings": []}
        return visit.page("error", _status(error), error=explained(error).message, **bare)


def _status(error: Exception) -> int:
    if isinstance(error, OnwardError):
        return _STATUSES.get(error.code, 400 if isinstance(error, UsageError) else 409)
    return 500


def _route(site: Site, method: str, path: str, view: View) -> Route:
    async def endpoint(request: Request) -> Response:
        body = b""
        # Read to the end, or the browser sees a broken connection instead of the answer.
        async for chunk in request.stream():
            body += chunk if len(body) <= _LARGEST_FORM else b""
        if len(body) > _LARGEST_FORM:
            return PlainTextResponse("That is too much text.", 413)
        form = parse_qs(body.decode(errors="replace"), keep_blank_values=True)
        return await run_in_threadpool(_answer, view, Visit(site, request, form))

    return Route(path, endpoint, methods=[method])


def build(site: Site, port: int, keys: Keys) -> Starlette:
    routes: list[BaseRoute] = [Mount("/static", Assets())]
    routes += [_route(site, *each) for each in _ROUTES]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port, keys, site.read_only)])
