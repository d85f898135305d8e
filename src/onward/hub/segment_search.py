"""Finding a query's best pieces on a hub: first the segments, then their pieces, then the texts."""

import heapq
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from onward.history.model import Filter
from onward.hub.connection import Hub
from onward.hub.segments import Piece, chunk_from, postings_from
from onward.hub.terms import as_prefix, sought_in
from onward.search import keywords
from onward.search.pooling import Tally
from onward.words.query import Query

_MOST_SEGMENTS = 2_000
# Each round takes this many more segments, and then the best pieces of all so far.
_SEGMENTS, _PIECES = 50, 150
_LATER_IN_SEGMENT = 0.985
_DAY = 86_400_000

_RANKING = f"""
WITH scope AS MATERIALIZED (
    SELECT id, started_at, updated_at FROM onward.sessions
    WHERE project = ANY(%(projects)s) AND ref NOT IN (SELECT unnest(%(left_out)s::text[]))
        AND (parent IS NULL OR parent NOT IN (SELECT unnest(%(barred)s::text[])))
        AND (%(agent)s::text IS NULL OR agent = %(agent)s)
        AND (%(branch)s::text IS NULL OR branch = %(branch)s
            OR %(branch)s = ANY(string_to_array(branches, ' ')))
        AND (%(session)s::text IS NULL OR starts_with(ref, %(session)s)
            OR starts_with(ref, agent || ':' || %(session)s) OR starts_with(parent, %(session)s))
        AND (%(since)s::bigint IS NULL OR updated_at >= %(since)s)
        AND (%(until)s::bigint IS NULL OR started_at <= %(until)s)
), whole AS MATERIALIZED (
    SELECT count(*)::float8 AS segments, sum(pieces)::float8 AS pieces,
        sum(length)::float8 AS length,
        max(updated_at) FILTER (WHERE updated_at BETWEEN 0 AND 2 ^ 45) AS latest
    FROM onward.segments JOIN scope ON id = session
), held AS MATERIALIZED (
    SELECT session, part, max(pieces) AS pieces, max(updated_at) AS updated_at,
        min(started_at) AS started_at, (%(terms)s::integer[])[query] AS term,
        max((%(counts)s::float8[])[query]) AS times
    FROM onward.holders(%(queries)s::tsquery[]) JOIN scope ON id = session
    GROUP BY session, part, 6
), rarity AS MATERIALIZED (
    SELECT term, count(*) AS holders, sum(times)::bigint AS pieces,
        ln(1 + ((SELECT segments FROM whole) - count(*) + 0.5) / (count(*) + 0.5)) AS idf
    FROM held GROUP BY term
), ranked AS (
    SELECT session, part, max(updated_at) AS at,
        sum(idf * times / (times + {keywords.SATURATION} * (1 + {keywords.LENGTH_EFFECT} * (
            held.pieces * (SELECT segments / pieces FROM whole) - 1
        ))) ORDER BY term) * CASE
            WHEN max(updated_at) >= %(first)s::bigint AND min(started_at) <= %(last)s::bigint THEN 2
            ELSE 1 END AS score
    FROM held JOIN rarity USING (term) GROUP BY session, part
    HAVING count(*) FILTER (WHERE term = ANY(%(required)s::integer[])) = %(requires)s
    ORDER BY score DESC, at DESC, session, part LIMIT {_MOST_SEGMENTS + 1}
)
SELECT segments, pieces, length, latest,
    (SELECT json_agg(ARRAY[term, holders, pieces]) FROM rarity),
    (SELECT json_agg(json_build_array(session, part, score)
        ORDER BY score DESC, at DESC, session, part) FROM ranked)
FROM whole"""
_POSTINGS = """
SELECT score, postings, session, part, ref, segments.owner, segments.project,
    left(coalesce(title, ''), 1000), pieces,
    CASE WHEN updated_at BETWEEN 0 AND 2 ^ 45 THEN updated_at END
FROM unnest(%s::bigint[], %s::integer[], %s::float8[]) WITH ORDINALITY
    AS asked (session, part, score, place)
JOIN onward.segments USING (session, part) JOIN onward.sessions ON id = session
WHERE length(postings) < 4000000 ORDER BY place"""
_TEXTS = """
SELECT place, substring(texts FROM start + 1 FOR least(size, 4000000))
FROM unnest(%s::bigint[], %s::integer[], %s::integer[], %s::integer[]) WITH ORDINALITY
    AS asked (session, part, start, size, place)
JOIN onward.segments USING (session, part)"""


class Source(NamedTuple):
    """A segment, and the session that it is of."""

    session: int
    part: int
    ref: str
    owner: str
    project: str
    title: str
    pieces: int
    updated_at: int | None
    counts: dict[str, int]
    """How many of its pieces have each term."""


class Fetched(NamedTuple):
    source: Source
    piece: Piece
    previous: str


class _Promising(NamedTuple):
    order: tuple[float, int, int]
    source: Source
    span: tuple[int, int]
    """The start and size of its chunk."""
    position: int


class SegmentSearch:
    def __init__(
        self, hub: Hub, query: Query, scope: Filter, held: list[str], barred: list[str]
    ) -> None:
        """Sessions that are `held` here are left out, and `barred` ones with their subagents."""
        self._hub, self._query = hub, query
        names = "agent", "branch", "session", "since", "until"
        self._filters = {name: getattr(scope, name) for name in names}
        self._filters |= {"projects": list(scope.projects or ()), "barred": barred}
        self._filters["left_out"] = held + barred
        self._sought = sought_in(query)
        self.tally = self._rank()
        is_absent = {each for each in query.terms if each not in self.tally.sessions_with}
        if cut_short := set(filter(query.may_be_cut_short, is_absent)):
            self._sought = [as_prefix(it) if it.term in cut_short else it for it in self._sought]
            self.tally = self._rank()
        self.is_cut = len(self._ranked) > _MOST_SEGMENTS

    def _rank(self) -> Tally:
        sought, period = self._sought, self._query.period()
        asked = [(at, *each) for at, its in enumerate(sought) for each in its.tsqueries()]
        required = [at for at, each in enumerate(sought) if each.term in self._query.phrases]
        values: dict[str, Any] = {
            name: [each[at] for each in asked]
            for at, name in enumerate(("terms", "queries", "counts"))
        }
        values |= {"required": required, "requires": len(required)}
        values |= {"first": period and period.start - _DAY, "last": period and period.end + _DAY}
        [row] = self._hub.fetch(_RANKING, self._filters | values)
        segments, pieces, length, latest, rarities, ranked = row
        self._ranked: list[tuple[int, int, float]] = ranked or []
        return Tally(
            int(segments),
            int(pieces or 0),
            (length or 0) / (pieces or 1),
            {sought[at].term: holders for at, holders, _ in rarities or ()},
            {sought[at].term: times for at, _, times in rarities or ()},
            frozenset(each.term for each in sought if each.is_prefix),
            latest,
        )

    def rounds(self) -> Iterator[list[Fetched]]:
        """Roughly best first, and the same whatever page is wanted. Each takes two round trips."""
        waiting: list[_Promising] = []
        done = 0
        while waiting or done < len(self._ranked):
            if chosen := self._ranked[done : done + _SEGMENTS]:
                for rank, (score, postings, *about) in enumerate(
                    self._rows(_POSTINGS, chosen), done
                ):
                    waiting += self._promising(rank, score, postings, Source._make([*about, {}]))
                done += len(chosen)
                heapq.heapify(waiting)
            yield self._fetch([heapq.heappop(waiting) for _ in waiting[:_PIECES]])

    def _rows(self, sql: str, asked: list[Any]) -> list[tuple[Any, ...]]:
        columns = [list(each) for each in zip(*asked, strict=True)]
        return self._hub.fetch(sql, columns, binary=True) if asked else []

    def _promising(
        self, rank: int, score: float, packed: bytes, source: Source
    ) -> Iterator[_Promising]:
        """A guess at each piece's score, as `Keywords` makes it, from which terms it has."""
        if not (postings := postings_from(packed)):
            return
        places = {each.term: each.places(postings) for each in self._sought}
        source.counts.update({term: len(its) for term, its in places.items()})
        tally, query = self.tally, self._query
        rarities = {term: keywords.idf(n, tally.pieces) for term, n in tally.pieces_with.items()}
        whole = sum(rarities.values()) or 1
        shares: Counter[int] = Counter()
        carried: Counter[int] = Counter()
        for term, its in places.items():
            share = rarities.get(term, 0) / whole
            shares.update(dict.fromkeys(its, share))
            after = {place + 1 for place in its if place + 1 < postings.prose} - its
            carried.update(dict.fromkeys(after, share * keywords.PREVIOUS_WEIGHT))
        tool_weight = 1 if query.looks_like_an_error else keywords.TOOL_WEIGHT
        required = (places.get(each, ()) for each in query.phrases)
        guesses = [
            (2 * (shares[at] + carried[at]) * (1 if at < postings.prose else tool_weight), -at)
            for at in set(shares).intersection(*required)
        ]
        of_segment = score / (self._ranked[0][2] or 1)
        for later, (guess, negated) in enumerate(sorted(guesses, reverse=True)):
            place = -negated
            if 0 <= (chunk := bisect_right(postings.firsts, place) - 1) < len(postings.offsets) - 1:
                start, end = postings.offsets[chunk : chunk + 2]
                order = -(guess + of_segment) * _LATER_IN_SEGMENT**later, rank, place
                span = start, max(0, end - start)
                yield _Promising(order, source, span, place - postings.firsts[chunk])

    def _fetch(self, chosen: list[_Promising]) -> list[Fetched]:
        keys = [(each.source.session, each.source.part, *each.span) for each in chosen]
        asked = list(dict.fromkeys(keys))
        chunks = {asked[at - 1]: chunk_from(data) for at, data in self._rows(_TEXTS, asked)}
        found = []
        for key, (_, source, _, at) in zip(keys, chosen, strict=True):
            if (chunk := chunks.get(key)) and 0 <= at < len(chunk.pieces):
                piece = chunk.pieces[at]
                previous = chunk.pieces[at - 1].text if at else chunk.previous
                found.append(Fetched(source, piece, "" if piece.role == "tool" else previous))
        return found
