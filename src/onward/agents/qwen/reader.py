"""Qwen Code's logs: Gemini's message parts in Claude Code's envelope."""

import os
from typing import Any

import msgspec

from onward.agents import wrappers
from onward.agents.contract import Update
from onward.agents.metering import count
from onward.agents.qwen.results import command_outcome
from onward.agents.shapes import as_list, as_object, expect, expect_objects, parse_object
from onward.agents.transcript import (
    FROM_AGENT,
    FROM_USER,
    Progress,
    Transcript,
    as_diff,
    as_text,
    digest,
    field,
    session_id,
    words_in,
)
from onward.base import times

_HOOK_CONTEXT = "<qwen:user-prompt-submit-context>"
_CALL_KINDS = {"todo_write": "plan", "ask_user_question": "question"}
_TURNS_KEPT = 200


class _State(msgspec.Struct, omit_defaults=True):
    progress: Progress
    turns: list[tuple[int, int]] = []
    """The record that each prompt follows, which a rewind names, and the prompt's number."""


class Reader:
    def __init__(self, path: str, state: bytes | None) -> None:
        if state:
            self._state = msgspec.json.decode(state, type=_State)
        else:
            name = os.path.basename(path).removesuffix(".jsonl")
            self._state = _State(Transcript.start(name).progress)
        self._transcript = Transcript(self._state.progress)

    def state(self) -> bytes:
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [self._transcript.take()] if self._transcript.session.messages else []

    def feed(self, line: bytes) -> str | None:
        record, transcript = parse_object(line), self._transcript
        session, kind = transcript.session, record.get("type")
        transcript.at = times.from_log(record.get("timestamp"))
        if not session.messages:
            self._identify(record)
        transcript.working_in(record.get("cwd"))
        session.branch = field(record.get("gitBranch")) or session.branch
        if kind == "system":
            self._system(record, as_object(record.get("systemPayload")))
        elif kind in ("user", "assistant", "tool_result"):
            parts = expect_objects(expect(dict, record.get("message")).get("parts"))
            readers = {"user": self._user, "assistant": self._assistant}
            readers.get(kind, self._results)(record, parts)
        else:
            return field(kind) or "untyped"
        if origin := session_id(as_object(record.get("forkedFrom")).get("sessionId")):
            session.forked_from, session.inherited = origin, session.messages
        return None

    def _identify(self, record: dict[str, Any]) -> None:
        session = self._transcript.session
        if logged := session_id(record.get("sessionId")):
            if record.get("isSidechain") and (agent := session_id(record.get("agentId"))):
                # Its id opens with its kind, which would not tell short refs apart.
                session.native_id, session.parent = f"agent-{digest(logged + agent):014x}", logged
            else:
                session.native_id = logged

    def _user(self, record: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        transcript, subtype = self._transcript, record.get("subtype")
        is_typed = record.get("provenance") in (None, "real_user")
        if not is_typed or subtype not in (None, "mid_turn_user_message"):
            transcript.context(words_in(parts))
            return
        if not subtype:
            turn = digest(str(record.get("parentUuid"))), transcript.session.messages + 1
            self._state.turns = [*self._state.turns[-_TURNS_KEPT:], turn]
        said = [part for part in parts if not words_in([part]).startswith(_HOOK_CONTEXT)]
        injected, typed = wrappers.unwrap(words_in(said), ("system-reminder",))
        transcript.context(injected)
        # The parts also hold the files that were mentioned.
        shown = words_in(as_object(record.get("systemPayload")).get("displayText"))
        transcript.prompt(shown or typed, field(record.get("uuid")))

    def _assistant(self, record: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        transcript = self._transcript
        transcript.session.model = field(record.get("model")) or transcript.session.model
        calls = [call for part in parts if (call := as_object(part.get("functionCall")))]
        text = words_in([part for part in parts if not part.get("thought")])
        transcript.reply(text, field(record.get("uuid")), final=not calls)
        for call in calls:
            self._call(str(call.get("id")), words_in(call.get("name")), as_object(call.get("args")))

    def _call(self, call_id: str, tool: str, arguments: dict[str, Any]) -> None:
        transcript = self._transcript
        path = arguments.get("file_path") or arguments.get("absolute_path")
        if tool == "run_shell_command" and (command := words_in(arguments.get("command"))):
            transcript.command(call_id, command, field(arguments.get("directory")))
        elif tool in ("edit", "replace", "write_file"):
            new = arguments.get("new_string") or arguments.get("content")
            diff = as_diff(path, [(arguments.get("old_string"), new)])
            transcript.edit(call_id, tool, diff, [path])
        elif tool == "read_file":
            transcript.read(call_id, tool, as_text(path), [path])
        elif tool == "tool_call" and (deferred := words_in(arguments.get("name"))):
            # MCP tools are called through this one, and Onward's own must be known by name.
            transcript.call(call_id, deferred, as_text(arguments.get("arguments")))
        else:
            transcript.call(call_id, tool, as_text(arguments), _CALL_KINDS.get(tool, "call"))

    def _results(self, record: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        transcript, summary = self._transcript, as_object(record.get("toolCallResult"))
        for answer in filter(None, (as_object(part.get("functionResponse")) for part in parts)):
            call_id, response = str(answer.get("id")), as_object(answer.get("response"))
            text = as_text(response.get("error") or response.get("output", response))
            failed = bool(response.get("error")) or summary.get("status") in ("error", "cancelled")
            call, status, is_running = transcript.progress.calls.get(call_id), None, False
            shown = as_object(summary.get("resultDisplay"))
            if call and call.kind == "command":
                is_running = text.startswith("Background shell started")
                text, status = command_outcome(text)
                if status is None and isinstance(shown.get("exitCode"), int):
                    status = shown["exitCode"]
            transcript.result(call_id, text, exit=status, failed=failed, final=not is_running)
            if shown.get("type") == "todo_list":
                steps = map(as_object, as_list(shown.get("todos")))
                transcript.plan((step.get("content"), step.get("status")) for step in steps)

    def _system(self, record: dict[str, Any], payload: dict[str, Any]) -> None:
        transcript, subtype = self._transcript, record.get("subtype")
        if subtype == "ui_telemetry":
            self._model_call(as_object(payload.get("uiEvent")))
        elif subtype == "custom_title":
            rank = FROM_AGENT if payload.get("titleSource") == "auto" else FROM_USER
            transcript.name(payload.get("customTitle"), rank)
        elif subtype == "chat_compression":
            for message in as_list(payload.get("compressedHistory"))[:1]:
                transcript.context(words_in(as_object(message).get("parts")), "summary")
        elif subtype == "rewind":
            first = dict(self._state.turns).get(digest(str(record.get("parentUuid"))))
            if first:
                transcript.rewind(first)

    def _model_call(self, event: dict[str, Any]) -> None:
        """Only these records have every call, with those of subagents and for summaries."""
        transcript, name = self._transcript, event.get("event.name")
        if name == "qwen-code.api_response":
            sent = count(event.get("input_token_count"))
            cached = count(event.get("cached_content_token_count"))
            # Some services count reasoning as output, and some only in the total.
            beyond = count(event.get("total_token_count")) - sent if sent else 0
            transcript.usage(
                (event.get("response_id"), event.get("event.timestamp") or transcript.at),
                event.get("model"),
                input=max(sent - cached, 0),
                output=max(count(event.get("output_token_count")), beyond),
                cache_read=cached,
            )
        elif name == "qwen-code.api_error":
            is_main = "########" in str(event.get("prompt_id")) and not event.get("subagent_name")
            limited = event.get("status_code") == 429
            is_retry = limited and transcript.session.ended == "rate_limited"
            if is_main and not is_retry:
                message = words_in(event.get("error_message")) or "The request failed."
                transcript.fail(message, limited)
