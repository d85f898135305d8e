"""A query's terms as the hub's segments hold them."""

from typing import NamedTuple

from onward.hub.segments import COUNTS, LONGEST_TERM, Postings, form_key, joined_names, joined_pairs
from onward.words.query import Query
from onward.words.stems import tokens
from onward.words.tokens import spaced

_MOST_TERMS = 48
_GRADES = range(len(COUNTS))


class Sought(NamedTuple):
    term: str
    keys: tuple[str, ...]
    """A piece that has the term has them all. Only its text tells whether they stand in order."""
    is_prefix: bool = False

    def tsqueries(self) -> list[tuple[str, int]]:
        """Each with how many pieces of a segment that matches it have the term, roughly."""
        ending = ":*" if self.is_prefix else ""
        graded = [[f"'{grade}{key}'" for grade in _GRADES] for key in self.keys]
        graded[-1] = [each + ending for each in graded[-1]]
        if len(graded) == 1:
            return list(zip(graded[0], COUNTS, strict=True))
        return [(" & ".join(f"({' | '.join(each)})" for each in graded), 1)]

    def places(self, postings: Postings) -> set[int]:
        *first, last = self.keys
        return postings.places(last, self.is_prefix).intersection(*map(postings.places, first))


def sought_in(query: Query) -> list[Sought]:
    """Names as a whole come last, and are not among the query's own terms."""
    # A long word is likelier to be rare.
    chosen = set(sorted(query.terms, key=lambda it: -len(it.split()[0]))[:_MOST_TERMS])
    terms = [term for term in query.terms if term in chosen or term in query.phrases]
    found = [Sought(term, _keys(term)) for term in terms]
    names = sorted(joined_names(query.text))[:_MOST_TERMS]
    found += [Sought(f"_{name}", _keys(name)) for name in names]
    return [each for each in found if each.keys]


def as_prefix(sought: Sought) -> Sought:
    return Sought(sought.term, _keys(sought.term, in_any_form=False), True)


def _keys(term: str, in_any_form: bool = True) -> tuple[str, ...]:
    words = tokens(spaced(term))
    if len(words) == 1 and in_any_form:
        words = [form_key(words[0])]
    pairs = joined_pairs(words)
    alone = [word for word in words if not any(word in pair for pair in pairs)]
    return tuple(dict.fromkeys(key[:LONGEST_TERM] for key in pairs + alone))
