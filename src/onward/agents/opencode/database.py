"""OpenCode's SQLite file, in the layouts of versions 1 and 2.

Rows are rewritten without their session's time moving, so a change is told from a sum over the
rows' times and sizes, which needs none of their text. The same file holds sign-in tokens, in
tables that are never read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import apsw
import msgspec

from onward.agents import databases
from onward.agents.contract import Batch, Update
from onward.agents.jsonl import BATCH_BYTES, Faults
from onward.agents.opencode.conversation import Conversation, Record
from onward.agents.shapes import as_object
from onward.agents.transcript import digest
from onward.base.errors import OnwardError

_SESSION_TABLES = ("session", "session_v2")
_SESSION_COLUMNS = (
    *("id", "parent_id", "project_id", "directory"),
    *("title", "revert", "fork_session_id"),
)
_CONTENT_TABLES = ("message", "part", "session_message", "session_part")
# Some rows are damaged, and text that is not UTF-8 would end the whole query.
_DATA = "coalesce(CAST(data AS BLOB), x'')"


class _Known(msgspec.Struct, array_like=True):
    fingerprint: int
    skipped: dict[str, int]
    unknown: dict[str, int]


def read_database(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    known = msgspec.json.decode(bookmark, type=dict[int, _Known]) if bookmark else {}
    restarted = not bookmark
    with databases.reading(path) as connection:
        store = _Store(connection)
        if not store.tables.intersection(_SESSION_TABLES):
            raise OnwardError("unreadable", f"{path} has none of OpenCode's session tables.")
        updates: list[Update] = []
        size, faults = 0, Faults()
        for session in store.newest_first():
            before = known.get(digest(session)) or _Known(0, {}, {})
            if (fingerprint := store.fingerprint(session)) == before.fingerprint:
                continue
            if size >= BATCH_BYTES:
                yield faults.batch(updates, msgspec.json.encode(known), size, restarted, more=True)
                updates, size, faults, restarted = [], 0, Faults(), False
            own = Faults()
            updates.append(store.read(session, own))
            size += store.sizes[session]
            known[digest(session)] = _Known(fingerprint, dict(own.skipped), dict(own.unknown))
            # A bad record counts once, however often its session is read again.
            faults.skipped += own.skipped - Counter(before.skipped)
            faults.unknown += own.unknown - Counter(before.unknown)
    yield faults.batch(updates, msgspec.json.encode(known), size, restarted)


class _Store:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection
        self.tables = databases.tables(connection)
        self.sizes: Counter[str] = Counter()
        self._sessions: dict[str, dict[str, str]] = {}
        self._sums: dict[str, list[object]] = defaultdict(list)
        self._latest: dict[str, int] = {}
        # Version 2 copies sessions under the same ids, and its rows are the ones kept up.
        for table in _SESSION_TABLES:
            self._sessions |= self._by_id(table, _SESSION_COLUMNS)
        self._projects = self._by_id("project", ("id", "worktree"))
        for table in _CONTENT_TABLES:
            self._sum(table)

    def _rows(self, table: str, sql: str, *values: str) -> list[Any]:
        return list(self._connection.execute(sql, values)) if table in self.tables else []

    def _by_id(self, table: str, wanted: tuple[str, ...]) -> dict[str, dict[str, str]]:
        """Those of the wanted columns that this version has."""
        present = {
            name for (name,) in self._rows(table, "SELECT name FROM pragma_table_info(?)", table)
        }
        columns = [name for name in wanted if name in present]
        selected = ", ".join(f"CAST({name} AS BLOB)" for name in columns)
        rows = self._rows(table, f"SELECT {selected} FROM {table}")
        records = (dict(zip(columns, map(_text, row), strict=True)) for row in rows)
        return {record.get("id", ""): record for record in records}

    def _sum(self, table: str) -> None:
        sql = f"""SELECT CAST(session_id AS BLOB), count(*), total(time_updated % 1000000007),
            total(octet_length(data)), max(CAST(time_updated AS INTEGER))
            FROM {table} GROUP BY session_id"""
        for logged, count, times, size, latest in self._rows(table, sql):
            session = _text(logged)
            self._sums[session].append((table, count, times, size))
            self.sizes[session] += int(size)
            self._latest[session] = max(self._latest.get(session, 0), latest or 0)

    def newest_first(self) -> list[str]:
        return sorted(filter(None, self._latest), key=lambda session: -self._latest[session])

    def fingerprint(self, session: str) -> int:
        return digest(repr((self._sessions.get(session), self._sums[session])))

    def read(self, session: str, faults: Faults) -> Update:
        row = self._sessions.get(session, {})
        fork = {"sessionID": row.get("fork_session_id")}
        project = self._projects.get(row.get("project_id", ""), {})
        info = {**project, **row, "id": session, "parentID": row.get("parent_id"), "fork": fork}
        conversation = Conversation(info, faults)
        if self._is_in_version_2(session):
            self._add_version_2(session, conversation)
        else:
            self._add_version_1(session, conversation)
        return conversation.finish()

    def _is_in_version_2(self, session: str) -> bool:
        """Where both layouts hold a session, the one that was talked in last is the whole of it."""
        sql = "SELECT max(CAST(time_created AS INTEGER)) FROM {} WHERE session_id = ?"
        spoken = " AND type IN ('user', 'assistant', 'compaction')"
        old = self._rows("message", sql.format("message"), session) or [(None,)]
        new = self._rows("session_message", sql.format("session_message") + spoken, session)
        return old[0][0] is None or bool(new and (new[0][0] or -1) >= old[0][0])

    def _add_version_1(self, session: str, conversation: Conversation) -> None:
        parts: dict[bytes, list[Record]] = defaultdict(list)
        sql = f"SELECT CAST(message_id AS BLOB), {_DATA} FROM part WHERE session_id = ? ORDER BY id"
        for message, data in self._rows("part", sql, session):
            parts[message].append(data)
        sql = f"""SELECT CAST(id AS BLOB), {_DATA} FROM message WHERE session_id = ?
            ORDER BY time_created, id"""
        for message, data in self._rows("message", sql, session):
            conversation.add(data, parts.pop(message, ()), id=_text(message))

    def _add_version_2(self, session: str, conversation: Conversation) -> None:
        parts: dict[bytes, list[Record]] = defaultdict(list)
        sql = f"""SELECT CAST(message_id AS BLOB), CAST(type AS BLOB), {_DATA} FROM session_part
            WHERE session_id = ? ORDER BY ordinal"""
        for message, kind, data in self._rows("session_part", sql, session):
            part = as_object(data)
            parts[message].append({"type": _text(kind)} | part if part else data)
        sql = f"""SELECT CAST(id AS BLOB), CAST(type AS BLOB), {_DATA} FROM session_message
            WHERE session_id = ? ORDER BY seq"""
        for message, kind, data in self._rows("session_message", sql, session):
            conversation.add(data, parts.pop(message, ()), id=_text(message), type=_text(kind))


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")
