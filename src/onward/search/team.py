"""What a team's hub adds to a search. `hub/` fetches it, and `results.py` merges it."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from onward.base import times
from onward.base.text import clean
from onward.history.model import Filter
from onward.home.database import Database
from onward.memory.revision import Revision
from onward.search.hits import Entry, Hit
from onward.search.messages import Search
from onward.search.pooling import Evidence, Tally, pooled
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
    query: Query
    tally: Tally
    blocks: list[list[Evidence]]
    places: dict[tuple[int, int], Place]
    """By the numbers of a `Found`."""
    memories: list[tuple[str, Revision]]
    """Each with its owner."""
    notice: str | None

    def among(self, db: Database, local: Search) -> Iterator[Found]:
        if not self.blocks:
            return local.results()
        return pooled(db, self.query, local, self.tally, self.blocks)

    def entry(self, found: Found) -> Entry:
        place = self.places[found.session, found.number]
        return Entry(place.ref, found.score, partial(self._hit, place, found))

    def _hit(self, place: Place, found: Found) -> Hit:
        snippet, matches = Matcher(self.query, self.tally.prefixes).snippet(clean(found.text))
        return Hit(
            ref=place.ref,
            kind="history",
            session=place.session,
            agent=place.session.partition(":")[0],
            project=clean(place.project),
            at=times.iso_or_none(found.at or place.updated_at),
            snippet=snippet,
            title=clean(place.title),
            role=found.role,
            matches=matches,
            folded=found.folded,
            weak=place.is_weak,
            owner=clean(place.owner),
        )


Team = Callable[[Query, Filter, Collection[str], int], Findings | None]
"""Takes the kinds and how many hits are needed. It warns, and gives None, if the hub fails."""
