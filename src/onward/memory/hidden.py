"""The refs of memories and sessions that are hidden. They outlast any reading of the logs."""

from onward.base import times
from onward.base.database import Database

TABLE = "CREATE TABLE hidden (ref TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;"


def read(db: Database) -> dict[str, int]:
    """When each was hidden."""
    return dict(db.rows("SELECT ref, at FROM hidden"))


def add(db: Database, ref: str, at: int | None = None) -> None:
    db.run("INSERT OR IGNORE INTO hidden VALUES (?, ?)", ref, at or times.now())


def remove(db: Database, ref: str) -> bool:
    return bool(db.value("DELETE FROM hidden WHERE ref = ? RETURNING 1", ref))
