"""What a team's hub adds to a search. `hub/` fetches it, and `results.py` merges it."""

from collections.abc import Callable
from typing import NamedTuple

from onward.base import times
from onward.base.text import clean
from onward.history.model import Filter
from onward.memory.revision import Revision
from onward.search.hits import Hit
from onward.search.pooling import Evidence, Tally
from onward.search.snippets import Matcher
from onward.search.variety import Found
from onward.words.query import Query


class Place(NamedTuple):
    """Where a message of the team's is, and whose it is."""

    ref: str
    session: str
    owner: str
    project: str
    title: str
    updated_at: int | None
    is_weak: bool


class Findings(NamedTuple):
    tally: Tally
    blocks: list[list[Evidence]]
    places: dict[tuple[int, int], Place]
    """By the numbers of a `Found`."""
    memories: list[tuple[str, Revision]]
    """Each with its owner."""
    notice: str | None

    def hit(self, query: Query, found: Found) -> Hit:
        place = self.places[found.session, found.number]
        snippet, matches = Matcher(query, self.tally.prefixes).snippet(clean(found.text))
        return Hit(
            ref=place.ref,
            kind="history",
            session=place.session,
            agent=place.session.partition(":")[0],
            project=place.project,
            at=times.iso_or_none(found.at or place.updated_at),
            snippet=snippet,
            title=clean(place.title),
            role=found.role,
            matches=matches,
            folded=found.folded,
            weak=place.is_weak,
            owner=place.owner,
        )


class Question(NamedTuple):
    query: Query
    scope: Filter
    history: bool
    memories: bool
    needed: int


Team = Callable[[Question], Findings | None]
"""None if the hub gave no answer, of which the caller has been warned."""
