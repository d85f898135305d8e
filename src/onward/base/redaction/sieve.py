"""Which of many hints a text may hold, at the cost of one pass over it."""

import re
from collections.abc import Iterable

_LETTERS = bytes(
    byte if byte > 127 or chr(byte).isalpha() or chr(byte) == "_" else 32 for byte in range(256)
)
# Characters. A hook reads so few that compiling the pattern would cost more than it saves.
_SEARCHED_DIRECTLY = 10_000
_MOST_REMEMBERED = 100_000


def _words(lowered: str) -> list[bytes]:
    return lowered.encode(errors="replace").translate(_LETTERS).split()


class Sieve:
    """Logs repeat their words, so it remembers those that hold no hint."""

    def __init__(self, hints: Iterable[str]) -> None:
        stems = {hint: max(_words(hint.lower()), key=len) for hint in hints}
        self._stems = [(hint, stem.decode()) for hint, stem in stems.items()]
        self._pattern = b"|".join(map(re.escape, sorted(set(stems.values()))))
        self._direct_left = _SEARCHED_DIRECTLY
        self._plain: set[bytes] = set()

    def hints_in(self, lowered: str) -> set[str]:
        """All that are in the text, and perhaps more."""
        if (left := self._direct_left - len(lowered)) > 0:
            self._direct_left = left
            return {hint for hint, stem in self._stems if stem in lowered}
        if len(self._plain) > _MOST_REMEMBERED:
            self._plain = set()
        words = set(_words(lowered)) - self._plain
        telling = set(filter(re.compile(self._pattern).search, words))
        self._plain |= words - telling
        if not telling:
            return set()
        # As text, since searching bytes is several times slower to start.
        joined = b" ".join(telling).decode()
        return {hint for hint, stem in self._stems if stem in joined}
