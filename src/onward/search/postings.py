"""Where an expression matches in the search table, within some sessions."""

from collections import Counter
from collections.abc import Collection

import msgspec

from onward.history.index import SESSION_SHIFT
from onward.home.database import Database

_SESSION = f"rowid >> {SESSION_SHIFT}"
IN_SESSIONS = f"{_SESSION} IN (SELECT value FROM json_each(?))"
# Seeking a session's rows takes about as long as passing over this many.
_ROWS_PER_SEEK = 200
_SPARSE = 4


def listed(sessions: Collection[int]) -> str:
    return msgspec.json.encode(list(sessions)).decode()


class Postings:
    def __init__(self, db: Database, sessions: Collection[int]) -> None:
        self._db = db
        self._sessions = sessions
        first, last = min(sessions, default=0), max(sessions, default=0)
        self._is_sparse = len(sessions) * _SPARSE < last - first
        self._between = f"rowid >= {first << SESSION_SHIFT} AND rowid < {last + 1 << SESSION_SHIFT}"
        self.where = f"search MATCH ? AND {self._between} AND {IN_SESSIONS}"
        """Takes an expression, and then `listed`."""
        self.listed = listed(sessions)

    def rows(self, expression: str) -> list[int]:
        sql = f"SELECT rowid FROM search WHERE {self.where}"
        return self._db.column(sql, expression, self.listed)

    def counts(self, expression: str) -> dict[int, int]:
        """How many rows match in each session that has any."""
        if self._is_sparse and self._is_common(expression):
            sql = f"""SELECT value, (SELECT count(*) FROM search WHERE search MATCH ?
                    AND search.rowid >= value << {SESSION_SHIFT}
                    AND search.rowid < (value + 1) << {SESSION_SHIFT}
                ) FROM json_each(?)"""
            return {at: rows for at, rows in self._db.rows(sql, expression, self.listed) if rows}
        # GROUP BY would sort rows that are in order already, which takes twice as long.
        sql = f"""SELECT json_group_array({_SESSION}) FROM search
            WHERE search MATCH ? AND {self._between}"""
        found = Counter(msgspec.json.decode(self._db.value(sql, expression)))
        return {session: rows for session, rows in found.items() if session in self._sessions}

    def _is_common(self, expression: str) -> bool:
        sql = f"SELECT 1 FROM search WHERE search MATCH ? AND {self._between} LIMIT 1 OFFSET ?"
        return bool(self._db.value(sql, expression, len(self._sessions) * _ROWS_PER_SEEK))
