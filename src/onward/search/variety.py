"""Keeping a page of hits varied."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

_REPEAT_PENALTY = 0.5
_SAME_SESSION_PENALTY = 0.85
_MOST_PENALTIES = 12
# Shorter texts that differ in a number, such as "use port 80", are not the same thing said again.
_LEAST_FOLDED = 160
_FIGURES = re.compile(r"\b[a-f]{0,6}\d[\da-f]*")
_COMPARED = 1_000
_SPACES_AND_FIGURES = bytes(range(33)) + b"0123456789abcdef"


class Found(NamedTuple):
    session: int
    number: int
    role: str
    at: int | None
    text: str
    """The part of the message that matched."""
    score: float
    folded: int = 0
    """How many near-identical hits in the session this one stands for."""
    similarity: float | None = None


class Candidate(NamedTuple):
    found: Found
    is_copy: bool
    whole_text: str


def _fingerprinter() -> Callable[[str], int]:
    """Equal for texts that differ only in spacing, letter case, numbers, times and hashes."""
    firsts: dict[bytes, str] = {}
    without_figures = cache(lambda text: "".join(_FIGURES.sub("0", text).split()))

    def fingerprint(text: str) -> int:
        # Figures are slow to find, so they are sought only in texts that agree in their outline.
        text = text[:_COMPARED].lower()
        outline = text.encode("ascii", "ignore").translate(None, _SPACES_AND_FIGURES)
        first = firsts.setdefault(outline, text)
        is_same = text == first or without_figures(text) == without_figures(first)
        return hash(outline if is_same else (outline, without_figures(text)))

    return fingerprint


def varied(blocks: Iterable[list[Candidate]]) -> Iterator[Found]:
    """Best first. A session's repeats are folded; other sessions' and its further hits sink."""
    messages: set[tuple[int, int]] = set()
    seen: set[tuple[int, int]] = set()
    repeats: Counter[int] = Counter()
    from_session: Counter[int] = Counter()
    fingerprint_of = _fingerprinter()
    ceiling, scale = 1.0, 0.0
    for block in blocks:
        originals = {each.whole_text for each in block if not each.is_copy}
        kept: dict[tuple[int, int], Found] = {}
        for found, is_copy, text in sorted(block, key=lambda each: -each.found.score):
            if (found.session, found.number) in messages:
                continue
            messages.add((found.session, found.number))
            fingerprint = fingerprint_of(found.text)
            key = found.session, fingerprint if len(found.text) >= _LEAST_FOLDED else hash(text)
            if key in kept:
                kept[key] = kept[key]._replace(folded=kept[key].folded + 1)
            if key in seen or (is_copy and (text in originals or fingerprint in repeats)):
                continue
            seen.add(key)
            score = found.score * _REPEAT_PENALTY ** min(repeats[fingerprint], _MOST_PENALTIES)
            score *= _SAME_SESSION_PENALTY ** min(from_session[found.session], _MOST_PENALTIES)
            repeats[fingerprint] += 1
            from_session[found.session] += 1
            kept[key] = found._replace(score=score)
        for found in sorted(kept.values(), key=lambda found: -found.score):
            scale = scale or found.score or 1
            ceiling = min(ceiling, found.score / scale)
            yield found._replace(score=ceiling)
