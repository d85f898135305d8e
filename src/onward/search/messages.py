"""Ranking messages for a query."""

import unicodedata
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import Protocol

from onward.base.redaction import redact
from onward.history.index import PIECE_BITS, SESSION_SHIFT, pieces
from onward.history.model import Filter
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.history.secrets import masked
from onward.history.sessions import withheld_copies
from onward.home import rechecks
from onward.home.database import Database
from onward.search.fusion import CLEARLY_NEAR, Fusion
from onward.search.keywords import BLOCK, TOOL_WEIGHT, Keywords
from onward.search.snippets import Matcher
from onward.search.variety import Candidate, Found, varied
from onward.words.query import Query

LITERAL_BOOST = 1.3
PERIOD_WEIGHT = 2
_NEAR_THE_PERIOD = 0.2


class Closeness(Protocol):
    """How near in meaning the rows of the search table are to the query."""

    fusion: Fusion

    def nearest(self) -> list[int]:
        """The best rows that reach the threshold."""

    def similarity(self, row: int, text: str) -> float | None:
        """None unless the row has a vector, made from this text."""

    def topic(self, session: int) -> float | None:
        """How near the session is as a whole. None unless it has vectors."""


class Search:
    def __init__(
        self, db: Database, query: Query, scope: Filter, closeness: Closeness | None = None
    ) -> None:
        self._db = db
        self._query = query
        self._scope = scope
        self._closeness = closeness
        self.keywords = Keywords(db, query, scope)
        self._withheld = cache(partial(withheld_copies, db))
        self._is_unchecked = cache(partial(rechecks.holds, db))
        spans = self.keywords.spans
        self._period = query.period(max((last for _, last in spans.values()), default=None))
        self.matcher = Matcher(query, self.keywords.prefixes)

    def results(self) -> Iterator[Found]:
        """Best first, one for each message."""
        has_words = bool(self.keywords.session_scores)
        ways = [self._indexed_blocks()]
        if self._query.is_worth_a_scan:
            # The very characters, inside a word, come before what only means something like them.
            ways.insert(has_words, self._literal_blocks())
        for blocks in ways:
            ranked = varied(blocks)
            if first := next(ranked, None):
                yield from chain([first], ranked)
                return

    def is_weak(self, found: Found) -> bool:
        if self._closeness and self._closeness.fusion.is_near(found.similarity, CLEARLY_NEAR):
            return False
        if self.matcher.holds_literal(found.text):
            return False
        return self.keywords.misses_most(found.session, found.number)

    def _candidate(self, message: int, piece: int | None, score: float) -> Candidate | None:
        """None if it is outside the dates asked for, or has gone since its vector was made."""
        session, number = message >> NUMBER_BITS, message & MAX_NUMBER
        sql = """SELECT messages.id, role, at, text, inherited, title, ref FROM messages, sessions
            WHERE messages.id BETWEEN ? AND ? AND sessions.id = ? AND searchable LIMIT 1"""
        # A title is row 0, and leads to the first message.
        ids = id_range(session, number, number or MAX_NUMBER)
        for key, role, at, text, inherited, title, ref in self._db.rows(sql, *ids, session):
            if key & MAX_NUMBER <= inherited and key & MAX_NUMBER <= self._withheld(session):
                return None
            if self._is_unchecked(ref):
                text, title = redact(text), masked(title)
            parts = [title or ""] if not number else [text]
            parts = pieces(text, role == "tool")[piece:] if number and piece is not None else parts
            if parts and (at is None or self._scope.covers(at)):
                found = Found(session, key & MAX_NUMBER, role, at, parts[0], score)
                return Candidate(found, 0 < number <= inherited, text)
        return None

    def _nearness(self, session: int, at: int | None = None) -> float:
        span = (at, at) if at else self.keywords.spans[session]
        return self._period.nearness(*span) if self._period else 0

    def _indexed_blocks(self) -> Iterator[list[Candidate]]:
        keywords = self.keywords
        sessions = keywords.session_scores if self._period else ()
        blocks = keywords.blocks([at for at in sessions if self._nearness(at) > _NEAR_THE_PERIOD])
        nearest = self._closeness.nearest() if self._closeness else []
        yield self._scored(next(blocks, {}), nearest, self._closeness)
        # Fused scores compare only within one block, so the rest go by their words.
        yield from (self._scored(block, [], None) for block in blocks)

    def _scored(
        self, by_words: dict[int, float], by_meaning: list[int], closeness: Closeness | None
    ) -> list[Candidate]:
        query, of_session = self._query, self.keywords.session_scores
        is_compound = len(query.terms) > 1 or not query.literal.isalnum()
        rows = {row: of_session.get(row >> SESSION_SHIFT, 0) for row in by_meaning} | by_words
        block, scores, similarities = [], [], []
        for row, score in rows.items():
            if not (each := self._candidate(row >> PIECE_BITS, row % (1 << PIECE_BITS) >> 1, 0)):
                continue
            found = each.found
            similarity = closeness.similarity(row, found.text) if closeness else None
            if row not in by_words and similarity is None:
                continue
            if is_compound and self.matcher.holds_literal(found.text):
                score *= LITERAL_BOOST
            block.append(each)
            scores.append(score + PERIOD_WEIGHT * self._nearness(found.session, found.at))
            similarities.append(similarity)
        if closeness:
            scores = self._fused(closeness, [each.found for each in block], scores, similarities)
        return [
            Candidate(found._replace(score=score, similarity=similarity), is_copy, text)
            for (found, is_copy, text), score, similarity in zip(
                block, scores, similarities, strict=True
            )
        ]

    def _fused(
        self,
        closeness: Closeness,
        block: list[Found],
        scores: list[float],
        similarities: list[float | None],
    ) -> list[float]:
        """Tool output has no vectors, and a stray word in it must not outrank what is meant.

        So where even the best such row is a weak match, each takes its session's similarity.
        """
        unknown = [at for at, each in enumerate(similarities) if each is None]
        if unknown and self.is_weak(block[max(unknown, key=scores.__getitem__)]):
            similarities = [
                closeness.topic(found.session) if each is None else each
                for found, each in zip(block, similarities, strict=True)
            ]
        return closeness.fusion.scores(scores, similarities)

    def _literal_blocks(self) -> Iterator[list[Candidate]]:
        """Messages that hold the query as it stands, in any letter case, newest session first."""
        literal = self._query.literal
        patterns = {_like(literal), _like(unicodedata.normalize("NFD", literal))}
        holds = " OR ".join(["text LIKE ? ESCAPE '\\'"] * len(patterns))
        sql = f"SELECT id, role FROM messages WHERE id BETWEEN ? AND ? AND searchable AND ({holds})"
        where, values = self._scope.sql()
        order = "ORDER BY inherited > 0, updated_at DESC, ref"
        block: list[Candidate] = []
        for session in self._db.column(f"SELECT id FROM sessions WHERE {where} {order}", *values):
            for message, role in self._db.rows(sql, *id_range(session), *patterns):
                each = self._candidate(message, None, TOOL_WEIGHT if role == "tool" else 1)
                if each and (around := self.matcher.around_literal(each.found.text)):
                    block.append(each._replace(found=each.found._replace(text=around)))
                if len(block) == BLOCK:
                    yield block
                    block = []
        yield block


def _like(literal: str) -> str:
    """LIKE ignores case only in ASCII, so other cased letters are left for the matcher."""
    pattern = "".join(
        "\\" + letter if letter in "\\%_" else
        letter if letter.isascii() or letter.lower() == letter.upper() else "_"
        for letter in literal
    )  # fmt: skip
    return f"%{pattern}%"
