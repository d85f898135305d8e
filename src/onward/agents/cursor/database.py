"""Following `state.vscdb`, in which one chat changes among thousands.

A chat's mark is a checksum of its own row and of what the index says of its messages, so that
finding what changed reads no messages. A message that is updated in place leaves the index as it
was, so the messages of the latest chats, where that happens, are compared as well.
"""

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
from onward.agents.cursor.records import Chat, ChatList, as_list
from onward.agents.cursor.rows import CHAT_PANEL, COMPOSERS, Rows
from onward.agents.cursor.workspaces import Workspaces
from onward.agents.jsonl import BATCH_BYTES, Faults, as_object, decode
from onward.agents.transcript import digest

_CHAT = msgspec.json.Decoder(Chat)
_CHAT_LIST = msgspec.json.Decoder(ChatList)
_COMPARED_BYTES = 8 * 1024 * 1024
_BATCH_CHATS = 200


class _Seen(msgspec.Struct, array_like=True):
    """What a chat was like when it was last read. Chats are named by digests of their ids."""

    mark: int = 0
    used_at: int = 0
    children: list[int] = []
    contents: int = 0
    lacks_folder: bool = False
    skipped: dict[str, int] = {}


class _Bookmark(msgspec.Struct):
    chats: dict[int, _Seen] = {}
    skipped: dict[str, int] = {}
    """What belongs to no chat."""


def holds_chats(path: str) -> bool:
    with databases.reading(path) as connection:
        return any(map(Rows(connection).item, (COMPOSERS, CHAT_PANEL)))


def read(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    with databases.reading(path) as connection:
        refresh = _Refresh(path, Rows(connection), bookmark)
    while refresh.batch_is_due:
        # No view is held while a batch is stored: it would keep Cursor from trimming its log.
        with databases.reading(path) as connection:
            batch = refresh.next_batch(Rows(connection))
        yield batch


def _mark(row: bytes, census: tuple[int, float]) -> int:
    return zlib.crc32(row, zlib.crc32(repr(census).encode()))


def _contents(rows: Rows, chat_id: str) -> tuple[int, int]:
    """A checksum of a chat's messages, and their size."""
    checksum = size = 0
    for data in rows.bubbles(chat_id):
        checksum, size = checksum + zlib.crc32(data), size + len(data)
    return checksum, size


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
    def __init__(self, path: str, rows: Rows, bookmark: bytes | None) -> None:
        self._bookmark = msgspec.json.decode(bookmark or b"{}", type=_Bookmark)
        self._is_first_batch = not bookmark
        self._workspaces = Workspaces(path, rows)
        self._faults = Faults()
        self._inline: dict[str, bytes] = {}
        self._note_workspace_chats(rows)
        self._outlines: dict[str, _Seen] = {}
        self._due = self._changed(rows)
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
        changed.update(self._quietly_changed(rows, newest_last[::-1], changed))
        return [chat_id for chat_id in newest_last if chat_id in changed]

    def _quietly_changed(self, rows: Rows, chats: list[str], known: set[str]) -> list[str]:
        found, allowance = [], _COMPARED_BYTES
        for chat_id in (each for each in chats if each not in known):
            before = self._outlines[chat_id]
            if before.lacks_folder and self._workspaces.lately_listed(chat_id):
                found.append(chat_id)
            elif allowance > 0:
                checksum, size = _contents(rows, chat_id)
                allowance -= size
                found += [chat_id] if checksum != before.contents else []
        return found

    def next_batch(self, rows: Rows) -> Batch:
        updates: list[Update] = []
        size = 0
        while self._due and size < BATCH_BYTES and len(updates) < _BATCH_CHATS:
            size += self._refresh_chat(rows, self._due.pop(), updates)
        self.batch_is_due = bool(self._due)
        bookmark = msgspec.json.encode(self._bookmark)
        batch = self._faults.batch(updates, bookmark, size, self._is_first_batch, bool(self._due))
        self._faults, self._is_first_batch = Faults(), False
        return batch

    def _refresh_chat(self, rows: Rows, chat_id: str, updates: list[Update]) -> int:
        """Returns the bytes that the chat takes up."""
        row = self._inline.get(chat_id) or rows.chat(chat_id)
        now, faults = self._outlines[chat_id], Faults()
        now.mark = _mark(row, rows.bubble_census(chat_id))
        now.contents, size = _contents(rows, chat_id)
        now.lacks_folder = False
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
