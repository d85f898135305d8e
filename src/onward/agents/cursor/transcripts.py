"""Agent transcripts, which hold no id, folder or time field, and seldom a tool's result."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from onward.agents.contract import Batch, Update
from onward.agents.cursor import TRANSCRIPTS, clues, slug, text_form, tools
from onward.agents.cursor.prompts import record_prompt
from onward.agents.files import opened, read_whole
from onward.agents.jsonl import Faults, follow
from onward.agents.sample import Sample
from onward.agents.shapes import as_list, as_object, parse_object
from onward.agents.transcript import (
    OPEN_CALLS_KEPT,
    Progress,
    Transcript,
    as_text,
    digest,
    field,
    words_in,
)

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WITHHELD = re.compile(r"(?m)^\[REDACTED\]\s*$|\[REDACTED\]\s*\Z")
_OPENING_BYTES = 4096


class _State(msgspec.Struct, omit_defaults=True):
    progress: Progress
    todos: tools.Todos = {}
    waiting: list[str] = []
    """The latest reply's calls. Results may have no ids, but come in the same order."""


def recognises(sample: Sample) -> bool:
    if text_form.recognises(sample.head):
        return True
    # Other agents that log a `role` or a `message` give each line a `type` as well.
    return any(
        each.get("role") in ("user", "assistant")
        and "type" not in each
        and "content" in as_object(each.get("message"))
        for each in sample.records
    )


def read(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    with opened(path) as file:
        if not text_form.recognises(file.read(_OPENING_BYTES)):
            return follow(path, bookmark, partial(_Reader, path))
    data = read_whole(path)
    reader, faults = _Reader(path, None), Faults()
    for record in text_form.records(data):
        faults.attempt(reader.record, record)
    return iter([faults.batch(reader.take(), b"", len(data), restarted=True)])


def _native_id(path: str) -> str:
    stem = os.path.basename(path).lstrip(".").partition(".")[0]
    if named := re.search(_UUID, stem):
        return stem if TRANSCRIPTS in path else named[0]
    if TRANSCRIPTS in path:
        return stem
    # A copy's name, such as `chat`, may be another copy's too.
    with opened(path) as file:
        opening = file.readline(_OPENING_BYTES)
        if text_form.recognises(opening):
            opening += file.readline(_OPENING_BYTES) + file.readline(_OPENING_BYTES)
    words = opening.decode("utf-8-sig", "replace").split()
    return f"{stem}-{digest(' '.join(words)) % 16**6:06x}"


def _parent(path: str) -> str | None:
    above, name = os.path.split(os.path.dirname(path))
    if name != "subagents":
        return None
    beside = [each for each in os.listdir(above) if each.endswith(".jsonl")]
    if len(beside) == 1 and TRANSCRIPTS not in path:
        return _native_id(os.path.join(above, beside[0]))
    return os.path.basename(above)


def _start(path: str) -> Progress:
    transcript = Transcript.start(_native_id(path), _parent(path))
    above, found, _ = path.rpartition(os.sep + TRANSCRIPTS + os.sep)
    if found:
        transcript.session.folder_hint = hint = slug(field(os.path.basename(above)) or "")
        transcript.working_in(hint and clues.folder_on_disk(hint))
    return transcript.progress


class _Reader:
    def __init__(self, path: str, state: bytes | None) -> None:
        self._state = msgspec.json.decode(state, type=_State) if state else _State(_start(path))
        self._transcript = Transcript(self._state.progress)
        self._transcript.at = self._transcript.session.updated_at

    def state(self) -> bytes:
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        update = self._transcript.take()
        if not update.session.cwd:
            update.session.cwd = self._inferred_folder(update)
            self._transcript.working_in(update.session.cwd)
        return [update]

    def _inferred_folder(self, update: Update) -> str | None:
        files = [touch.path for touch in update.touches]
        if hint := update.session.folder_hint:
            return clues.folder_named(hint, files)
        mentioned = clues.Clues()
        mentioned.note(files)
        return mentioned.folder()

    def feed(self, line: bytes) -> str | None:
        return self.record(parse_object(line))

    def record(self, record: dict[str, Any]) -> str | None:
        role, message = record.get("role"), record.get("message", record)
        content = message.get("content") if isinstance(message, dict) else message
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if role == "assistant":
            self._state.waiting.clear()
            session = self._transcript.session
            session.model = field(record.get("model")) or session.model
        elif record.get("type") == "turn_ended":
            self._turn_ended(record)
            return None
        elif role not in ("user", "tool", "system"):
            return str(role or record.get("type") or "untyped")
        for block in as_list(blocks):
            self._block(role, as_object(block))
        return None

    def _block(self, role: object, block: dict[str, Any]) -> None:
        transcript = self._transcript
        kind, text = str(block.get("type")).replace("-", "_"), as_text(block.get("text"))
        if kind in ("tool_use", "tool_call"):
            call = str(digest(str(block.get("id") or transcript.session.messages)))
            self._state.waiting.append(call)
            del self._state.waiting[:-OPEN_CALLS_KEPT]
            name = as_text(block.get("name") or block.get("toolName"))
            arguments = block.get("input") or block.get("args")
            tools.record_call(transcript, self._state.todos, call, name, arguments)
        elif kind == "tool_result" or role == "tool":
            self._result(block)
        elif kind in ("thinking", "reasoning"):
            return
        elif role == "assistant":
            transcript.reply(_WITHHELD.sub("", text))
        elif role == "user" and kind == "text":
            record_prompt(transcript, text)
        else:
            transcript.context(text)

    def _result(self, block: dict[str, Any]) -> None:
        waiting = self._state.waiting
        call = str(digest(str(block.get("tool_use_id"))))
        if call not in self._transcript.progress.calls and waiting:
            call = waiting[0]
        if call in waiting:
            waiting.remove(call)
        content = block.get("content") or block.get("result") or block.get("text")
        text = as_text(content) if isinstance(content, dict) else words_in(content)
        tools.record_output(self._transcript, call, text, bool(block.get("is_error")))

    def _turn_ended(self, record: dict[str, Any]) -> None:
        status = record.get("status")
        if status == "error":
            self._transcript.fail(as_text(record.get("error")) or "The turn ended in an error.")
        elif status in ("aborted", "cancelled"):
            self._transcript.end("unfinished", "interrupted")
        else:
            self._transcript.end("completed")
