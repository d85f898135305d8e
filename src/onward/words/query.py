"""Turning anything a person types into an FTS5 query."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from onward.base.errors import UsageError
from onward.base.text import plain
from onward.words.periods import Period, period_in
from onward.words.tokens import UNSPACED, composed, identifier_parts, spaced

MAX_QUERY_LENGTH = 10_000
# Nobody types this many words; they were pasted.
_MOST_TYPED_WORDS = 40
_WORD = r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+"
_QUOTED = r'["“„]([^"“”„]+)["”“]'
_PASTED = r'\n|\bFile "[^"]{1,1000}", line \d'
_ERROR_LABEL = r"(?:Error|Exception|error|ERROR|fatal|panic): "
_ERROR_LIKE = (
    r"[a-z](?:Error|Exception)\b|\b(?:[Ee]rror|fatal|panic|FAIL(?:ED)?|ERR)[:\[!]|\bFAILED\b"
    r"|Traceback|\bE[A-Z]{4,}\b|[Nn]o such file|not found|[Pp]ermission denied|exit (?:code|status)"
)
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also am an and any are as at be because been before being both
        but by can could d did didn do does doesn doing don each for from had has have having he
        her here hers him his how i if in into is isn it its just ll m me might more most my no nor
        not of on once only or other our ours own re s shall she should so some such t than that
        the their theirs them then there these they this those through to too until us ve very was
        wasn we were what when where which while who whom whose why will with would you your
        yours""",
    )
)


class Query:
    """Quoted phrases must all be there. Other words count as far as they are.

    In pasted text, such as a traceback, quotation marks are part of the text and demand nothing.
    """

    def __init__(self, text: str, exact: bool = False) -> None:
        if len(text) > MAX_QUERY_LENGTH:
            raise UsageError(
                f"A query can be at most {MAX_QUERY_LENGTH:,} characters.", "invalid_query"
            )
        text = composed(text)
        self.text = plain(text) if exact else plain(text).strip()
        self.exact = exact
        quoted = [] if exact or _is_pasted(self.text) else re.findall(_QUOTED, self.text)
        self.phrases = [phrase for each in quoted if (phrase := " ".join(_words(each)))]
        self.literal = quoted[0] if quoted and len(quoted[0]) + 2 == len(self.text) else self.text
        """What a substring search looks for."""
        self._unquoted = re.sub(_QUOTED, " ", self.text) if quoted else self.text
        terms = _terms_in(self._unquoted)
        content = _without_stop_words(terms)
        # "In March" says when, not what. A date in figures may be part of a name as well.
        if (period := self.period()) and re.search("[a-z]", period.words):
            content = _without_stop_words(_terms_in(self._without(period.words))) or content
        chosen = content if content or self.phrases else terms
        self.terms = list(dict.fromkeys(self.phrases + chosen))

    def _without(self, words: str) -> str:
        return re.sub(re.escape(words), " ", self._unquoted, count=1, flags=re.IGNORECASE)

    @cached_property
    def looks_like_an_error(self) -> bool:
        return bool(re.search(_ERROR_LIKE, self.text))

    def period(self, latest: int | None = None) -> Period | None:
        """The time that it asks about. A date in pasted text or an error is no such thing."""
        period = None if self.exact else period_in(self._unquoted, latest)
        return None if not period or self.looks_like_an_error or _is_pasted(self.text) else period

    @property
    def has_meaning(self) -> bool:
        """False where only these very characters will do, as for a phrase, a path or a hash."""
        is_name = " " not in self.text and not re.fullmatch(
            r"(?:[^\W\d_]|[-'’?？。，])+", self.text
        )
        return bool(self.terms) and not (self.exact or self.phrases or is_name)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Content words that follow one another."""
        terms = set(self.terms)
        words = [word for word in _words(self._unquoted) if word in terms]
        return list(dict.fromkeys(pair for pair in pairwise(words) if pair[0] != pair[1]))

    def may_be_cut_short(self, term: str) -> bool:
        """Whether a term that is nowhere as it stands may be tried as the start of a word."""
        return len(term) >= 3 and term not in self.phrases and len(self.terms) <= 3

    @property
    def is_worth_a_scan(self) -> bool:
        """The middle of a word is in no index, so such a query is sought as a substring too."""
        is_fragment = self.exact or not self.terms or len(self.literal.split()) == 1
        return bool(self.literal and (is_fragment or self.phrases))

    def expression(self, column: str, sought: Iterable[str]) -> str:
        """For MATCH: all phrases, in `column`, and any of the expressions that are `sought`."""
        any_term = " OR ".join(sought)
        return " AND ".join(
            [*(f"{column} : {quote(each)}" for each in self.phrases), f"({any_term})"]
        )


def quote(term: str) -> str:
    """Terms hold only letters, digits and spaces, so there is nothing to escape."""
    return f'"{term}"'


def any_of(terms: Iterable[str]) -> str:
    return f"({' OR '.join(map(quote, terms))})"


def content_terms(text: str, or_all: bool = True) -> list[str]:
    """The terms of a text of any length. `or_all` is for one that has only stop words."""
    terms = _terms_in(text)
    return _without_stop_words(terms) or (terms if or_all else [])


def _is_pasted(text: str) -> bool:
    if re.fullmatch(_QUOTED, text):
        return False
    unquoted = re.sub(_QUOTED, " ", text)
    is_long = len(unquoted.split()) > _MOST_TYPED_WORDS
    return is_long or bool(re.search(_PASTED, text) or re.search(_ERROR_LABEL, unquoted))


def _words(text: str) -> list[str]:
    return re.findall(_WORD, spaced(text).lower())


def _terms_in(text: str) -> list[str]:
    return [term for chunk in text.split() for term in _terms(chunk)]


def _without_stop_words(terms: list[str]) -> list[str]:
    return [term for term in terms if not _STOP_WORDS.issuperset(term.split())]


def _terms(chunk: str) -> list[str]:
    """What one space-free piece of a query stands for: itself as a whole, then its parts."""
    words = _words(chunk)
    if "'" in chunk or "’" in chunk:
        words = words[:1] + [word for word in words[1:] if word not in _STOP_WORDS]
    whole = [" ".join(words)] if 1 < len(words) <= 12 else []
    if chunk.isascii():
        return whole + words + [part.lower() for part in identifier_parts(chunk)]
    # Most Chinese and Japanese words are two characters long, and one character says too little.
    parts = []
    for run in re.findall(f"[{UNSPACED}]+|[^{UNSPACED}]+", chunk):
        if re.match(f"[{UNSPACED}]", run):
            parts += [f"{first} {second}" for first, second in pairwise(run)] or [run]
        else:
            parts += _words(run) + [part.lower() for part in identifier_parts(run)]
    return whole + parts


def sample_of(title: str) -> str:
    """A few of a title's words, to show what a search is like."""
    words = [term for term in Query(title).terms if term.isalpha()]
    return " ".join([word for word in words if len(word) > 3][:3] or words[:1])
