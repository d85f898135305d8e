"""Scoring rows of the search table by a query's words."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from onward.history.index import PIECE_BITS, SESSION_SHIFT
from onward.history.model import Filter
from onward.history.schema import message_id
from onward.home.database import Database
from onward.search.postings import IN_SESSIONS, Postings, listed
from onward.words.inflections import forms
from onward.words.query import Query, any_of, quote

# Rows are ranked in blocks of this many, so a later page never reorders an earlier one.
BLOCK = 300
TOOL_WEIGHT = 0.45
PREVIOUS_WEIGHT = 0.5
MOST_PAIRS = 12
# BM25's usual k1 and b.
SATURATION, LENGTH_EFFECT = 1.2, 0.75
# Enough to bring rows from the time asked about into the first block.
_FAVOUR = 4
# A long query is ranked by its rarest terms: this many, and more while their rows are few.
_ALWAYS_RANKED = 48
_RANKED_ROWS = 30_000
_COMMON_ROWS = 1_000
# The first block comes from the most promising sessions: this many rows, in this many at least.
_SCORED_ROWS, _SCORED_SESSIONS = 5_000, 50
# A word that is only elsewhere in the session counts for this much.
NEARBY = 0.5


class Keywords:
    def __init__(self, db: Database, query: Query, scope: Filter) -> None:
        self._db = db
        self._query = query
        where, values = scope.sql()
        rows = db.rows(
            f"SELECT id, pieces, started_at, updated_at FROM sessions WHERE {where}", *values
        )
        self.lengths = {session: length for session, length, _, _ in rows}
        self.spans = {session: (first or 0, last or 0) for session, _, first, last in rows}
        self._postings = Postings(db, self.lengths)
        self._sought = {
            term: any_of(forms(db.connection, "search", term)) for term in self._ranked_terms()
        }
        self.counts = {term: self._count(term) for term in self._sought}
        self.prefixes = frozenset(
            term
            for term, counts in self.counts.items()
            if not counts and query.may_be_cut_short(term)
        )
        self._sought |= {term: f"{quote(term)}*" for term in self.prefixes}
        self.counts |= {term: self._count(term) for term in self.prefixes}
        self.session_scores = self._session_scores()

    def _ranked_terms(self) -> list[str]:
        terms = [] if self._query.exact else self._query.terms
        if len(terms) <= _ALWAYS_RANKED:
            return terms
        sql = f"""SELECT count(*), max(rowid) - min(rowid) FROM
            (SELECT rowid FROM search WHERE {self._postings.where} LIMIT ?)"""
        present = []
        for term in terms:
            values = f"text : {quote(term)}", self._postings.listed, _COMMON_ROWS
            rows, spread = self._db.rows(sql, *values)[0]
            # Where counting stops, the term whose rows lie further apart is the rarer.
            present += [(rows, -spread, term)] if rows else []
        chosen: list[str] = []
        total = 0
        for rows, _, term in sorted(present):
            total += rows
            if len(chosen) < _ALWAYS_RANKED or (rows < _COMMON_ROWS and total <= _RANKED_ROWS):
                chosen.append(term)
        return chosen

    def _count(self, term: str) -> dict[int, int]:
        """How many pieces of each session hold the term."""
        return self._postings.counts(f"text : {self._sought[term]}")

    def _session_scores(self) -> dict[int, float]:
        """BM25 of each whole session, over pieces rather than words."""
        lengths = self.lengths
        mean = sum(lengths.values()) / (len(lengths) or 1) or 1
        scores: dict[int, float] = {}
        for counts in self.counts.values():
            rarity = idf(len(counts), len(lengths))
            for session, times in counts.items():
                score = rarity * saturated(times, lengths[session] / mean)
                scores[session] = scores.get(session, 0) + score
        best = max(scores.values(), default=0)
        return {session: score / best for session, score in scores.items()}

    def _together(self) -> Counter[int]:
        """For each row, the share of the query whose neighbouring words are close in it too."""
        idfs = {term: its for term, its in self._rarities.items() if self.counts[term]}
        whole = 2 * sum(idfs.values())
        shares = {
            (first, second): (idfs[first] + idfs[second]) / whole
            for first, second in self._query.pairs
            if first in idfs and second in idfs
        }
        found: Counter[int] = Counter()
        for pair in sorted(shares, key=lambda pair: -shares[pair])[:MOST_PAIRS]:
            near = f"text : NEAR({' '.join(map(quote, pair))}, 2)"
            found.update(dict.fromkeys(self._postings.rows(near), shares[pair]))
        return found

    def misses_most(self, session: int, number: int) -> bool:
        """Whether a message has under half of the query, with each word weighed by its rarity.

        A word that history lacks is the rarest of all.
        """
        sql = "SELECT 1 FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? LIMIT 1"
        first = message_id(session, number) << PIECE_BITS
        rows = first, first + (1 << PIECE_BITS) - 1
        weights = self._rarities
        nearby = [term for term in weights if session in self.counts[term]]
        lacking = sum(weights.values()) / 2 - NEARBY * sum(weights[term] for term in nearby)
        for term in nearby:
            if lacking > 0 and self._db.value(sql, self._sought[term], *rows):
                lacking -= (1 - NEARBY) * weights[term]
        return lacking > 0

    @cached_property
    def _rarities(self) -> dict[str, float]:
        pieces = sum(self.lengths.values())
        return {term: idf(sum(its.values()), pieces) for term, its in self.counts.items()}

    def blocks(self, favoured: list[int]) -> Iterator[dict[int, float]]:
        """Rows and their scores, roughly best first. `favoured` sessions' rows come sooner.

        A score has three equal parts: the row's BM25, its session's, and how much of the query
        stands together in it.
        """
        if not self.session_scores:
            return
        tool_weight = 1 if self._query.looks_like_an_error else TOOL_WEIGHT
        together = self._together()
        best = 0.0
        for rows in self._best_rows(self._promising(together, favoured), favoured, tool_weight):
            best = best or max((score for _, score in rows), default=0)
            for start in range(0, len(rows), BLOCK):
                yield {
                    row: score / best
                    + together[row] * (tool_weight if row & 1 else 1)
                    + self.session_scores.get(row >> SESSION_SHIFT, 0)
                    for row, score in rows[start : start + BLOCK]
                }

    def _promising(self, together: Counter[int], favoured: list[int]) -> list[int]:
        """The sessions whose rows can score highest, as far as is known before BM25."""
        closest = {row >> SESSION_SHIFT: share for row, share in together.most_common()[::-1]}
        first = set(favoured)
        promise = {
            session: (session in first, score + closest.get(session, 0), -session)
            for session, score in self.session_scores.items()
        }
        chosen: list[int] = []
        rows = 0
        for session in sorted(promise, key=promise.__getitem__, reverse=True):
            if rows >= _SCORED_ROWS and len(chosen) >= _SCORED_SESSIONS:
                break
            chosen.append(session)
            # Those from the time asked about come on top, so they hide no other.
            if session not in first:
                matches = sum(counts.get(session, 0) for counts in self.counts.values())
                rows += min(matches, self.lengths[session])
        return chosen

    def _best_rows(
        self, promising: list[int], favoured: list[int], tool_weight: float
    ) -> Iterator[list[tuple[int, float]]]:
        """By BM25, in ever longer batches. Every row that matches is in one of them."""
        expression = self._query.expression("text", self._sought.values())

        def best(among: Postings, wanted: int, skipped: int) -> list[tuple[int, float]]:
            sql = f"""SELECT rowid,
                    -bm25(search, 1, {PREVIOUS_WEIGHT}) * iif(rowid & 1, {tool_weight}, 1) AS score
                FROM search WHERE {among.where} AND bm25(search, 1, 0) < 0
                ORDER BY score * iif({IN_SESSIONS}, {_FAVOUR}, 1) DESC, rowid LIMIT ? OFFSET ?"""
            return self._db.rows(sql, expression, among.listed, listed(favoured), wanted, skipped)

        given: set[int] = set()
        # A phrase leaves few rows to score, and they may be in any session.
        if len(promising) < len(self.session_scores) and not self._query.phrases:
            rows = best(Postings(self._db, promising), BLOCK, 0)
            given = {row for row, _ in rows}
            yield rows
        done = 0
        for round_ in count(bool(given)):
            wanted = BLOCK * 4**round_
            rows = best(self._postings, wanted, done)
            yield [each for each in rows if each[0] not in given]
            if len(rows) < wanted:
                return
            done += wanted


def idf(holders: int, among: int) -> float:
    return math.log(1 + (max(0, among - holders) + 0.5) / (holders + 0.5))


def saturated(times: float, length: float) -> float:
    """BM25's share for a term that is there so many times. `length` is 1 for the mean."""
    return times / (times + SATURATION * (1 + LENGTH_EFFECT * (length - 1)))
