"""Which of many hints a text may hold, at the cost of one pass over it."""

from collections.abc import Iterable
from itertools import filterfalse

_LETTERS = bytes(
    byte if byte > 127 or chr(byte).isalpha() or chr(byte) == "_" else 32 for byte in range(256)
)
# Bytes. A shorter stem is in too many words to rule anything out.
_SHORTEST_STEM = 3
_MOST_REMEMBERED = 100_000


def _words(lowered: str) -> list[bytes]:
    return lowered.encode(errors="replace").translate(_LETTERS).split()


class Sieve:
    """Logs repeat their words, so it searches each word once and remembers what it holds."""

    def __init__(self, hints: Iterable[str]) -> None:
        self._always: set[str] = set()
        self._by_stem: dict[str, set[str]] = {}
        for hint in hints:
            stem = max(_words(hint.lower()), key=len, default=b"").decode("latin-1")
            is_short = len(stem) < _SHORTEST_STEM
            (self._always if is_short else self._by_stem.setdefault(stem, set())).add(hint)
        self._plain: set[bytes] = set()
        self._telling: dict[bytes, set[str]] = {}

    def hints_in(self, lowered: str) -> set[str]:
        """All that are in the text, in any letter case, and perhaps more."""
        if len(self._plain) + len(self._telling) > _MOST_REMEMBERED:
            self._plain, self._telling = set(), {}
        plain, telling = self._plain, self._telling
        words = set(filterfalse(plain.__contains__, _words(lowered)))
        found = [telling[word] for word in words if word in telling]
        if new := words.difference(telling):
            searched = self._search(new)
            found += searched.values()
            # Only now, so that another thread never takes a word for plain too early.
            telling.update(searched)
            plain.update(new.difference(searched))
        return self._always.union(*found)

    def _search(self, words: set[bytes]) -> dict[bytes, set[str]]:
        found: dict[bytes, set[str]] = {}
        joined = b" %b " % b" ".join(words)
        # As text, since searching bytes is several times slower to start.
        text = joined.decode("latin-1")
        for stem in [stem for stem in self._by_stem if stem in text]:
            end = 0
            while (at := text.find(stem, end)) >= 0:
                start, end = text.rfind(" ", 0, at) + 1, text.find(" ", at)
                found.setdefault(joined[start:end], set()).update(self._by_stem[stem])
        return found
