"""Ranking hits from the local index and from a team's as if one index held them all."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import NamedTuple

from onward.history.index import pieces
from onward.history.schema import id_range
from onward.home.database import Database
from onward.search import keywords
from onward.search.keywords import idf, saturated
from onward.search.messages import LITERAL_BOOST, PERIOD_WEIGHT, Search
from onward.search.variety import Candidate, Found, varied
from onward.words.inflections import stem
from onward.words.query import Query
from onward.words.stems import tokens
from onward.words.tokens import indexable, spaced

_LOCAL_BLOCK = 60
# What a local hit that is near in meaning keeps of its own score, whatever its words.
_MEANT = 0.9


class Tally(NamedTuple):
    """What BM25 needs to know of an index."""

    sessions: int = 0
    pieces: int = 0
    mean_length: float = 1_000
    """Of a piece and the one that it carries, in characters."""
    sessions_with: Mapping[str, int] = {}
    pieces_with: Mapping[str, int] = {}
    prefixes: frozenset[str] = frozenset()
    latest: int | None = None


class Evidence(NamedTuple):
    """How far one piece, and its session, hold a query."""

    candidate: Candidate
    times: dict[str, float]
    pairs: list[tuple[str, str]]
    length: int
    session_counts: Mapping[str, int]
    session_pieces: int


class Counting:
    """Finds a query's terms in a text as the index would."""

    def __init__(self, query: Query, prefixes: frozenset[str]) -> None:
        self._query = query
        self._sought = {term: _line(spaced(term), " " not in term) for term in query.terms}
        self._has_forms = not query.text.isascii()
        self._prefixes = {term: _line(spaced(term)).rstrip() for term in prefixes}
        self._near = {
            pair: re.compile(f"{one}(?: \\S+ ){{0,2}}{other}|{other}(?: \\S+ ){{0,2}}{one}")
            for pair in query.pairs[: keywords.MOST_PAIRS]
            for one, other in [(re.escape(_line(spaced(term))) for term in pair)]
        }

    def of(self, text: str, previous: str) -> tuple[dict[str, float], list[tuple[str, str]]]:
        """How often each term is there, and which pairs are close. Nothing if it is no match."""
        line = _line(indexable(text))
        times: dict[str, float] = dict(self._times(line))
        if not times or not all(each in times for each in self._query.phrases):
            return {}, []
        pairs = [
            pair
            for pair, near in self._near.items()
            if pair[0] in times and pair[1] in times and near.search(line)
        ]
        for term, found in self._times(_line(indexable(previous))) if previous else ():
            times[term] = times.get(term, 0) + keywords.PREVIOUS_WEIGHT * found
        return times, pairs

    def _times(self, line: str) -> Iterator[tuple[str, int]]:
        stemmed = f" {'  '.join(map(stem, line.split()))} " if self._has_forms else line
        for term, sought in self._sought.items():
            found = (line if " " in term else stemmed).count(sought)
            if found := found or (term in self._prefixes and line.count(self._prefixes[term])):
                yield term, found


def _line(text: str, in_any_form: bool = False) -> str:
    """Each token has a space of its own on either side, so a phrase is a substring."""
    return f" {'  '.join(map(stem, tokens(text)) if in_any_form else tokens(text))} "


def pooled(
    db: Database, query: Query, local: Search, tally: Tally, blocks: list[list[Evidence]]
) -> Iterator[Found]:
    """Best first. Local hits keep their own order, and the team's go between them.

    The team's sessions have numbers below zero.
    """
    results = local.results()
    scale = _Scale(query, local, tally)
    counting = Counting(query, local.keywords.prefixes)
    waiting: deque[Found] = deque()

    def scored() -> Iterator[list[Candidate]]:
        for at in count():
            own = list(islice(results, _LOCAL_BLOCK))
            if not own and at >= len(blocks):
                return
            waiting.extend(own)
            evidence = [_evidence(db, local, counting, each) for each in own]
            yield scale.scored(evidence + (blocks[at] if at < len(blocks) else []))

    score = 1.0
    for found in varied(scored()):
        score = found.score
        yield found if found.session < 0 else waiting.popleft()._replace(score=score)
    yield from (each._replace(score=score) for each in waiting)


def _evidence(db: Database, local: Search, counting: Counting, found: Found) -> Evidence:
    previous = "" if found.role == "tool" else _previous(db, found)
    counts = {term: its.get(found.session, 0) for term, its in local.keywords.counts.items()}
    is_meant = found.similarity is not None and not local.is_weak(found)
    return Evidence(
        Candidate(found._replace(score=found.score * _MEANT * is_meant), False, found.text),
        *counting.of(found.text, previous),
        len(found.text) + len(previous),
        counts,
        local.keywords.lengths[found.session],
    )


def _previous(db: Database, found: Found) -> str:
    sql = """SELECT text FROM messages WHERE id BETWEEN ? AND ? AND searchable AND role != 'tool'
        ORDER BY id DESC LIMIT 2"""
    texts = db.column(sql, *id_range(found.session, 0, found.number))
    before = ["", *(piece for text in reversed(texts) for piece in pieces(text, False))]
    return before[before.index(found.text, 1) - 1] if found.text in before[1:] else ""


class _Scale:
    """The three parts of a score in `Keywords`, with the rarities of both indexes together."""

    def __init__(self, query: Query, local: Search, tally: Tally) -> None:
        lengths = local.keywords.lengths
        sessions_with, pieces_with = Counter(tally.sessions_with), Counter(tally.pieces_with)
        for term, counts in local.keywords.counts.items():
            sessions_with[term] += len(counts)
            pieces_with[term] += sum(counts.values())
        sessions, total = tally.sessions + len(lengths), tally.pieces + sum(lengths.values())
        self._of_piece = {term: idf(pieces_with[term], total) for term in query.terms}
        self._of_session = {term: idf(sessions_with[term], sessions) for term in query.terms}
        self._whole = 2 * sum(self._of_piece[term] for term in query.terms if pieces_with[term])
        self._mean_pieces = total / (sessions or 1) or 1
        self._mean_length = tally.mean_length or 1
        self._query = query
        ends = [last for _, last in local.keywords.spans.values()]
        self._period = query.period(max([*ends, tally.latest or 0]) or None)
        self._best = [0.0, 0.0, 0.0]

    def scored(self, block: list[Evidence]) -> list[Candidate]:
        query, best = self._query, self._best
        of_pieces = [self._piece(each) * self._weight(each.candidate.found) for each in block]
        of_sessions = list(map(self._session, block))
        best[0] = best[0] or max(of_pieces) or 1
        best[1] = best[1] or max(of_sessions) or 1
        is_compound = len(query.terms) > 1 or not query.literal.isalnum()
        scores = []
        for each, of_piece, of_session in zip(block, of_pieces, of_sessions, strict=True):
            found = each.candidate.found
            together = sum(self._of_piece[term] for pair in each.pairs for term in pair)
            score = of_piece / best[0] + together / (self._whole or 1) * self._weight(found)
            score += of_session / best[1]
            if query.exact:
                score = self._weight(found)
            elif is_compound and query.literal.lower() in found.text.lower():
                score *= LITERAL_BOOST
            if self._period and found.at:
                score += PERIOD_WEIGHT * self._period.nearness(found.at, found.at)
            scores.append(score)
        best[2] = best[2] or max(scores)
        return [
            each.candidate._replace(found=found._replace(score=max(score, found.score * best[2])))
            for each, score in zip(block, scores, strict=True)
            for found in [each.candidate.found]
        ]

    def _weight(self, found: Found) -> float:
        is_lesser = found.role == "tool" and not self._query.looks_like_an_error
        return keywords.TOOL_WEIGHT if is_lesser else 1

    def _piece(self, each: Evidence) -> float:
        length = each.length / self._mean_length
        return sum(self._of_piece[term] * saturated(n, length) for term, n in each.times.items())

    def _session(self, each: Evidence) -> float:
        length, counts = each.session_pieces / self._mean_pieces, each.session_counts
        return sum(self._of_session[term] * saturated(n, length) for term, n in counts.items())
