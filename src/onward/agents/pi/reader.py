"""pi's session logs, versions 1 to 3."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from onward.agents import wrappers
from onward.agents.contract import Batch, Update
from onward.agents.jsonl import follow
from onward.agents.pi.tree import LINK, BranchedError, Tree, survey
from onward.agents.shapes import (
    as_object,
    decode,
    expect,
    parse_object,
)
from onward.agents.transcript import (
    FROM_USER,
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

_BOOKKEEPING = ("context_edit", "custom", "label", "model_change", "thinking_level_change", "usage")
_INJECTED_TAGS = ("skill", "file")
_STATUS = re.compile(r"Command exited with code (-?\d{1,9})\s*$")


class _State(msgspec.Struct, omit_defaults=True):
    progress: Progress
    tree: Tree
    forked_at: int = 0


def read_session(path: str, bookmark: bytes | None) -> Iterator[Batch]:
    try:
        yield from follow(path, bookmark, partial(_Reader, path))
    except BranchedError:
        # A move may return to a branch that was left, so all that is stored is in question.
        yield from follow(path, None, partial(_Reader, path))


def _id_in_name(path: str) -> str:
    name = os.path.basename(path.replace("\\", "/")).removesuffix(".jsonl")
    return name.partition("_")[2] or name


class _Reader:
    def __init__(self, path: str, state: bytes | None) -> None:
        if state:
            self._state = msgspec.json.decode(state, type=_State)
        else:
            self._state = _State(Transcript.start(_id_in_name(path)).progress, survey(path))
        self._transcript = Transcript(self._state.progress)

    def state(self) -> bytes:
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [self._transcript.take()] if self._transcript.session.messages else []

    def feed(self, line: bytes) -> str | None:
        transcript = self._transcript
        link = decode(LINK, line)
        is_active = self._state.tree.is_active(link)
        entry = parse_object(line)
        transcript.at = times.from_log(entry.get("timestamp"))
        self._usage(as_object(entry.get("message")) or entry, link.id)
        if link.type == "session":
            self._header(entry)
        elif link.type == "message":
            standing = transcript.standing()
            unknown = self._message(expect(dict, entry.get("message")), link.id, is_active)
            if not is_active:
                transcript.end(*standing)
            if transcript.at and transcript.at < self._state.forked_at:
                transcript.session.inherited = transcript.session.messages
            return unknown
        elif link.type == "custom_message":
            transcript.context(words_in(entry.get("content")))
        elif link.type in ("compaction", "branch_summary"):
            transcript.context(words_in(entry.get("summary")), "summary")
        elif link.type == "session_info":
            transcript.name(entry.get("name"), FROM_USER)
        elif link.type not in _BOOKKEEPING:
            return link.type or "untyped"
        return None

    def _usage(self, record: dict[str, Any], key: str | None) -> None:
        """A branch that was left has still been paid for, and a fork's copies by its parent."""
        at, logged = self._transcript.at, as_object(record.get("usage"))
        if logged and not (at and at < self._state.forked_at):
            self._transcript.usage(
                key and (key, at),
                record.get("model"),
                input=logged.get("input"),
                output=logged.get("output"),
                cache_read=logged.get("cacheRead"),
                cache_write=logged.get("cacheWrite"),
                # It logs 0 for a model whose price it does not know.
                cost=as_object(logged.get("cost")).get("total") or None,
            )

    def _header(self, header: dict[str, Any]) -> None:
        session = self._transcript.session
        if session.messages:
            return
        session.native_id = session_id(header.get("id")) or session.native_id
        self._transcript.working_in(header.get("cwd"))
        if origin := words_in(header.get("parentSession") or header.get("branchedFrom")):
            session.forked_from = session_id(_id_in_name(origin))
            self._state.forked_at = self._transcript.at or 0

    def _message(self, message: dict[str, Any], key: str | None, is_active: bool) -> str | None:
        transcript = self._transcript
        role, text = message.get("role"), words_in(message.get("content"))
        if role in ("user", "assistant") and not is_active:
            transcript.context(text, "rewound")
            self._calls(message)
        elif role == "user":
            injected, typed = wrappers.unwrap(text, _INJECTED_TAGS)
            transcript.context(injected)
            transcript.prompt(typed, key)
        elif role == "assistant":
            self._assistant(message, text, key)
        elif role == "toolResult":
            self._result(str(message.get("toolCallId")), text, bool(message.get("isError")))
        elif role == "bashExecution":
            transcript.context(f"!{words_in([message.get('command'), message.get('output')])}")
        elif role in ("custom", "hookMessage"):
            transcript.context(text)
        elif role != "system":
            return f"message:{role}"
        return None

    def _assistant(self, message: dict[str, Any], text: str, key: str | None) -> None:
        transcript, reason = self._transcript, message.get("stopReason")
        transcript.session.model = field(message.get("model")) or transcript.session.model
        transcript.reply(text, key, final=reason in (None, "stop"))
        if reason == "error":
            transcript.fail(words_in(message.get("errorMessage")) or "The request failed.")
        elif reason == "aborted":
            transcript.end("unfinished", "interrupted")
        else:
            if reason == "stop":
                transcript.end("completed")
            self._calls(message)

    def _calls(self, message: dict[str, Any]) -> None:
        content = message.get("content")
        for block in content if isinstance(content, list) else []:
            if isinstance(block, dict) and block.get("type") == "toolCall":
                self._call(str(block.get("id")), str(block.get("name")), block.get("arguments"))

    def _call(self, call_id: str, tool: str, given: object) -> None:
        transcript, arguments = self._transcript, as_object(given)
        path = arguments.get("path") or arguments.get("file_path")
        if tool in ("bash", "powershell") and (command := words_in(arguments.get("command"))):
            transcript.command(call_id, command)
        elif tool in ("edit", "write"):
            edits = arguments.get("edits")
            changes = (
                (edit.get("oldText"), edit.get("newText") or edit.get("content"))
                for edit in map(as_object, edits if isinstance(edits, list) else [arguments])
            )
            transcript.edit(call_id, tool, as_diff(path, changes), [path])
        elif tool == "read":
            transcript.read(call_id, tool, as_text(path), [path])
        else:
            text = as_text(given)
            is_own = tool == "codemode" and "mcp__onward__" in text
            transcript.call(call_id, "onward.codemode" if is_own else tool, text)

    def _result(self, call_id: str, text: str, failed: bool) -> None:
        call = self._transcript.progress.calls.get(call_id)
        status = None
        if call and call.kind == "command":
            stated = _STATUS.search(without_recall(text)[-100:])
            status = 0 if not failed else int(stated[1]) if stated else None
        self._transcript.result(call_id, text, exit=status, failed=failed)
