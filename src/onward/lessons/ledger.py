"""What hooks added to which session, and at what cost. It holds refs, and never any text."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, json

from onward.base import times
from onward.home.database import Database, marks, record
from onward.home.folder import Home

Moment = Literal["start", "prompt", "failure"]


class Added(Struct):
    id: int
    session: str
    project: str
    at: str
    moment: Moment
    """`start` is a brief."""
    refs: list[str]
    tokens: int


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db

    @classmethod
    def of(cls, home: Home) -> "Ledger":
        return cls(home.memory[0])

    def note(self, session: str, project: str, moment: Moment, refs: list[str], text: str) -> None:
        row = {"session": session, "project": project, "at": times.now(), "moment": moment}
        tokens = -(-len(text.encode()) // 4)
        self.db.put("additions", row | {"refs": json.encode(refs).decode(), "tokens": tokens})

    def given(self, session: str, since: int = 0) -> set[str]:
        sql = "SELECT value FROM additions, json_each(refs) WHERE session = ? AND at >= ?"
        return set(self.db.column(sql, session, since))

    def sessions(self) -> list[str]:
        return self.db.column("SELECT DISTINCT session FROM additions")

    def listed(self, projects: Sequence[str] | None, session: str | None) -> list[Added]:
        """Newest first."""
        among = f"AND project IN ({marks(projects)})" if projects else ""
        sql = f"""SELECT * FROM additions WHERE in_reach(project, session)
            AND session = coalesce(?, session) {among} ORDER BY id DESC"""
        return [
            record(Added, row, at=times.iso(row["at"]), refs=json.decode(row["refs"]))
            for row in self.db.named(sql, session, *projects or ())
        ]

    def erase(self, refs: Sequence[str]) -> bool:
        """What these sessions were given, and every mention of these refs. Whether any was."""
        is_gone = """EXISTS (SELECT 1 FROM json_each(?1) AS gone
            WHERE substr(each.value || '/', 1, length(gone.value) + 1) = gone.value || '/')"""
        sql = "DELETE FROM additions WHERE session IN (SELECT value FROM json_each(?)) RETURNING 1"
        mentions = f"""UPDATE additions SET refs = (
                SELECT json_group_array(value) FROM json_each(refs) AS each WHERE NOT {is_gone}
            ) WHERE EXISTS (SELECT 1 FROM json_each(refs) AS each WHERE {is_gone}) RETURNING 1"""
        gone = json.encode(refs).decode()
        return bool(self.db.rows(sql, gone) + self.db.rows(mentions, gone))
