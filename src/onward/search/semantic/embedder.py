"""Making the vectors that are missing."""

import textwrap
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import apsw
import numpy

from onward.base.errors import OnwardError
from onward.home.config import EmbeddingSettings
from onward.home.database import Database
from onward.search.semantic.model import Model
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
_LONGEST_TEXT = 2_000
# A model reads only the start of a text, so a longer query is the mean of its parts.
_QUERY_PART = 800
_INTEGER = "<u4"


class Text(NamedTuple):
    owner: str
    text: str

    @property
    def key(self) -> TextKey:
        return self.owner, digest(self.text)


def digest(text: str) -> int:
    return zlib.crc32(text.encode())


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
        vectors = unit(model.embed([settings.query_prefix + part for part in parts]))
        self.query: Floats = unit(vectors.mean(axis=0))
        self.store = VectorStore(db, f"{model.name} {len(self.query)} {self._prefix}".strip())

    def _embed(self, texts: Sequence[str]) -> Floats:
        vectors = self.model.embed([self._prefix + text[:_LONGEST_TEXT] for text in texts])
        if vectors.shape[1] != len(self.query):
            raise OnwardError("bad_model", f"{self.model.name} changed the length of its vectors.")
        return vectors

    def baseline(self) -> float:
        if (known := self.store.baseline) is None:
            vectors = unit(self._embed(_UNRELATED))
            pairs = (vectors @ vectors.T)[numpy.triu_indices(len(vectors), 1)]
            known = float(numpy.clip(pairs.mean(), 0, _HIGHEST_BASELINE))
            with suppress(apsw.ReadOnlyError, apsw.BusyError):
                self.store.set_baseline(known)
        return known

    def add_texts(self, texts: Sequence[Text], vectors: dict[TextKey, bytes]) -> Iterator[int]:
        """Add those that `vectors` lacks, to it and to the store. Yields each batch's size."""
        missing = list({each.key: each.text for each in texts if each.key not in vectors}.items())
        for start in range(0, len(missing), self._batch):
            keys, batch = zip(*missing[start : start + self._batch], strict=True)
            made = dict(zip(keys, packed(self._embed(batch)), strict=True))
            vectors |= made
            with suppress(apsw.ReadOnlyError, apsw.BusyError):
                self.store.save_texts(made)
            yield len(made)

    def add_session(self, session: int, stamp: str, passages: dict[int, str]) -> Iterator[int]:
        """`passages` are by their offsets. Yields each batch's size, and saves when closed."""
        width = len(self.query)
        vectors = {
            each: stored.vectors[at * width : (at + 1) * width]
            for stored in self.store.sessions([session])
            for at, each in enumerate(integers(stored.digests).tolist())
        }
        digests = {offset: digest(text) for offset, text in passages.items()}
        missing = list(
            {
                digests[at]: text for at, text in passages.items() if digests[at] not in vectors
            }.items()
        )

        def save() -> None:
            done = {offset: each for offset, each in digests.items() if each in vectors}
            self.store.save_session(
                SessionVectors(
                    session,
                    stamp if len(done) == len(digests) else None,
                    numpy.array(list(done), _INTEGER).tobytes(),
                    numpy.array(list(done.values()), _INTEGER).tobytes(),
                    b"".join(vectors[each] for each in done.values()),
                )
            )

        try:
            for start in range(0, len(missing), self._batch):
                if start and start % _SAVED_EVERY < self._batch:
                    save()
                keys, batch = zip(*missing[start : start + self._batch], strict=True)
                vectors |= zip(keys, packed(self._embed(batch)), strict=True)
                yield len(batch)
        finally:
            save()
