"""One request: its arguments, its project, and the pages and links that it can make."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from onward.agents.registry import agents, label
from onward.api import Onward
from onward.base import refs, times
from onward.base.errors import UsageError
from onward.base.text import counted, one_line, printable
from onward.web import rendering

_COLOURS = 10


class Site(NamedTuple):
    opened: Callable[[str | None], Onward]
    """Given a project's name, or None for the one that it was started in."""
    read_only: bool


def _shown(value: object) -> object:
    is_raw = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_raw else "" if value is None else value


def _colour(agent: str | None) -> str:
    names = list(agents())
    return f"agent-{names.index(agent) % _COLOURS if agent in names else _COLOURS - 1}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "markdown": rendering.markdown,
        "diff": rendering.diff,
        "highlighted": rendering.highlighted,
        "marked": rendering.marked,
        "ago": times.ago,
        "local": times.local,
        "counted": counted,
        "one_line": one_line,
        "label": label,
        "colour": _colour,
        "words": lambda name: name.replace("_", " "),
        "as_option": lambda name: (name, name.replace("_", " ").capitalize()),
        "last_part": lambda name: name.rpartition("/")[2] or name,
    }
    return environment


class Visit:
    def __init__(self, site: Site, request: Request, form: dict[str, list[str]]) -> None:
        self.site = site
        self.request = request
        self.form = form
        self.ref: str = request.path_params.get("ref", "")
        self.onward: Onward

    def get(self, name: str) -> str | None:
        """From the form or the address. Blank counts as not given."""
        given = self.form.get(name) or self.request.query_params.getlist(name) or [""]
        return given[-1].strip() or None

    def number(self, name: str) -> int | None:
        given = self.get(name)
        if given and not (given.isdecimal() and len(given) < 10):
            raise UsageError(f"{name} must be a whole number.")
        return int(given) if given else None

    def url(self, path: str, **arguments: object) -> str:
        """It stays in the project being looked at."""
        given = {"project": self.request.query_params.get("project")} | arguments
        query = urlencode({name: value for name, value in given.items() if value})
        return quote(path, safe="/:", errors="replace") + (f"?{query}" if query else "")

    def again(self, **changes: object) -> str:
        """This address with some arguments changed."""
        dropped = {"token": None, "cursor": None}
        given: dict[str, Any] = {**self.request.query_params, **dropped, **changes}
        return self.url(self.request.scope["path"], **given)

    def link(self, ref: str, **arguments: object) -> str:
        """Where any ref opens."""
        places = {"session": "sessions", "memory": "memory", "snapshot": "timeline", "doc": "docs"}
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
            values |= {"warnings": list(self.onward.warnings), "project": self.onward.project}
            values["projects"] = self.onward.project_names()
        return HTMLResponse(_templates().get_template(f"{template}.html").render(values), status)

    def go(self, url: str) -> Response:
        return RedirectResponse(url, 303)
