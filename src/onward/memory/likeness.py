"""Whether a new memory says what an old one does."""

from onward.memory.revision import Revision
from onward.words.query import content_terms
from onward.words.stems import stems

_CLOSE = 0.55


def is_same_text(first: str, second: str) -> bool:
    return first.split() == second.split()


def _content_stems(text: str) -> set[tuple[str, ...]]:
    return {stems(term) for term in content_terms(text)}


def closest(text: str, others: list[Revision]) -> Revision | None:
    """The memory that shares most of its content words with the text, if any comes close."""
    ours = _content_stems(text)
    starts = {stem[0][:3] for stem in ours if stem}

    def likeness(other: Revision) -> float:
        lowered = other.content.lower()
        if sum(start in lowered for start in starts) < len(starts) / 3:
            return 0
        theirs = _content_stems(other.content)
        if len(ours & theirs) < 2:
            return 0
        return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)

    best = max(others, key=likeness, default=None)
    return best if best and likeness(best) >= _CLOSE else None
