"""Following `state.vscdb`, in which one chat changes among thousands.

A chat's mark is a checksum of its own row and of what the index says of its messages, so that
most changes are found without reading messages. One that is updated in place leaves the index as it
was, so afterwards the other chats' messages are checksummed, in steps that a deadline can stop.
"""

import os
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import msgspec

from onward.agents import databases
from onward.agents.contract import Batch, Update
from onward.agents.cursor.chat import ChatReader, last_used
from onward.agents.cursor.clues import Clues
from onward.agents.cursor.records import Chat, ChatList
from onward.agents.cursor.rows import CHAT_PANEL, COMPOSERS, Rows
from onward.agents.cursor.workspaces import Workspaces
from onward.agents.jsonl import BATCH_BYTES, Faults
from onward.agents.shapes import as_list, as_object, decode
from onward.agents.transcript import digest

_CHAT = msgspec.json.Decoder(Chat)
_CHAT_LIST = msgspec.json.Decoder(ChatList)
_BATCH_COMPARED_BYTES = 128 * 1024 * 1024
_BATCH_CHATS = 200


class _Seen(msgspec.Struct, array_like=True):
    """What a chat was like when it was last read. Chats are named by digests of their ids."""

    mark: int = 0
    used_at: int = 0
    children: list[int] = []
    contents: int = 0
    lacks_folder: bool = False
    skipped: dict[str, int] = {}
    compared: int = 0
    """The database's `_version` when `contents` was last known to be right."""


class _Bookmark(msgspec.Struct):
    chats: dict[int, _Seen] = {}
    skipped: dict[str, int] = {}
    """What belongs to no chat."""


def holds_chats(path: str) -> bool:
    with databases.reading(path) as connection:
        return any(map(Rows(connection).item, (COMPOSERS, CHAT_PANEL)))


def read(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    version = _version(path)
    with databases.reading(path) as connection:
        refresh = _Refresh(path, Rows(connection), bookmark, version)
    while refresh.batch_is_due:
        # No view is held while a batch is stored: it would keep Cursor from trimming its log.
        with databases.reading(path) as connection:
            batch = refresh.next_batch(Rows(connection))
        yield batch


def _mark(row: bytes, census: tuple[int, float]) -> int:
    return zlib.crc32(row, zlib.crc32(repr(census).encode()))


def _version(path: str) -> int:
    """A number that grows as the database is written."""
    versions = []
    for file in (path, f"{os.path.realpath(path)}-wal"):
        with suppress(FileNotFoundError):
            status = os.stat(file)
            versions.append(status.st_mtime_ns + status.st_size)
    return max(versions, default=0)


def _readable(row: bytes) -> Chat:
    """For a glance at a chat. What is wrong with it is counted when it is read."""
    with suppress(ValueError, RecursionError):
        return decode(_CHAT, row)
    return Chat()


def _outline(row: bytes) -> _Seen:
    chat = _readable(row)
    children = as_list(chat.sub_composer_ids) + as_list(chat.subagent_composer_ids)
    return _Seen(0, last_used(chat) or 0, [digest(str(each)) for each in children])


class _Refresh:
    def __init__(self, path: str, rows: Rows, bookmark: bytes | None, version: int) -> None:
        self._version = version
        self._bookmark = msgspec.json.decode(bookmark or b"{}", type=_Bookmark)
        self._is_first_batch = not bookmark
        self._workspaces = Workspaces(path, rows)
        self._faults = Faults()
        self._inline: dict[str, bytes] = {}
        self._note_workspace_chats(rows)
        self._outlines: dict[str, _Seen] = {}
        self._due = self._changed(rows)
        self._uncompared = self._not_known_to_be_same()
        self._parents = {
            child: chat_id for chat_id, each in self._outlines.items() for child in each.children
        }
        strays, self._bookmark.skipped = self._bookmark.skipped, dict(self._faults.skipped)
        self._faults.skipped -= Counter(strays)
        self.batch_is_due = True

    def _note_workspace_chats(self, rows: Rows) -> None:
        """In 2024 a workspace kept all its chats, with their messages, in two values."""
        for value in filter(None, map(rows.item, (COMPOSERS, CHAT_PANEL))):
            self._faults.attempt(self._note_list, value)
        if not self._workspaces.own_folder:
            clues = Clues()
            for row in self._inline.values():
                clues.note_json(row)
            self._workspaces.own_folder = clues.folder()

    def _note_list(self, value: bytes) -> None:
        listed = decode(_CHAT_LIST, value)
        for row in listed.all_composers or listed.tabs or ():
            self._faults.attempt(self._note_inline, bytes(row))

    def _note_inline(self, row: bytes) -> None:
        chat = decode(_CHAT, row)
        if chat.has_inline_messages:
            self._inline[str(chat.composer_id or chat.tab_id or digest(str(row)))] = row

    def _changed(self, rows: Rows) -> list[str]:
        """The chats to read, the newest last."""
        seen, changed, claimed = self._bookmark.chats, set(), 0
        for chat_id, row in chain(list(self._inline.items()), rows.chats()):
            if chat_id in self._outlines:
                # It moved from the workspace's list to a row of its own.
                self._inline.pop(chat_id, None)
                changed.discard(chat_id)
            census = rows.bubble_census(chat_id)
            claimed += census[0]
            before = seen.get(digest(chat_id))
            if before and before.mark == _mark(row, census):
                self._outlines[chat_id] = before
            else:
                self._outlines[chat_id] = _outline(row)
                changed.add(chat_id)
        if (orphans := rows.bubble_census()[0] - claimed) > 0:
            self._faults.skipped["message of no chat"] = orphans
        newest_last = sorted(self._outlines, key=lambda each: self._outlines[each].used_at)
        changed.update(filter(self._has_found_its_folder, self._outlines.keys() - changed))
        return [chat_id for chat_id in newest_last if chat_id in changed]

    def _has_found_its_folder(self, chat_id: str) -> bool:
        lacked_it = self._outlines[chat_id].lacks_folder
        return lacked_it and bool(self._workspaces.lately_listed(chat_id))

    def _not_known_to_be_same(self) -> list[str]:
        """Last come those that a stopped refresh did not reach, and of them the newest."""
        due = set(self._due)
        turns = {
            chat_id: (-seen.compared, seen.used_at)
            for chat_id, seen in self._outlines.items()
            if chat_id not in due and seen.compared != self._version
        }
        return sorted(turns, key=turns.__getitem__)

    def _compare(self, rows: Rows) -> None:
        allowance = _BATCH_COMPARED_BYTES
        while self._uncompared and allowance > 0 and not self._due:
            chat_id = self._uncompared.pop()
            checksum, size = rows.bubble_checksum(chat_id)
            allowance -= size
            if checksum == self._outlines[chat_id].contents:
                self._outlines[chat_id].compared = self._version
            else:
                self._due.append(chat_id)

    def next_batch(self, rows: Rows) -> Batch:
        updates: list[Update] = []
        size = 0
        while self._due and size < BATCH_BYTES and len(updates) < _BATCH_CHATS:
            size += self._refresh_chat(rows, self._due.pop(), updates)
        if not size:
            self._compare(rows)
        more = self.batch_is_due = bool(self._due or self._uncompared)
        bookmark = msgspec.json.encode(self._bookmark)
        batch = self._faults.batch(updates, bookmark, size, self._is_first_batch, more)
        self._faults, self._is_first_batch = Faults(), False
        return batch

    def _refresh_chat(self, rows: Rows, chat_id: str, updates: list[Update]) -> int:
        """Returns the bytes that the chat takes up."""
        row = self._inline.get(chat_id) or rows.chat(chat_id)
        now, faults = self._outlines[chat_id], Faults()
        now.mark = _mark(row, rows.bubble_census(chat_id))
        now.contents, size = rows.bubble_checksum(chat_id)
        now.lacks_folder, now.compared = False, self._version
        faults.attempt(partial(self._read_chat, rows, chat_id, updates, faults), row)
        # Counts add up from read to read, so what was skipped before is not counted again.
        before = self._bookmark.chats.get(digest(chat_id), _Seen())
        self._faults.skipped += faults.skipped - Counter(before.skipped)
        self._faults.unknown += faults.unknown
        now.skipped = dict(faults.skipped)
        self._bookmark.chats[digest(chat_id)] = now
        return len(row) + size

    def _read_chat(
        self, rows: Rows, chat_id: str, updates: list[Update], faults: Faults, row: bytes
    ) -> None:
        chat, header = decode(_CHAT, row), self._workspaces.header(chat_id)
        # Empty chats are common and in no workspace's list, all of which would be searched.
        if chat.full_conversation_headers_only == [] and not chat.has_inline_messages:
            return
        parent = self._parent(chat_id, chat.subagent_info or header.get("subagentInfo"))
        folder = self._workspaces.folder_of(chat_id, chat)
        if parent and not folder:
            folder = self._workspaces.folder_of(parent, _readable(rows.chat(parent)))
        hint = None if folder else self._workspaces.slug_of(parent or chat_id)
        reader = ChatReader(chat_id, chat, parent, folder, hint)
        update = reader.read(rows, row, header.get("name"), faults)
        if update.session.spoken:
            updates.append(update)
            self._outlines[chat_id].lacks_folder = not folder

    def _parent(self, chat_id: str, described: object) -> str | None:
        named = as_object(described).get("parentComposerId")
        parent = named if isinstance(named, str) else self._parents.get(digest(chat_id))
        return None if parent == chat_id else parent
