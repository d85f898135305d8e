"""How near a query is to each stored passage. Every vector in scope is compared."""

from collections.abc import Iterable

import numpy

from onward.search.fusion import Fusion
from onward.search.semantic.embedder import Embedder, digest, integers
from onward.search.semantic.vectors import similarities

_NEAREST = 100
_NEAREST_IN_A_SESSION = 20
# A passage counts for more in a session that is about the same thing throughout.
_PASSAGES_OF_A_TOPIC = 5


class SessionCloseness:
    def __init__(
        self, embedder: Embedder, fusion: Fusion, sessions: Iterable[int], shift: int
    ) -> None:
        """A row's id is its session's, shifted this far, and then its offset."""
        self.fusion = fusion
        self._shift = shift
        self._sessions = {}
        self._near: list[tuple[float, int]] = []
        for stored in embedder.store.sessions(sessions):
            if not stored.vectors:
                continue
            found, offsets = similarities(stored.vectors, embedder.query), integers(stored.offsets)
            best = numpy.argsort(-found)[:_NEAREST_IN_A_SESSION]
            topic = float(found[best[:_PASSAGES_OF_A_TOPIC]].mean())
            self._sessions[stored.id] = offsets, integers(stored.digests), found, topic
            self._near += [
                (-float(found[at]), stored.id << shift | int(offsets[at]))
                for at in best[found[best] >= fusion.threshold]
            ]

    def nearest(self) -> list[int]:
        return list(dict.fromkeys(row for _, row in sorted(self._near)[:_NEAREST]))

    def similarity(self, row: int, text: str) -> float | None:
        session, offset = divmod(row, 1 << self._shift)
        if session not in self._sessions:
            return None
        offsets, digests, found, topic = self._sessions[session]
        at, end = offsets.searchsorted((offset, offset + 1)).tolist()
        if at == end or digests[at] != digest(text):
            return None
        nearest_part: float = max(found[at:end].tolist())
        return (nearest_part + topic) / 2

    def topic(self, session: int) -> float | None:
        return self._sessions[session][-1] if session in self._sessions else None
