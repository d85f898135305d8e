"""What has been learnt, in `history.db`. Triggers there drop it with the text that it came from."""

from typing import NamedTuple

import msgspec

from onward.base.refs import trunk
from onward.history.model import Filter
from onward.home.database import Database
from onward.lessons.model import Finding

_STATE = "concat_ws(' ', ?, ref, messages, inherited, updated_at, ended, digest, reader)"
_LISTED = "(SELECT value FROM json_each(?))"


class Standing(NamedTuple):
    """How far a session has been learnt."""

    id: int
    family: str
    messages: int
    state: str
    """It changes with the session and with the rules."""
    learnt: str | None
    """Its state when it was last learnt."""


class Conclusion(msgspec.Struct):
    states: dict[int, str]
    """Of the sessions that it rests on, by their ids."""
    findings: list[Finding]


class LessonStore:
    def __init__(self, db: Database, kind: str, version: str) -> None:
        self.db = db
        self._kind = kind
        self._version = version

    def standings(self, projects: list[str]) -> list[Standing]:
        """Of the sessions that the caller may see, newest first."""
        where, values = Filter(tuple(projects)).sql()
        rows = self.db.rows(
            f"""SELECT id, ref, parent, messages, {_STATE}, coalesce(observations.state, '')
            FROM sessions LEFT JOIN observations ON session = id AND kind = ?
            WHERE {where} ORDER BY updated_at DESC, ref""",
            self._version,
            self._kind,
            *values,
        )
        parents = {ref: parent for _, ref, parent, *_ in rows}
        rules = f"{self._version} "
        return [
            Standing(id, _eldest(ref, parents), size, state, was if was.startswith(rules) else None)
            for id, ref, _, size, state, was in rows
        ]

    def observations(self, sessions: list[int]) -> dict[int, bytes]:
        sql = f"SELECT session, body FROM observations WHERE session IN {_LISTED} AND kind = ?"
        return dict(self.db.rows(sql, msgspec.json.encode(sessions).decode(), self._kind))

    def add(self, session: Standing, body: bytes) -> None:
        """Unless the session has changed or gone since it was read."""
        sql = f"""INSERT OR REPLACE INTO observations (session, kind, state, body)
            SELECT id, ?, ?, ? FROM sessions WHERE id = ? AND {_STATE} = ?"""
        self.db.run(sql, self._kind, session.state, body, session.id, self._version, session.state)

    def conclusion(self, project: str) -> Conclusion | None:
        sql = "SELECT body FROM conclusions WHERE project = ? AND kind = ?"
        body = self.db.value(sql, project, self._kind)
        return msgspec.msgpack.decode(body, type=Conclusion) if body else None

    def conclude(self, project: str, conclusion: Conclusion) -> None:
        """Unless some of its evidence has been taken away meanwhile."""
        sql = "SELECT session, state FROM observations WHERE kind = ?"
        with self.db.writing():
            if conclusion.states.items() <= set(self.db.rows(sql, self._kind)):
                body = msgspec.msgpack.encode(conclusion)
                row = {"project": project, "kind": self._kind, "body": body}
                self.db.put("conclusions", row, on_conflict="REPLACE")


def _eldest(ref: str, parents: dict[str, str | None]) -> str:
    line = [ref]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return trunk(line[-1])
