"""Droid's session logs, and the model and tokens in the settings beside each."""

import os
import re
from typing import Any

import msgspec

from onward.agents import wrappers
from onward.agents.contract import Update
from onward.agents.droid import object_in, output_and_status, settings_of
from onward.agents.shapes import as_list, as_object, expect, parse_object
from onward.agents.transcript import (
    FROM_AGENT,
    Progress,
    Transcript,
    as_diff,
    as_text,
    field,
    session_id,
    words_in,
)
from onward.base import times
from onward.base.brief_marks import without_recall

_BOOKKEEPING = ("todo_state", "session_end")
_INJECTED_TAGS = ("system-reminder", "system-notification")
_ATTACHED_FILE = re.compile(r"Contents of [^\n]{1,2000} \(lines \d")
_INTERRUPTIONS = ("Request cancelled by user", "Request interrupted by user")
_STEP = re.compile(r"(?m)^[^\n\[]{0,10}\[(\w{1,20})\] (.+)")


class DroidReader:
    def __init__(self, path: str, state: bytes | None) -> None:
        if state:
            self._transcript = Transcript(msgspec.json.decode(state, type=Progress))
        else:
            self._transcript = Transcript.start(os.path.basename(path).removesuffix(".jsonl"))
        self._settings = object_in(settings_of(path))

    def state(self) -> bytes:
        return msgspec.json.encode(self._transcript.progress)

    def take(self) -> list[Update]:
        transcript, session = self._transcript, self._transcript.session
        if not session.messages:
            return []
        session.model = field(self._settings.get("model")) or session.model
        total = as_object(self._settings.get("tokenUsage"))
        transcript.at = session.updated_at
        # One running total for the session. Its output includes `thinkingTokens`.
        transcript.usage(
            ("droid", session.native_id),
            input=total.get("inputTokens"),
            output=total.get("outputTokens"),
            cache_read=total.get("cacheReadTokens"),
            cache_write=total.get("cacheCreationTokens"),
        )
        return [transcript.take()]

    def feed(self, line: bytes) -> str | None:
        record = parse_object(line)
        kind = words_in(record.get("type"))
        self._transcript.at = times.from_log(record.get("timestamp"))
        if kind == "session_start":
            self._header(record)
        elif kind == "message":
            self._message(expect(dict, record.get("message")), field(record.get("id")))
        elif kind == "compaction_state":
            self._transcript.context(words_in(record.get("summaryText")), "summary")
        elif kind not in _BOOKKEEPING:
            return kind or "untyped"
        return None

    def _header(self, header: dict[str, Any]) -> None:
        session = self._transcript.session
        if session.messages:
            return
        session.native_id = session_id(header.get("id")) or session.native_id
        session.parent = session_id(header.get("callingSessionId"))
        self._transcript.working_in(header.get("cwd"))
        if (title := header.get("sessionTitle")) != "New Session":
            self._transcript.name(title, FROM_AGENT)

    def _message(self, message: dict[str, Any], key: str | None) -> None:
        content = message.get("content")
        blocks = [each for each in as_list(content) if isinstance(each, dict)]
        texts = [words_in(each.get("text")) for each in blocks] or [words_in(content)]
        text = "\n".join(filter(None, texts))
        for block in blocks:
            if block.get("type") == "tool_result":
                self._result(block)
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        if message.get("visibility") in ("llm_only", "user_only"):
            self._transcript.context(text)
        elif message.get("role") == "assistant":
            self._transcript.reply(text, key, final=not calls)
        elif text.strip() in _INTERRUPTIONS:
            self._transcript.end("unfinished", "interrupted")
        else:
            self._prompt(texts, key)
        for call in calls:
            self._call(str(call.get("id")), words_in(call.get("name")), call.get("input"))

    def _prompt(self, texts: list[str], key: str | None) -> None:
        typed: list[str] = []
        for text in texts:
            injected, words = wrappers.unwrap(text, _INJECTED_TAGS)
            if typed and _ATTACHED_FILE.match(words):
                injected = text
            elif words:
                typed.append(words)
            self._transcript.context(injected)
        self._transcript.prompt("\n".join(typed), key)

    def _call(self, call_id: str, tool: str, given: object) -> None:
        transcript, arguments = self._transcript, as_object(given)
        path = arguments.get("file_path")
        if tool == "Execute" and (command := words_in(arguments.get("command"))):
            transcript.command(call_id, command)
        elif tool == "ApplyPatch":
            transcript.patch(call_id, tool, as_text(arguments.get("input") or given))
        elif tool in ("Edit", "MultiEdit", "Create"):
            changes = (
                (each.get("old_str"), each.get("new_str") or each.get("content"))
                for each in map(as_object, as_list(arguments.get("changes")) or [arguments])
            )
            transcript.edit(call_id, tool, as_diff(path, changes), [path])
        elif tool == "Read":
            transcript.read(call_id, tool, as_text(path), [path])
        elif tool == "TodoWrite":
            todos = arguments.get("todos")
            transcript.call(call_id, tool, as_text(todos), "plan")
            if isinstance(todos, str):
                transcript.plan((step, status) for status, step in _STEP.findall(todos))
            else:
                listed = map(as_object, as_list(todos))
                transcript.plan((each.get("content"), each.get("status")) for each in listed)
        else:
            transcript.call(call_id, tool, as_text(given))

    def _result(self, block: dict[str, Any]) -> None:
        call_id = str(block.get("tool_use_id"))
        text, status = without_recall(words_in(block.get("content"))), None
        # Not every version sets `is_error`.
        failed = block.get("is_error", text.startswith("Error: ")) is True
        if (call := self._transcript.progress.calls.get(call_id)) and call.kind == "command":
            text, status = output_and_status(text)
            failed = failed and status != 0
        self._transcript.result(call_id, text, exit=status, failed=failed)
