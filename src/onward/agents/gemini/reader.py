"""Gemini CLI's session files: one JSON object in early versions, then a log of operations."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from onward.agents.contract import Batch, Update
from onward.agents.files import lines_in, opened
from onward.agents.gemini import folders
from onward.agents.gemini.chat import Chat, ChatState
from onward.agents.jsonl import Faults, follow
from onward.agents.shapes import (
    ShapeError,
    as_object,
    expect,
    parse_object,
    read_object,
)
from onward.agents.transcript import FROM_AGENT, Transcript, digest, field, session_id
from onward.base.errors import OnwardError


class _State(msgspec.Struct, omit_defaults=True):
    chats: dict[str, ChatState] = {}
    current: str = ""


def read_session(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    with opened(path) as file:
        first_line = next(lines_in(file), b"")
    if not as_object(first_line):
        try:
            return iter([_read_document(path)])
        except OnwardError:
            # Any other first line is a log's torn header.
            if first_line.strip() == b"{":
                raise
    return follow(path, bookmark, partial(_Reader, path))


def _read_document(path: str) -> Batch:
    own, reader, faults = read_object(path), _Reader(path, None), Faults()
    for file in folders.instalments(path):
        with suppress(OnwardError, FileNotFoundError):
            document = own if file == path else read_object(file)
            if document is own or _is_same_session(document, own):
                messages = document.get("messages")
                reader.describe(document)
                for message in messages if isinstance(messages, list) else [document]:
                    faults.attempt(reader.chat.message, message)
    return faults.batch(reader.take(), b"", os.path.getsize(path), restarted=True)


def _is_same_session(first: dict[str, Any], second: dict[str, Any]) -> bool:
    is_subagent = "subagent" in (first.get("kind"), second.get("kind"))
    return first.get("sessionId") == second.get("sessionId") and not is_subagent


class _Reader:
    def __init__(self, path: str, state: bytes | None) -> None:
        self._path = path
        self._state = msgspec.json.decode(state, type=_State) if state else _State()
        self._chats = {name: Chat(saved) for name, saved in self._state.chats.items()}

    @property
    def chat(self) -> Chat:
        if not self._state.current:
            self.describe({})
        return self._chats[self._state.current]

    def state(self) -> bytes:
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [chat.transcript.take() for chat in self._chats.values()]

    def feed(self, line: bytes) -> str | None:
        record = parse_object(line)
        if "$set" in record:
            self._set(expect(dict, record["$set"]))
        elif "$patch" in record:
            # It trims what the model is sent. What it removes was still said.
            self.chat.end_compression()
        elif "$rewindTo" in record:
            self.chat.rewind_to(record["$rewindTo"])
        elif "sessionId" in record and "type" not in record:
            self.describe(record)
            self._set(record)
        else:
            return self.chat.message(record)
        return None

    def describe(self, header: dict[str, Any]) -> None:
        name = os.path.basename(self._path)
        native_id = session_id(header.get("sessionId")) or name.partition(".")[0]
        parent = folders.parent_session(self._path)
        if parent == native_id or (
            not parent and header.get("kind") == "subagent" and name.startswith("session-")
        ):
            # Subagents once logged under their parent's id.
            parent, native_id = native_id, f"agent-{digest(str(header.get('startTime'))):x}"
        progress = Transcript.start(native_id, parent).progress
        self._state.current = native_id = progress.session.native_id
        if native_id not in self._chats:
            self._state.chats[native_id] = ChatState(progress)
            self._chats[native_id] = Chat(self._state.chats[native_id])
            hashed = progress.session.folder_hint = field(header.get("projectHash"))
            self.chat.transcript.working_in(folders.working_folder(self._path, hashed))
        self.chat.transcript.name(header.get("summary"), FROM_AGENT)

    def _set(self, changes: dict[str, Any]) -> None:
        self.chat.transcript.name(changes.get("summary"), FROM_AGENT)
        if messages := changes.get("messages"):
            faults = Faults()
            for message in expect(list, messages):
                faults.attempt(partial(self.chat.message, is_replay=True), message)
            self.chat.end_compression()
            if faults.skipped:
                raise ShapeError("A message in the list has an unexpected shape")
