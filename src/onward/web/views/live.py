"""Pages that follow new work. live.js asks for the revision, and for the page when that changes."""

from collections.abc import Callable

from starlette.responses import PlainTextResponse, Response

from onward.web.visit import Visit


def _revision(visit: Visit) -> str:
    return visit.onward.revision(all_projects=bool(visit.get("all")))


def revision(visit: Visit) -> Response:
    return PlainTextResponse(_revision(visit))


def following(view: Callable[[Visit], Response]) -> Callable[[Visit], Response]:
    def followed(visit: Visit) -> Response:
        # First, so that what arrives while the page is made counts as new.
        visit.revision = _revision(visit)
        return view(visit)

    return followed
