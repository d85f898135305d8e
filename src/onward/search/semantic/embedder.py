"""Making the vectors that are missing."""

import textwrap
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import apsw
import numpy

from onward.base.errors import OnwardError
from onward.home.config import EmbeddingSettings
from onward.home.database import Database
from onward.search.semantic.model import Model, RefusedError
from onward.search.semantic.store import SessionVectors, TextKey, VectorStore
from onward.search.semantic.vectors import Floats, packed, unit

# How alike a model finds texts that have nothing in common differs widely: 0.05 for one, 0.75
# for another. These show where its scale starts.
_UNRELATED = (
    "The migration adds an index to the orders table.",
    "Simmer the lentils for twenty minutes, then add lemon.",
    "Which moon of Saturn has a thick atmosphere?",
    "She scored twice in the second half of the final.",
    "The violin sonata was first performed in Vienna.",
)
_HIGHEST_BASELINE = 0.8
# A long session is saved on the way, so that stopping loses little.
_SAVED_EVERY = 256
# Halving stops here, even if a prefix alone fills the model.
_SHORTEST_HALVED = 100
# A model reads only the start of a text, so a longer query is the mean of its parts.
_QUERY_PART = 800
_INTEGER = "<u4"
Key = TypeVar("Key")


class Text(NamedTuple):
    owner: str
    text: str

    @property
    def key(self) -> TextKey:
        return self.owner, digest(self.text)


class _Made(NamedTuple):
    rows: list[Floats]
    """One for each piece of a text. A refused piece has zeros, so it is not sent again."""
    is_complete: bool


def digest(text: str) -> int:
    return zlib.crc32(text.encode())


def _halves(text: str) -> tuple[str, str]:
    """Cut between words, where there are any."""
    middle = len(text) // 2
    cut = max(text.rfind(gap, middle // 2, middle) for gap in " \n") + 1 or middle
    return text[:cut], text[cut:]


def integers(data: bytes) -> "numpy.typing.NDArray[numpy.uint32]":
    return numpy.frombuffer(data, _INTEGER)


class Embedder:
    """It starts with one text, a query's if there is one, to learn the vectors' length."""

    def __init__(
        self,
        model: Model,
        settings: EmbeddingSettings,
        db: Database,
        query: str = _UNRELATED[0],
        batch: int | None = None,
    ) -> None:
        self.model = model
        self._batch = batch or model.batch
        self._prefix = settings.text_prefix
        parts = textwrap.wrap(query, _QUERY_PART) if len(query) > _QUERY_PART else [query]
        parts = [each for part in parts for each in self._parts(part, settings.query_prefix)]
        made = self._accepted(parts, settings.query_prefix)
        vectors = unit(numpy.array([row for each in made for row in each.rows]))
        self.query: Floats = unit(vectors.mean(axis=0))
        if not (made[0].is_complete or vectors.any()):
            raise OnwardError("endpoint_error", f"{model.name} refused this query.")
        self.refused: set[str] = set()
        """The texts that the model refused, whole or in part."""
        self.store = VectorStore(db, f"{model.name} {len(self.query)} {self._prefix}".strip())

    def _parts(self, text: str, prefix: str) -> list[str]:
        """The text, halved between words until the model reads each part to its end."""
        if len(text) < _SHORTEST_HALVED or self.model.reads_whole(prefix + text):
            return [text]
        return [part for half in _halves(text) for part in self._parts(half, prefix)]

    def _accepted(self, texts: Sequence[str], prefix: str) -> list[_Made]:
        """When the model refuses, halve the batch, then the text, then leave that piece out."""
        with suppress(RefusedError):
            rows = self.model.embed([prefix + text for text in texts])
            return [_Made([row], True) for row in rows]
        if middle := len(texts) // 2:
            return self._accepted(texts[:middle], prefix) + self._accepted(texts[middle:], prefix)
        if len(texts[0]) >= _SHORTEST_HALVED:
            first, last = (self._accepted([half], prefix)[0] for half in _halves(texts[0]))
            return [_Made(first.rows + last.rows, first.is_complete and last.is_complete)]
        # A model that refuses this too is out of order, and no text is to blame.
        harmless = self.model.embed([prefix + _UNRELATED[0]])[0]
        with suppress(RefusedError):
            return [_Made(list(self.model.embed([prefix + texts[0]])), True)]
        return [_Made([numpy.zeros_like(harmless)], False)]

    def is_whole(self, text: str, vectors: bytes) -> bool:
        """Whether there is a vector for each part of the text, and not only for its start."""
        return len(vectors) >= len(self._parts(text, self._prefix)) * len(self.query)

    def _batches(self, texts: dict[Key, str]) -> Iterator[dict[Key, bytes]]:
        """The texts that each batch completes, with their parts' vectors laid end to end."""
        parts = {key: self._parts(text, self._prefix) for key, text in texts.items()}
        waiting = [(key, part) for key, its in parts.items() for part in its]
        made: dict[Key, list[bytes]] = {key: [] for key in texts}
        for start in range(0, len(waiting), self._batch):
            keys, batch = zip(*waiting[start : start + self._batch], strict=True)
            for key, each in zip(keys, self._accepted(batch, self._prefix), strict=True):
                made[key].append(b"".join(packed(self._checked(each.rows))))
                if not each.is_complete:
                    self.refused.add(texts[key])
            yield {key: b"".join(made[key]) for key in keys if len(made[key]) == len(parts[key])}

    def _checked(self, vectors: Sequence[Floats]) -> Floats:
        if any(len(each) != len(self.query) for each in vectors):
            raise OnwardError("bad_model", f"{self.model.name} changed the length of its vectors.")
        return numpy.array(vectors)

    def baseline(self) -> float:
        if (known := self.store.baseline) is None:
            made = self._accepted(_UNRELATED, self._prefix)
            vectors = unit(self._checked([each.rows[0] for each in made]))
            pairs = (vectors @ vectors.T)[numpy.triu_indices(len(vectors), 1)]
            known = float(numpy.clip(pairs.mean(), 0, _HIGHEST_BASELINE))
            with suppress(apsw.ReadOnlyError, apsw.BusyError):
                self.store.set_baseline(known)
        return known

    def add_texts(self, texts: Sequence[Text], vectors: dict[TextKey, bytes]) -> Iterator[int]:
        """Add those that `vectors` lacks, to it and to the store. Yields each batch's size."""
        missing = {each.key: each.text for each in texts if each.key not in vectors}
        for made in self._batches(missing):
            vectors |= made
            with suppress(apsw.ReadOnlyError, apsw.BusyError):
                self.store.save_texts(made)
            yield len(made)

    def add_session(self, session: int, stamp: str, passages: dict[int, str]) -> Iterator[int]:
        """`passages` are by their offsets. Yields each batch's size, and saves when closed."""
        digests = {offset: digest(text) for offset, text in passages.items()}
        texts = {digests[offset]: text for offset, text in passages.items()}
        vectors = {
            key: its
            for key, its in self._stored(session).items()
            if key in texts and self.is_whole(texts[key], its)
        }

        def save() -> None:
            done = {offset: each for offset, each in digests.items() if each in vectors}
            parts = [len(vectors[each]) // len(self.query) for each in done.values()]
            self.store.save_session(
                SessionVectors(
                    session,
                    stamp if len(done) == len(digests) else None,
                    numpy.array(list(done), _INTEGER).repeat(parts).tobytes(),
                    numpy.array(list(done.values()), _INTEGER).repeat(parts).tobytes(),
                    b"".join(vectors[each] for each in done.values()),
                )
            )

        saved = len(vectors)
        try:
            for made in self._batches({key: texts[key] for key in texts if key not in vectors}):
                vectors |= made
                if len(vectors) - saved >= _SAVED_EVERY:
                    save()
                    saved = len(vectors)
                yield len(made)
        finally:
            save()

    def _stored(self, session: int) -> dict[int, bytes]:
        """By digest. A passage's offset and digest are there once for each of its parts."""
        width = len(self.query)
        found: dict[tuple[int, int], bytes] = {}
        for stored in self.store.sessions([session]):
            offsets, digests = integers(stored.offsets), integers(stored.digests)
            for at, key in enumerate(zip(offsets.tolist(), digests.tolist(), strict=True)):
                found[key] = found.get(key, b"") + stored.vectors[at * width : (at + 1) * width]
        return {key: vectors for (_, key), vectors in found.items()}
