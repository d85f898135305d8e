"""One search over everything."""

from itertools import islice

from msgspec import Struct

from onward.base import times
from onward.base.paging import Page, Pager
from onward.base.query import Query
from onward.base.snippet import Matcher
from onward.history.search import Found, Search
from onward.history.sessions import Filter
from onward.stores import Stores


class Hit(Struct):
    ref: str
    kind: str
    session: str | None
    agent: str | None
    project: str | None
    at: str | None
    snippet: str
    score: float
    title: str
    role: str | None
    matches: list[tuple[int, int]]
    """Where in the snippet each match starts and ends."""


def search(stores: Stores, query: Query, scope: Filter, pager: Pager) -> Page[Hit]:
    with stores.history.reading():
        history = Search(stores.history, query, scope)
        found = list(islice(history.results(), pager.needed))
        page = pager.page(found, lambda each: (each.session, each.number))
        hits = [_history_hit(stores, each, history.matcher) for each in page.items]
    return Page(hits, page.next_cursor)


def _history_hit(stores: Stores, found: Found, matcher: Matcher) -> Hit:
    session = stores.sessions.by_id(found.session).session
    snippet, matches = matcher.snippet(found.text)
    return Hit(
        ref=f"{session.ref}/{found.number}",
        kind="history",
        session=session.ref,
        agent=session.agent,
        project=session.project,
        at=times.iso_or_none(found.at) or session.updated_at,
        snippet=snippet,
        score=round(found.score, 4),
        title=session.title,
        role=found.role,
        matches=matches,
    )
