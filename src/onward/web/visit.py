"""One request: its arguments, its project, and the pages and links that it can make."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from onward.api import Onward
from onward.base import refs
from onward.base.errors import UsageError
from onward.web.jinja import templates


@dataclass(frozen=True)
class Site:
    opened: Callable[[str | None], Onward]
    """Given a project's name, or None for the one that it was started in."""
    read_only: bool
    unshown: deque[str] = field(default_factory=deque)
    """What a change had to say, kept for the page that follows it."""

    def take_unshown(self) -> list[str]:
        taken: list[str] = []
        with suppress(IndexError):
            while True:
                taken.append(self.unshown.popleft())
        return taken


class Visit:
    def __init__(self, site: Site, request: Request, form: dict[str, list[str]]) -> None:
        self.site = site
        self.request = request
        self.form = form
        self.ref: str = request.path_params.get("ref", "")
        self.prefix: str = request.scope["prefix"]
        """The secret that every address starts with."""
        self.is_in_place = "onward-in-place" in request.headers
        """Whether app.js is asking, to update a page that is already shown."""
        self.revision: str | None = None
        """Set for a page that follows new work."""
        self.onward: Onward

    def get(self, name: str) -> str | None:
        """From the form or the address. Blank counts as not given."""
        given = self.form.get(name) or self.request.query_params.getlist(name) or [""]
        return given[-1].replace("\0", "").strip() or None

    @property
    def with_team(self) -> bool:
        return bool(self.get("team")) and self.onward.has_hub

    def number(self, name: str) -> int | None:
        given = self.get(name)
        if given and not (given.isdecimal() and len(given) < 10):
            raise UsageError(f"{name} must be a whole number.")
        return int(given) if given else None

    def url(self, path: str, **arguments: object) -> str:
        """It stays in the project being looked at."""
        given = {"project": self.request.query_params.get("project")} | arguments
        query = urlencode({name: value for name, value in given.items() if value})
        return (
            self.prefix + quote(path, safe="/:", errors="replace") + (f"?{query}" if query else "")
        )

    def again(self, **changes: object) -> str:
        """This address with some arguments changed."""
        dropped = {"token": None, "cursor": None}
        given: dict[str, Any] = {**self.request.query_params, **dropped, **changes}
        return self.url(self.request.scope["path"], **given)

    def link(self, ref: str, **arguments: object) -> str:
        """Where any ref opens."""
        places = {
            "session": "sessions",
            "memory": "memory",
            "snapshot": "timeline",
            "doc": "docs",
            "lesson": "lessons",
        }
        return self.url(f"/{places[refs.kind_of(ref)]}/{ref}", **arguments)

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        theme = self.request.cookies.get("onward-theme")
        values = {
            "visit": self,
            "section": self.request.scope["path"].split("/")[1],
            "theme": theme if theme in ("light", "dark") else "",
            "editable": not self.site.read_only,
            "error": None,
        } | values
        if "projects" not in values:
            warnings = dict.fromkeys([*self.site.take_unshown(), *self.onward.warnings])
            values |= {"warnings": list(warnings), "project": self.onward.project}
            values["projects"] = self.onward.project_names()
        return HTMLResponse(templates().get_template(f"{template}.html").render(values), status)

    def moved_to(self, project: str | None) -> Response | None:
        """A ref opens from any project's address, but is shown in its own."""
        is_here = project in (None, self.onward.project, self.get("project"))
        # A colleague's session may be of a project that is not on this machine.
        is_here = is_here or (self.onward.has_hub and project not in self.onward.project_names())
        return None if is_here else RedirectResponse(self.again(project=project), 303)

    def done(self, url: str, *remarks: str) -> Response:
        """After a change."""
        self.site.unshown.extend([*remarks, *self.onward.warnings])
        # A script cannot read where a redirect leads without fetching that page.
        return Response(None, 204 if self.is_in_place else 303, {"Location": url})
