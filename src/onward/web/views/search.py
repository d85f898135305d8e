from functools import partial

from starlette.responses import Response

from onward.base.errors import OnwardError
from onward.search.hits import Hit
from onward.web.visit import Visit


def _matched_words(hit: Hit) -> str:
    words = (word for start, end in hit.matches for word in hit.snippet[start:end].lower().split())
    return " ".join(dict.fromkeys(words))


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
        keyword=visit.get("match") == "words",
        exact=visit.get("match") == "exact",
        cursor=visit.get("cursor"),
    )
    try:
        results = find(all_projects=everywhere) if query else None
        if results and not (results.items or everywhere):
            results, everywhere = find(all_projects=True), True
    except OnwardError as failure:
        error = failure.message
    return visit.page(
        "search",
        400 if error else 200,
        results=results,
        matched_words=_matched_words,
        problem=error,
        everywhere=everywhere,
        agents=onward.agent_names(),
    )
