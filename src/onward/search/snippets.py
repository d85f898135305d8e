"""Showing where a query matched, in the original text."""

import re
from collections.abc import Iterator

from onward.words.query import Query
from onward.words.stems import stems
from onward.words.tokens import IDENTIFIER_PART, UNSPACED, composed, has_unspaced

SNIPPET_WIDTH = 240
_AROUND = 4_000
_WORD = r"\b[CcFfGg](?:\+\+|#)|(?<![^\W_])[^\W_]*?(?i:{})[^\W_]*"

Span = tuple[int, int]


def _folded(text: str) -> str:
    """In one case and of the same length. `re.IGNORECASE` would compare anew at each letter."""
    return text.replace("İ", "I").lower().replace("ς", "σ").replace("ı", "i")


def _places(part: str, text: str) -> Iterator[Span]:
    end = 0
    while part and (start := text.find(part, end)) >= 0:
        yield start, (end := start + len(part))


class Matcher:
    """Finds a query's words as the index does: by stem, and inside identifiers."""

    def __init__(self, query: Query, prefixes: frozenset[str] = frozenset()) -> None:
        words = [term for term in query.terms if " " not in term] + query.phrases
        words = [] if query.exact else words
        self._stems = {stem for word in words for stem in stems(word)}
        self._prefixes = tuple(stem for prefix in prefixes for stem in stems(prefix)[-1:])
        # A stem starts as its word does, which spares stemming nearly all the others.
        starts = {re.escape(stem[: 1 + (len(stem) > 2)]) for stem in self._stems}
        self._word = _WORD.format("|".join([*sorted(starts), r"[^\W\x00-\x7f]"]))
        unspaced = [term for term in query.terms if not term.isascii() and not query.exact]
        self._unspaced = [
            term.replace(" ", "") for term in unspaced if re.fullmatch(f"[ {UNSPACED}]+", term)
        ]
        self._literal = _folded(query.literal)
        self._literal_counts = (
            query.exact or not query.literal.isalpha() or not query.literal.isascii()
        )

    def holds_literal(self, text: str) -> bool:
        return self._literal in _folded(composed(text))

    def around_literal(self, text: str) -> str | None:
        """The part of a text, which may be very long, where it first holds the query."""
        text = composed(text)
        if (at := _folded(text).find(self._literal)) < 0:
            return None
        return text[max(0, at - _AROUND) : at + len(self._literal) + _AROUND]

    def _stem_of(self, word: str) -> str | None:
        stem = "".join(stems(word))
        return stem if stem in self._stems or stem.startswith(self._prefixes) else None

    def matches(self, text: str) -> list[tuple[Span, str]]:
        """Each match's place and what matched there, in order."""
        literal = [(span, "") for span in _places(self._literal, _folded(text))]
        found = []
        for term in self._unspaced:
            found += [(span, term) for span in _places(term, text)]
        latin = re.sub(f"[{UNSPACED}]", " ", text) if has_unspaced(text) else text
        for word in re.finditer(self._word, latin) if self._stems else ():
            if stem := self._stem_of(word[0]):
                found.append((word.span(), stem))
            elif not word[0][1:].islower():
                for part in re.finditer(IDENTIFIER_PART, word[0]):
                    if stem := self._stem_of(part[0]):
                        start = word.start() + part.start()
                        found.append(((start, start + len(part[0])), stem))
        return sorted(found + literal if self._literal_counts or not found else found)

    def snippet(self, text: str, width: int = SNIPPET_WIDTH) -> tuple[str, list[Span]]:
        """The stretch of the text that holds most of the query, and the matches within it."""
        line = " ".join(composed(text).split())
        matches = self.matches(line)[:300]

        def worth(index: int) -> int:
            reach = matches[index][0][0] + width * 3 // 4
            near = {what for (_, end), what in matches[index : index + 40] if end <= reach}
            return len(near) + 100 * (matches[index][1] == "")

        anchor = matches[max(range(len(matches)), key=worth)][0][0] if matches else 0
        start = max(0, min(anchor - width // 5, len(line) - width))
        if start and (space := line.find(" ", start - 1, anchor)) >= 0:
            start = space + 1
        end = start + width
        if end < len(line) and (space := line.rfind(" ", end - width // 10, end + 1)) > anchor:
            end = space
        lead = "…" if start else ""
        shift = len(lead) - start
        spans: list[Span] = []
        for (first, last), _ in matches:
            if start <= first < end:
                first, last = first + shift, min(last, end) + shift
                if spans and first <= spans[-1][1]:
                    first, last = spans[-1][0], max(last, spans.pop()[1])
                spans.append((first, last))
        return lead + line[start:end] + ("…" if end < len(line) else ""), spans
