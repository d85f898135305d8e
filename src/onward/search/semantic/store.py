"""`vectors.db`. All of it is derived, and each vector is filed under the model that made it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from onward.home.database import Database, record
from onward.home.migrations.vectors import SCHEMA

_LISTED = "(SELECT value FROM json_each(?))"
TextKey = tuple[str, int]
"""The owner and the digest."""


class SessionVectors(NamedTuple):
    id: int
    stamp: str | None
    offsets: bytes
    digests: bytes
    vectors: bytes


def exists(home: str) -> bool:
    return os.path.exists(os.path.join(home, SCHEMA.file_name))


def fingerprint(db: Database) -> str:
    return str(db.value("SELECT fingerprint FROM finished"))


def set_fingerprint(db: Database, value: str) -> None:
    with db.writing():
        db.run("DELETE FROM finished; INSERT INTO finished (fingerprint) VALUES (?)", value)


def _json(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()


class VectorStore:
    """What one model has made. Nothing of another's can be reached through it."""

    def __init__(self, db: Database, model: str) -> None:
        self.db = db
        self._model = model

    @property
    def baseline(self) -> float | None:
        found: float | None = self.db.value(
            "SELECT baseline FROM models WHERE model = ?", self._model
        )
        return found

    def set_baseline(self, baseline: float) -> None:
        self.db.put("models", {"model": self._model, "baseline": baseline}, on_conflict="REPLACE")

    def stamps(self) -> dict[int, str | None]:
        return dict(self.db.rows("SELECT id, stamp FROM sessions WHERE model = ?", self._model))

    def sessions(self, ids: Iterable[int]) -> Iterator[SessionVectors]:
        sql = f"SELECT * FROM sessions WHERE id IN {_LISTED} AND model = ? ORDER BY id"
        for row in self.db.named(sql, _json(ids), self._model):
            yield record(SessionVectors, row)

    def save_session(self, session: SessionVectors) -> None:
        self.db.put("sessions", session._asdict() | {"model": self._model}, on_conflict="REPLACE")

    def texts(self, owners: Iterable[str]) -> dict[TextKey, bytes]:
        sql = f"SELECT owner, digest, vector FROM texts WHERE model = ? AND owner IN {_LISTED}"
        rows = self.db.rows(sql, self._model, _json(set(owners)))
        return {(owner, digest): vector for owner, digest, vector in rows}

    def save_texts(self, vectors: dict[TextKey, bytes]) -> None:
        rows = [(self._model, *key, vector) for key, vector in vectors.items()]
        sql = "INSERT OR REPLACE INTO texts (model, owner, digest, vector) VALUES (?, ?, ?, ?)"
        with self.db.writing():
            self.db.run_many(sql, rows)

    def keep_only(self, sessions: Iterable[int], texts: set[TextKey]) -> None:
        """Drop what is no longer in the home, and all that other models made."""
        db = self.db
        with db.writing():
            db.run("DELETE FROM finished")
            sql = f"DELETE FROM sessions WHERE model != ? OR id NOT IN {_LISTED}"
            db.run(sql, self._model, _json(sessions))
            db.run("DELETE FROM texts WHERE model != ?", self._model)
            gone = set(db.rows("SELECT owner, digest FROM texts")) - texts
            sql = "DELETE FROM texts WHERE model = ? AND owner = ? AND digest = ?"
            db.run_many(sql, [(self._model, *key) for key in gone])


def erase(db: Database, kept_sessions: Iterable[int], owners: Iterable[str]) -> bool:
    """A vector gives its text away in part, so it goes when that is forgotten. As `scrub`."""
    before = db.connection.total_changes()
    with db.writing():
        db.run(f"DELETE FROM sessions WHERE id NOT IN {_LISTED}", _json(kept_sessions))
        db.run(f"DELETE FROM texts WHERE owner IN {_LISTED}", _json(owners))
    return db.connection.total_changes() == before or db.scrub()
