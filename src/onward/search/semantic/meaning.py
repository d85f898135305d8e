"""What search by meaning adds to one query, or why it adds nothing."""

import time
from collections.abc import Sequence

from onward.base.text import counted
from onward.history.index import SESSION_SHIFT, pieces
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.folder import Home
from onward.search import passages
from onward.search.fusion import Fusion
from onward.search.semantic.closeness import SessionCloseness
from onward.search.semantic.embedder import Embedder, Text
from onward.search.semantic.model import Model
from onward.search.semantic.vectors import similarities

# How far from unrelated towards identical a text must be, to be a hit with no word in common.
_USUAL_THRESHOLD = 0.33
# What was saved a moment ago is embedded by the search itself, for about this long.
_SECONDS_FOR_NEW_TEXTS = 1


def parts_of(owner: str, text: str) -> list[Text]:
    """A model reads only so much at once."""
    return [Text(owner, piece) for piece in pieces(text, False)]


class Meaning:
    def __init__(
        self,
        home: Home,
        sessions: Sessions,
        model: Model,
        query: str,
        fusion: str | None,
        threshold: float | None,
    ) -> None:
        self._sessions = sessions
        self._embedder = Embedder(model, home.config.embedding, home.vectors, query)
        settings, baseline = home.config.search, self._embedder.baseline()
        usual = baseline + _USUAL_THRESHOLD * (1 - baseline)
        least = next(each for each in (threshold, settings.threshold, usual) if each is not None)
        self.fusion = Fusion(fusion or settings.fusion, baseline, least)
        self._waiting: list[str] = []

    @property
    def notice(self) -> str | None:
        waiting = " and ".join(self._waiting)
        return (
            f"Only keywords were used for {waiting}: `onward embed` catches up."
            if waiting
            else None
        )

    def of_texts(self, texts: Sequence[tuple[str, str]]) -> list[float | None]:
        """The similarity of each text, given with the ref of the memory or doc that it is from."""
        parts = [parts_of(*each) for each in texts]
        vectors = self._embedder.store.texts(owner for owner, _ in texts)
        deadline = time.monotonic() + _SECONDS_FOR_NEW_TEXTS
        for _ in self._embedder.add_texts([each for its in parts for each in its], vectors):
            if time.monotonic() > deadline:
                break
        known = [b"".join(vectors.get(each.key, b"") for each in its) for its in parts]
        if missing := known.count(b""):
            self._waiting.append(counted(missing, "memory or passage", "memories or passages"))
        query = self._embedder.query
        return [float(similarities(its, query).max()) if any(its) else None for its in known]

    def of_history(self, scope: Filter) -> SessionCloseness:
        wanted = passages.stamps(self._sessions.db, scope)
        # A session that has only grown since is nearly all there, and is the usual case.
        if missing := len(wanted.keys() - self._embedder.store.stamps().keys()):
            self._waiting.append(counted(missing, "session"))
        return SessionCloseness(self._embedder, self.fusion, wanted, SESSION_SHIFT)
