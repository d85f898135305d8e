"""Ranking a few thousand texts at most. They are indexed for each query, so never out of date."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import apsw

from onward.search.snippets import Matcher
from onward.words.inflections import forms
from onward.words.query import Query, any_of, quote
from onward.words.tokens import TOKENIZER, indexable

_USUAL_LENGTH = 300


class Ranked(NamedTuple):
    position: int
    score: float
    coverage: float
    """The share of the query's words that the text holds."""


def rank_texts(query: Query, texts: Sequence[str]) -> tuple[list[Ranked], Matcher]:
    """Those that match, best first, and the means to show where."""
    postings: dict[str, set[int]] = {}
    prefixes = set()
    if texts and not query.exact:
        with closing(apsw.Connection(":memory:")) as db, db:
            db.execute(f"CREATE VIRTUAL TABLE t USING fts5(x, content='', tokenize='{TOKENIZER}')")
            db.executemany(
                "INSERT INTO t (rowid, x) VALUES (?, ?)", enumerate(map(indexable, texts))
            )

            def holding(expression: str) -> set[int]:
                return {row for (row,) in db.execute("SELECT rowid FROM t(?)", (expression,))}

            for term in query.terms:
                postings[term] = holding(any_of(forms(db, "t", term)))
                if not postings[term] and query.may_be_cut_short(term):
                    postings[term] = holding(quote(term) + "*")
                    prefixes.add(term)
    matcher = Matcher(query, frozenset(prefixes))
    words = [term for term in postings if " " not in term or not term.isascii()] or list(postings)
    ranked = []
    for position in set().union(*postings.values()):
        matched = [term for term, its in postings.items() if position in its]
        if set(query.phrases) <= set(matched):
            idf = sum(math.log(1 + len(texts) / len(postings[term])) for term in matched)
            brevity = (1 + len(texts[position]) / _USUAL_LENGTH) ** -0.15
            coverage = 1 if query.phrases else len(set(matched) & set(words)) / len(words)
            ranked.append(Ranked(position, idf * brevity, coverage))
    if not ranked and query.is_worth_a_scan:
        ranked = [Ranked(at, 1, 1) for at, text in enumerate(texts) if matcher.holds_literal(text)]
    return sorted(ranked, key=lambda each: (-each.score, each.position)), matcher
