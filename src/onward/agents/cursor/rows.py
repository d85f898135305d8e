"""Every query of `state.vscdb`. It holds sign-in tokens too, so each names its keys or a range."""

import zlib
from collections.abc import Iterator
from functools import cached_property

import apsw

from onward.agents import databases

COMPOSERS = "composer.composerData"
CHAT_PANEL = "workbench.panel.aichat.view.aichat.chatdata"
HEADERS = "composer.composerHeaders"
PANES = "workbench.panel.composerChatViewPane."

_CHAT, _BUBBLE = "composerData:", "bubbleId:"
# As bytes, since Cursor writes text that is not valid UTF-8.
_KEY, _VALUE = "CAST(key AS BLOB)", "coalesce(CAST(value AS BLOB), x'')"
_IN_RANGE = "WHERE key >= ? AND key < ?"


def _range(prefix: str) -> tuple[str, str]:
    """Unlike LIKE, a range uses the index."""
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)


class Rows:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    @cached_property
    def _tables(self) -> set[str]:
        return databases.tables(self._connection)

    def _value(self, table: str, key: str) -> bytes:
        if table not in self._tables:
            return b""
        sql = f"SELECT {_VALUE} FROM {table} WHERE key = ?"
        found = self._connection.execute(sql, (key,)).fetchall()
        return bytes(found[0][0]) if found else b""  # type: ignore[arg-type]

    def _under(self, table: str, prefix: str, order: str = "key") -> Iterator[tuple[str, bytes]]:
        if table in self._tables:
            sql = f"SELECT {_KEY}, {_VALUE} FROM {table} {_IN_RANGE} ORDER BY {order}"
            for key, value in self._connection.execute(sql, _range(prefix)):
                yield key.decode(errors="replace").removeprefix(prefix), value

    def item(self, key: str) -> bytes:
        return self._value("ItemTable", key)

    def items(self, prefix: str) -> list[bytes]:
        return [value for _, value in self._under("ItemTable", prefix)]

    def chats(self) -> Iterator[tuple[str, bytes]]:
        return self._under("cursorDiskKV", _CHAT)

    def chat(self, chat: str) -> bytes:
        return self._value("cursorDiskKV", _CHAT + chat)

    def bubble(self, chat: str, bubble: object) -> bytes:
        return self._value("cursorDiskKV", f"{_BUBBLE}{chat}:{bubble}")

    def bubbles(self, chat: str) -> Iterator[bytes]:
        """In the order of their writing."""
        return (value for _, value in self._under("cursorDiskKV", f"{_BUBBLE}{chat}:", "rowid"))

    def bubble_checksum(self, chat: str) -> tuple[int, int]:
        """A checksum of a chat's messages, and their size. Unsorted, since this reads them all."""
        checksum = size = 0
        if "cursorDiskKV" in self._tables:
            sql = f"SELECT {_VALUE} FROM cursorDiskKV {_IN_RANGE}"
            for (data,) in self._connection.execute(sql, _range(f"{_BUBBLE}{chat}:")):
                checksum += zlib.crc32(data)
                size += len(data)
        return checksum, size

    def bubble_census(self, chat: str | None = None) -> tuple[int, float]:
        """Their count and the sum of their row ids, which a replaced row changes. Index only."""
        if "cursorDiskKV" not in self._tables:
            return 0, 0
        sql = f"SELECT count(*), total(rowid) FROM cursorDiskKV {_IN_RANGE}"
        bounds = _range(_BUBBLE if chat is None else f"{_BUBBLE}{chat}:")
        count, total = self._connection.execute(sql, bounds).get
        return count, total

    def header_table(self) -> list[tuple[str, str, bytes]]:
        """Each chat's id, its workspace's id and its header, where 3.14 and later keep them."""
        sql = "SELECT name FROM pragma_table_info('composerHeaders')"
        columns = {name for (name,) in self._connection.execute(sql)}
        if not columns >= {"composerId", "workspaceId", "value"}:
            return []
        sql = f"""SELECT CAST(composerId AS BLOB), coalesce(CAST(workspaceId AS BLOB), x''),
            {_VALUE} FROM composerHeaders WHERE composerId IS NOT NULL"""
        return [
            (chat.decode(errors="replace"), workspace.decode(errors="replace"), header)
            for chat, workspace, header in self._connection.execute(sql)
        ]
