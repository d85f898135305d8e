"""One chat of the database, in any generation, as a session."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from onward.agents.contract import Update
from onward.agents.cursor import slug, tools
from onward.agents.cursor.clues import Clues, folder_named, folder_on_disk
from onward.agents.cursor.prompts import record_prompt
from onward.agents.cursor.records import Bubble, Chat
from onward.agents.cursor.rows import Rows
from onward.agents.cursor.workspaces import path_of
from onward.agents.jsonl import Faults
from onward.agents.shapes import as_list, as_object, decode
from onward.agents.transcript import FROM_AGENT, Transcript, as_diff, as_text, field
from onward.base import paths, times

_BUBBLE = msgspec.json.Decoder(Bubble)
_APPLIED = ("accepted", "completed")
_STATE_FOLDER = "/.cursor/projects/"
# A smaller `clientStartTime` counts from when the window opened.
_EARLIEST_EPOCH_TIME = 10**12


def last_used(chat: Chat) -> int | None:
    return times.from_log(chat.last_updated_at or chat.last_send_time or chat.created_at)


class ChatReader:
    def __init__(
        self, chat_id: str, chat: Chat, parent: object, folder: str | None, hint: str | None
    ) -> None:
        self._id, self._chat = chat_id, chat
        self._transcript = Transcript.start(chat_id, parent)
        self._transcript.working_in(folder)
        self._transcript.session.folder_hint = field(hint)
        self._todos: tools.Todos = {}
        self._clues = Clues()
        self._turn_is_open = True

    def read(self, rows: Rows, row: bytes, title: object, faults: Faults) -> Update:
        transcript, chat = self._transcript, self._chat
        session = transcript.session
        session.started_at = times.from_log(chat.created_at)
        session.model = _model(chat.model_config)
        transcript.at = session.started_at or last_used(chat)
        for data in self._bubbles(rows):
            if data:
                faults.attempt(self._bubble, data)
            else:
                faults.skipped["missing message"] += 1
        transcript.name(chat.name or chat.chat_title or title, FROM_AGENT)
        tools.record_todos(transcript, self._todos, chat.todos)
        session.updated_at = max(session.updated_at or 0, last_used(chat) or 0) or None
        self._settle_ending()
        return self._with_folder(row)

    def _bubbles(self, rows: Rows) -> Iterator[bytes]:
        chat = self._chat
        headers, bodies = chat.full_conversation_headers_only, chat.conversation_map or {}
        if headers:
            for name in (str(as_object(header).get("bubbleId")) for header in headers):
                yield rows.bubble(self._id, name) or bytes(bodies.get(name, b""))
        elif inline := chat.conversation or chat.bubbles or bodies.values():
            yield from map(bytes, inline)
        elif headers is None:
            yield from rows.bubbles(self._id)

    def _bubble(self, data: bytes) -> str | None:
        bubble = decode(_BUBBLE, data)
        transcript, session = self._transcript, self._transcript.session
        transcript.at = _time(bubble) or transcript.at
        session.model = _model(bubble.model_info) or field(bubble.model_type) or session.model
        if not session.cwd:
            self._note_workspace(bubble)
            self._clues.note_json(data)
        text = bubble.text or bubble.raw_text or ""
        if bubble.type in (1, "user"):
            self._turn_is_open = True
            if bubble.is_nudge or bubble.is_simulated_msg:
                transcript.context(text)
            else:
                record_prompt(transcript, text or _plain(as_object(bubble.rich_text).get("root")))
        elif bubble.type in (2, "ai"):
            self._assistant(bubble, "" if bubble.is_thought else text)
            sent, output = map(as_object(bubble.token_count).get, ("inputTokens", "outputTokens"))
            key = bubble.usage_uuid and (bubble.usage_uuid, sent, output)
            transcript.usage(key, input=sent, output=output)
        else:
            return f"bubble type {bubble.type}"
        return None

    def _note_workspace(self, bubble: Bubble) -> None:
        named = map(path_of, [*as_list(bubble.workspace_uris), bubble.workspace_project_dir])
        for folder in filter(None, named):
            if _STATE_FOLDER not in folder:
                self._transcript.working_in(folder)
                return
            self._transcript.session.folder_hint = field(slug(folder.partition(_STATE_FOLDER)[2]))

    def _assistant(self, bubble: Bubble, text: str) -> None:
        transcript, use = self._transcript, bubble.tool_former_data
        transcript.reply(text)
        self._turn_is_open = self._turn_is_open and not text.strip()
        if use and use.name:
            self._turn_is_open = not tools.record_use(transcript, self._todos, use)
        else:
            self._applied_blocks(bubble)
        if error := as_object(bubble.error_details):
            transcript.fail(_error_text(error))

    def _applied_blocks(self, bubble: Bubble) -> None:
        """Before there were tools, a reply's code blocks were applied to their files."""
        standing = self._transcript.standing()
        for block in map(as_object, as_list(bubble.code_blocks)):
            if (path := path_of(block.get("uri"))) and path in self._applied_files:
                # The earliest versions have the code only in the reply's text.
                diff = as_diff(path, [(None, code)] if (code := block.get("content")) else [])
                self._transcript.edit(path, "apply", diff, [path])
        self._transcript.end(*standing)

    @cached_property
    def _applied_files(self) -> set[str | None]:
        return {
            path_of(uri)
            for uri, blocks in as_object(self._chat.code_block_data).items()
            for block in as_list(blocks) or as_object(blocks).values()
            if as_object(block).get("status") in _APPLIED
        }

    def _settle_ending(self) -> None:
        status, transcript = self._chat.status, self._transcript
        if transcript.session.ended in ("error", "rate_limited"):
            return
        if status in ("aborted", "generating"):
            transcript.end("unfinished")
        elif status == "completed" and not self._turn_is_open:
            transcript.end("completed")

    def _with_folder(self, row: bytes) -> Update:
        update = self._transcript.take()
        session = update.session
        if not session.cwd:
            self._clues.note_json(row)
            self._clues.note(each.path for each in update.touches)
            hint, files = session.folder_hint, (each.path for each in update.touches)
            hinted = hint and (folder_on_disk(hint) or folder_named(hint, files))
            session.cwd = field(hinted or self._clues.folder())
        for touch in update.touches:
            if not paths.is_absolute(touch.path):
                touch.path = paths.normal(touch.path, session.cwd)
        return update


def _model(described: object) -> str | None:
    name = as_object(described).get("modelName")
    return None if name == "default" else field(name)


def _time(bubble: Bubble) -> int | None:
    if stated := times.from_log(bubble.created_at or bubble.timestamp):
        return stated
    timing = as_object(bubble.timing_info)
    for moment in map(timing.get, ("clientRpcSendTime", "clientStartTime", "clientEndTime")):
        if isinstance(moment, int | float) and moment > _EARLIEST_EPOCH_TIME:
            return times.from_log(moment)
    return None


def _plain(node: object) -> str:
    """The words in the state of Cursor's text editor."""
    parts = as_object(node)
    inner = as_text(parts.get("text")) + "".join(map(_plain, as_list(parts.get("children"))))
    return f"{inner}\n" if parts.get("type") in ("paragraph", "linebreak") else inner


def _error_text(error: dict[str, Any]) -> str:
    inner = as_object(error.get("error"))
    details = as_object(inner.get("details"))
    parts = (details.get("title"), details.get("detail"), error.get("message"), inner.get("error"))
    return " ".join(dict.fromkeys(map(as_text, filter(None, parts)))) or as_text(error)
