"""Scoring rows of the search table by a query's words."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

import msgspec

from onward.history.index import PIECE_BITS, SESSION_SHIFT
from onward.history.model import Filter
from onward.history.schema import message_id
from onward.home.database import Database
from onward.words.inflections import forms
from onward.words.query import Query, any_of, quote

# Rows are ranked in blocks of this many, so a later page never reorders an earlier one.
BLOCK = 300
TOOL_WEIGHT = 0.45
_PREVIOUS_WEIGHT = 0.5
# A row's score: its own BM25, its session's, and how much of the query stands together in it.
_ROW_WEIGHT, _SESSION_WEIGHT, _PAIR_WEIGHT = 0.55, 0.45, 0.45
_MOST_PAIRS = 12
_SATURATION, _LENGTH_EFFECT = 0.6, 0.5
# Enough to bring rows from the time asked about into the first block.
_FAVOUR = 4
# A long query is ranked by its rarest terms: this many, and more while their rows are few.
_ALWAYS_RANKED = 48
_RANKED_ROWS = 30_000
_COMMON_ROWS = 1_000
# A word that is only elsewhere in the session counts for this much.
_NEARBY = 0.5


class Keywords:
    def __init__(self, db: Database, query: Query, scope: Filter) -> None:
        self._db = db
        self._query = query
        where, values = scope.sql()
        rows = db.rows(
            f"SELECT id, pieces, started_at, updated_at FROM sessions WHERE {where}", *values
        )
        self._lengths = {session: length for session, length, _, _ in rows}
        self.spans = {session: (first or 0, last or 0) for session, _, first, last in rows}
        self._in_scope = f"rowid >> {SESSION_SHIFT} IN (SELECT value FROM json_each(?))"
        self._scope = msgspec.json.encode(list(self._lengths)).decode()
        self._sought = {
            term: any_of(forms(db.connection, "search", term)) for term in self._ranked_terms()
        }
        self._counts = {term: self._count(term) for term in self._sought}
        self.prefixes = frozenset(
            term
            for term, counts in self._counts.items()
            if not counts and query.may_be_cut_short(term)
        )
        self._sought |= {term: f"{quote(term)}*" for term in self.prefixes}
        self._counts |= {term: self._count(term) for term in self.prefixes}
        self.session_scores = self._session_scores()

    def _ranked_terms(self) -> list[str]:
        terms = [] if self._query.exact else self._query.terms
        if len(terms) <= _ALWAYS_RANKED:
            return terms
        sql = f"""SELECT count(*), max(rowid) - min(rowid) FROM
            (SELECT rowid FROM search WHERE search MATCH ? AND {self._in_scope} LIMIT ?)"""
        present = []
        for term in terms:
            rows, spread = self._db.rows(sql, f"text : {quote(term)}", self._scope, _COMMON_ROWS)[0]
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
        sql = f"""SELECT rowid >> {SESSION_SHIFT}, count(*) FROM search
            WHERE search MATCH ? AND {self._in_scope} GROUP BY 1"""
        return dict(self._db.rows(sql, f"text : {self._sought[term]}", self._scope))

    def _session_scores(self) -> dict[int, float]:
        """BM25 of each whole session, over pieces rather than words."""
        lengths = self._lengths
        mean = sum(lengths.values()) / (len(lengths) or 1) or 1
        scores: dict[int, float] = {}
        for counts in self._counts.values():
            idf = _idf(len(counts), len(lengths))
            for session, times in counts.items():
                damping = _SATURATION * (1 + _LENGTH_EFFECT * (lengths[session] / mean - 1))
                scores[session] = scores.get(session, 0) + idf * times / (times + damping)
        best = max(scores.values(), default=0)
        return {session: _SESSION_WEIGHT * score / best for session, score in scores.items()}

    def _together(self) -> Counter[int]:
        """For each row, the share of the query whose neighbouring words are close in it too."""
        idfs = {term: idf for term, idf in self._rarities.items() if self._counts[term]}
        whole = 2 * sum(idfs.values())
        shares = {
            (first, second): (idfs[first] + idfs[second]) / whole
            for first, second in self._query.pairs
            if first in idfs and second in idfs
        }
        found: Counter[int] = Counter()
        sql = f"SELECT rowid FROM search WHERE search MATCH ? AND {self._in_scope}"
        for pair in sorted(shares, key=lambda pair: -shares[pair])[:_MOST_PAIRS]:
            near = f"text : NEAR({' '.join(map(quote, pair))}, 2)"
            found.update(dict.fromkeys(self._db.column(sql, near, self._scope), shares[pair]))
        return found

    def misses_most(self, session: int, number: int) -> bool:
        """Whether a message has under half of the query, with each word weighed by its rarity.

        A word that history lacks is the rarest of all.
        """
        sql = "SELECT 1 FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? LIMIT 1"
        first = message_id(session, number) << PIECE_BITS
        rows = first, first + (1 << PIECE_BITS) - 1
        weights = self._rarities
        nearby = [term for term in weights if session in self._counts[term]]
        lacking = sum(weights.values()) / 2 - _NEARBY * sum(weights[term] for term in nearby)
        for term in nearby:
            if lacking > 0 and self._db.value(sql, self._sought[term], *rows):
                lacking -= (1 - _NEARBY) * weights[term]
        return lacking > 0

    @cached_property
    def _rarities(self) -> dict[str, float]:
        pieces = sum(self._lengths.values())
        return {term: _idf(sum(its.values()), pieces) for term, its in self._counts.items()}

    def blocks(self, favoured: list[int]) -> Iterator[dict[int, float]]:
        """Rows and their scores, roughly best first. `favoured` sessions' rows come sooner."""
        if not self.session_scores:
            return
        tool_weight = 1 if self._query.looks_like_an_error else TOOL_WEIGHT
        sql = f"""SELECT rowid,
                -bm25(search, 1, {_PREVIOUS_WEIGHT}) * iif(rowid & 1, {tool_weight}, 1) AS score
            FROM search WHERE search MATCH ? AND {self._in_scope} AND bm25(search, 1, 0) < 0
            ORDER BY score * iif({self._in_scope}, {_FAVOUR}, 1) DESC, rowid LIMIT ? OFFSET ?"""
        expression = self._query.expression("text", self._sought.values())
        values = expression, self._scope, msgspec.json.encode(favoured).decode()
        together = self._together()
        best = 0.0
        done = 0
        for round_ in count():
            wanted = BLOCK * 4**round_
            rows = self._db.rows(sql, *values, wanted, done)
            best = best or max((score for _, score in rows), default=1)
            for start in range(0, len(rows), BLOCK):
                yield {
                    row: _ROW_WEIGHT * score / best
                    + _PAIR_WEIGHT * together[row] * (tool_weight if row & 1 else 1)
                    + self.session_scores.get(row >> SESSION_SHIFT, 0)
                    for row, score in rows[start : start + BLOCK]
                }
            if len(rows) < wanted:
                return
            done += wanted


def _idf(holders: int, among: int) -> float:
    return math.log(1 + (max(0, among - holders) + 0.5) / (holders + 0.5))
