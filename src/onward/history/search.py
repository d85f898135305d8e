"""Ranking messages for a query."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from onward.base.database import Database
from onward.base.query import Query, quote
from onward.base.snippet import Matcher
from onward.history.index import PIECE_BITS, SESSION_SHIFT, pieces
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.history.sessions import Filter

# Candidates are ranked in blocks of this many, so a later page never reorders an earlier one.
_BLOCK = 300
_PREVIOUS_WEIGHT = 0.5
_SESSION_WEIGHT = 0.2
_TOOL_WEIGHT = 0.45
_LITERAL_BOOST = 1.3
_REPEAT_PENALTY = 0.5
_SAME_SESSION_PENALTY = 0.9
_ERROR_LIKE = (
    r"[a-z](?:Error|Exception)\b|\b(?:[Ee]rror|fatal|panic|FAIL(?:ED)?|ERR)[:\[!]|\bFAILED\b"
    r"|Traceback|\bE[A-Z]{4,}\b|[Nn]o such file|not found|[Pp]ermission denied|exit (?:code|status)"
)


class Found(NamedTuple):
    session: int
    number: int
    role: str
    at: int | None
    text: str
    """The part of the message that matched."""
    score: float


class _Candidate(NamedTuple):
    found: Found
    is_copy: bool
    whole_text: int
    """A hash, to know the same message or the same words again."""


class Search:
    def __init__(self, db: Database, query: Query, scope: Filter) -> None:
        self._db = db
        self._query = query
        self._scope = scope
        where, self._scope_values = scope.sql()
        self._in_scope = f"(SELECT id FROM sessions WHERE {where})"
        self._uses_index = bool(query.terms) and not query.exact
        self._counts = {term: self._count(term) for term in query.terms if self._uses_index}
        self._prefixes = frozenset(
            term
            for term, counts in self._counts.items()
            if not counts and query.may_be_cut_short(term)
        )
        self._counts |= {term: self._count(term, "*") for term in self._prefixes}
        self.matcher = Matcher(query, self._prefixes)

    def _count(self, term: str, suffix: str = "") -> dict[int, int]:
        """How many pieces of each session hold the term."""
        sql = f"""SELECT rowid >> {SESSION_SHIFT} AS session, count(*) FROM search
            WHERE search MATCH ? AND session IN {self._in_scope} GROUP BY 1"""
        return dict(self._db.rows(sql, f"text : {quote(term)}{suffix}", *self._scope_values))

    def results(self) -> Iterator[Found]:
        """Best first, one for each message."""
        nothing = True
        if self._uses_index and any(self._counts.values()):
            for found in self._ranked(self._indexed_blocks()):
                nothing = False
                yield found
        if nothing and self._query.is_worth_a_scan:
            yield from self._ranked(self._literal_blocks())

    def _within_dates(self, found: Found) -> bool:
        return found.at is None or self._scope.covers(found.at)

    def _candidate(self, message: int, piece: int | None, score: float) -> _Candidate:
        session, number = message >> NUMBER_BITS, message & MAX_NUMBER
        role, at, text, inherited = self._db.rows(
            """SELECT role, at, text, inherited FROM messages, sessions
            WHERE messages.id = ? AND sessions.id = ?""",
            message,
            session,
        )[0]
        part = text if piece is None else pieces(text, role == "tool")[piece]
        found = Found(session, number, role, at, part, score)
        return _Candidate(found, number <= inherited, hash(text))

    def _indexed_blocks(self) -> Iterator[list[_Candidate]]:
        query = self._query
        tool_weight = 1 if re.search(_ERROR_LIKE, query.text) else _TOOL_WEIGHT
        sql = f"""SELECT rowid,
                -bm25(search, 1, {_PREVIOUS_WEIGHT}) * iif(rowid & 1, {tool_weight}, 1) AS score
            FROM search
            WHERE search MATCH ? AND rowid >> {SESSION_SHIFT} IN {self._in_scope}
                AND bm25(search, 1, 0) < 0
            ORDER BY score DESC, rowid LIMIT ? OFFSET ?"""
        values = [query.expression("text", self._prefixes), *self._scope_values]
        session_scores = self._session_scores()
        is_compound = len(query.terms) > 1 or not query.literal.isalnum()
        best = 0.0
        done = 0
        for round_ in count():
            wanted = _BLOCK * 4**round_
            rows = self._db.rows(sql, *values, wanted, done)
            for start in range(0, len(rows), _BLOCK):
                block = []
                for rowid, score in rows[start : start + _BLOCK]:
                    best = best or score
                    score = (1 - _SESSION_WEIGHT) * score / best
                    score += _SESSION_WEIGHT * session_scores.get(rowid >> SESSION_SHIFT, 0)
                    each = self._candidate(
                        rowid >> PIECE_BITS, rowid % (1 << PIECE_BITS) >> 1, score
                    )
                    if is_compound and self.matcher.holds_literal(each.found.text):
                        each = each._replace(
                            found=each.found._replace(score=score * _LITERAL_BOOST)
                        )
                    block.append(each)
                yield block
            if len(rows) < wanted:
                return
            done += wanted

    def _session_scores(self) -> dict[int, float]:
        """BM25 of each whole session, over pieces rather than words, as a share of the best."""
        where, values = self._scope.sql()
        lengths = dict(self._db.rows(f"SELECT id, spoken FROM sessions WHERE {where}", *values))
        mean = sum(lengths.values()) / len(lengths)
        scores: dict[int, float] = {}
        for counts in self._counts.values():
            rarity = math.log(1 + (len(lengths) - len(counts) + 0.5) / (len(counts) + 0.5))
            for session, times in counts.items():
                damping = 1.2 * (0.25 + 0.75 * lengths[session] / mean)
                scores[session] = scores.get(session, 0) + rarity * times / (times + damping)
        best = max(scores.values())
        return {session: score / best for session, score in scores.items()}

    def _literal_blocks(self) -> Iterator[list[_Candidate]]:
        """Messages that hold the query as it stands, in any letter case, newest session first."""
        literal = self._query.literal
        # LIKE ignores case only in ASCII, so other cased letters are left for the matcher.
        pattern = "".join(
            "\\" + letter if letter in "\\%_" else
            letter if letter.isascii() or letter.lower() == letter.upper() else "_"
            for letter in literal
        )  # fmt: skip
        sql = """SELECT id, role FROM messages
            WHERE id BETWEEN ? AND ? AND searchable AND text LIKE ? ESCAPE '\\'"""
        where, values = self._scope.sql()
        order = "ORDER BY inherited > 0, updated_at DESC, ref"
        block: list[_Candidate] = []
        for session in self._db.column(f"SELECT id FROM sessions WHERE {where} {order}", *values):
            for message, role in self._db.rows(sql, *id_range(session), f"%{pattern}%"):
                each = self._candidate(message, None, _TOOL_WEIGHT if role == "tool" else 1)
                if self.matcher.holds_literal(each.found.text):
                    block.append(each)
                if len(block) == _BLOCK:
                    yield block
                    block = []
        yield block

    def _ranked(self, blocks: Iterator[list[_Candidate]]) -> Iterator[Found]:
        seen: set[tuple[int, int]] = set()
        repeats: Counter[int] = Counter()
        from_session: Counter[int] = Counter()
        ceiling = 1.0
        scale = 0.0
        for block in blocks:
            block = [each for each in block if self._within_dates(each.found)]
            originals = {each.whole_text for each in block if not each.is_copy}
            kept = []
            for each in sorted(block, key=lambda each: -each.found.score):
                found, text = each.found, each.whole_text
                is_copy = each.is_copy and (text in originals or text in repeats)
                if is_copy or (found.session, text) in seen:
                    continue
                seen.add((found.session, text))
                score = found.score * _REPEAT_PENALTY ** min(repeats[text], 8)
                score *= _SAME_SESSION_PENALTY ** min(from_session[found.session], 8)
                repeats[text] += 1
                from_session[found.session] += 1
                kept.append(found._replace(score=score))
            for found in sorted(kept, key=lambda found: -found.score):
                scale = scale or found.score
                ceiling = min(ceiling, found.score / scale)
                yield found._replace(score=ceiling)
