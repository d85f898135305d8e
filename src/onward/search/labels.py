"""What people and agents said of a search hit, of advice to start a new session, or of its work."""

from collections.abc import Sequence

from msgspec import Struct, json, structs

from onward.home.database import Database
from onward.home.folder import Home

RESOLVED, REOPENED = "resolved", "reopened"
"""Said of a session's work. The note is the time of its last message then."""


class Label(Struct):
    id: str
    ref: str
    outcome: str
    at: str
    query: str | None
    note: str | None


class FeedbackStore:
    def __init__(self, db: Database) -> None:
        self.db = db

    @classmethod
    def of(cls, home: Home) -> "FeedbackStore":
        return cls(home.memory[0])

    def put(self, label: Label) -> None:
        self.db.put("feedback", structs.asdict(label), on_conflict="REPLACE")

    def get(self, key: str) -> Label | None:
        return next(iter(self.db.records(Label, "SELECT * FROM feedback WHERE id = ?", key)), None)

    def all(self) -> list[Label]:
        """Newest first."""
        return self.db.records(Label, "SELECT * FROM feedback ORDER BY at DESC, id")

    def erase(self, refs: Sequence[str]) -> bool:
        """A session's ref stands for its messages too. Whether there were any."""
        sql = """DELETE FROM feedback WHERE EXISTS (SELECT 1 FROM json_each(?)
            WHERE substr(ref || '/', 1, length(value) + 1) = value || '/') RETURNING 1"""
        return bool(self.db.rows(sql, json.encode(refs).decode()))
