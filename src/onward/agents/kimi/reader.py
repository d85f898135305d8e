"""Kimi Code's `wire.jsonl`, of which a session has one for each of its agents."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from onward.agents.contract import Update
from onward.agents.shapes import as_list, as_object, expect, parse_object, read_object
from onward.agents.transcript import (
    FROM_USER,
    Progress,
    Transcript,
    as_diff,
    as_text,
    digest,
    field,
    prose,
    session_id,
    words_in,
)
from onward.base import times
from onward.base.errors import OnwardError

_STATUS = re.compile(r"Command failed with exit code: (-?\d{1,9})\.")
_CALL_KINDS = {"TodoList": "plan", "AskUserQuestion": "question"}
_TURNS_KEPT = 200
# By the first word of their type: records that repeat others or say nothing of the work.
_BOOKKEEPING = re.compile(
    r"(?:agent|config|context|file_history|full_compaction|interaction|llm|mcp|metadata|permission"
    r"|plugin|profile|prompt|runtime|subagent|task|token_counting|tools|turn)\b"
)


class _State(msgspec.Struct, omit_defaults=True):
    progress: Progress
    turns: list[int] = []
    """The number of each prompt that can still be undone."""
    reply: str = ""
    """Held until the log tells whether the turn goes on after it."""


class Reader:
    def __init__(self, path: str, state: bytes | None) -> None:
        folder, about = Path(path).absolute().parent, {}
        if is_in_place := folder.parent.name == "agents":
            with suppress(OSError, OnwardError):
                about = read_object(str(folder.parent.parent / "state.json"))
        if state:
            self._state = msgspec.json.decode(state, type=_State)
        else:
            self._state = _State(Transcript.start(Path(path).stem).progress)
        self._transcript = Transcript(self._state.progress)
        session = self._transcript.session
        self._is_named = is_in_place
        if is_in_place:
            main = session_id(folder.parent.parent.name) or session.native_id
            if folder.name == "main":
                session.native_id, session.forked_from = main, session_id(about.get("forkedFrom"))
                self._transcript.name(about.get("isCustomTitle") and about.get("title"), FROM_USER)
            else:
                session.native_id, session.parent = f"agent-{digest(main + folder.name):014x}", main
        if not session.cwd:
            self._transcript.working_in(about.get("cwd") or about.get("workDir"))

    def state(self) -> bytes:
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [self._transcript.take()] if self._transcript.session.messages else []

    def feed(self, line: bytes) -> str | None:
        record, transcript = parse_object(line), self._transcript
        session, kind = transcript.session, field(record.get("type")) or "untyped"
        transcript.at = times.from_log(record.get("time"))
        if kind in ("turn.prompt", "turn.steer"):
            self._prompt(record)
        elif kind == "context.append_loop_event":
            self._step(expect(dict, record.get("event")))
        elif kind in ("turn.ended", "turn.cancel"):
            self._end(record)
        elif kind == "usage.record":
            self._usage(record)
        elif kind == "llm.request":
            session.model = field(record.get("model")) or session.model
        elif kind == "tools.update_store" and record.get("key") == "todo":
            steps = map(as_object, as_list(record.get("value")))
            transcript.plan((step.get("title"), step.get("status")) for step in steps)
        elif kind == "task.terminated":
            self._background_result(as_object(record.get("info")), record.get("outputTail"))
        elif kind == "context.apply_compaction":
            transcript.context(words_in(record.get("summary")), "summary")
        elif kind == "context.undo":
            undone, turns = max(expect(int, record.get("count")), 1), self._state.turns
            if turns:
                transcript.rewind(turns[-undone:][0])
                del turns[-undone:]
        elif kind.startswith("plan_mode."):
            session.planning = kind == "plan_mode.enter"
        elif kind == "forked":
            session.inherited = session.messages if session.forked_from else 0
        elif kind == "profile.bind":
            transcript.working_in(as_object(record.get("environmentDisclosure")).get("cwd"))
        elif kind == "metadata" and not (self._is_named or session.messages):
            # Away from its folder a log has no id, and every log has the same name.
            session.native_id = f"wire-{times.from_log(record.get('created_at'))}"
        elif not _BOOKKEEPING.match(kind):
            return kind
        return None

    def _prompt(self, record: dict[str, Any]) -> None:
        transcript, origin = self._transcript, as_object(record.get("origin"))
        text, key = words_in(record.get("input")), field(record.get("promptId"))
        self._release_reply(final=False)
        is_typed = origin.get("kind") in (None, "user")
        is_command = origin.get("trigger") == "user-slash"
        if (is_typed or is_command) and not origin.get("inTurn"):
            self._state.turns = [*self._state.turns[-_TURNS_KEPT:], transcript.session.messages + 1]
        if is_typed or origin.get("name") == "subagent":
            transcript.prompt(text, key)
            return
        transcript.context(text)
        if is_command and (request := words_in(origin.get("skillArgs"))):
            transcript.prompt(f"/{words_in(origin.get('skillName'))} {request}", key)

    def _step(self, event: dict[str, Any]) -> None:
        kind, call_id = event.get("type"), str(event.get("toolCallId"))
        if kind == "content.part":
            self._state.reply += prose(as_object(event.get("part")).get("text")) or ""
        elif kind == "step.end":
            self._release_reply(final=event.get("finishReason") == "end_turn")
        elif kind == "tool.call":
            self._release_reply(final=False)
            self._call(call_id, words_in(event.get("name")), as_object(event.get("args")))
        elif kind == "tool.result":
            self._result(call_id, as_object(event.get("result")))

    def _release_reply(self, final: bool) -> None:
        text, self._state.reply = self._state.reply, ""
        self._transcript.reply(text, str(self._transcript.at), final=final)

    def _call(self, call_id: str, tool: str, arguments: dict[str, Any]) -> None:
        transcript, path = self._transcript, arguments.get("path")
        if tool == "Bash" and (command := words_in(arguments.get("command"))):
            transcript.command(call_id, command, field(arguments.get("cwd")))
        elif tool in ("Edit", "Write"):
            new = arguments.get("new_string") or arguments.get("content")
            diff = as_diff(path, [(arguments.get("old_string"), new)])
            transcript.edit(call_id, tool, diff, [path])
        elif tool == "Read":
            transcript.read(call_id, tool, as_text(path), [path])
        else:
            transcript.call(call_id, tool, as_text(arguments), _CALL_KINDS.get(tool, "call"))

    def _result(self, call_id: str, result: dict[str, Any]) -> None:
        text, failed = words_in(result.get("output")), bool(result.get("isError"))
        call, status, is_running = self._transcript.progress.calls.get(call_id), None, False
        if call and call.kind == "command":
            is_running = not failed and "task_id: " in text and "\nstatus: running\n" in text
            if failed and (stated := _STATUS.findall(text)):
                status = int(stated[-1])
            elif not (failed or is_running):
                status = 0
        self._transcript.result(call_id, text, exit=status, failed=failed, final=not is_running)

    def _background_result(self, task: dict[str, Any], output: object) -> None:
        transcript, call_id = self._transcript, str(task.get("parentToolCallId"))
        call, status = transcript.progress.calls.get(call_id), task.get("exitCode")
        if call and call.kind == "command" and task.get("detached"):
            exited = status if isinstance(status, int) and task.get("status") != "killed" else None
            transcript.result(call_id, words_in(output), exit=exited, failed=exited != 0)

    def _end(self, record: dict[str, Any]) -> None:
        reason, error = record.get("reason"), as_object(record.get("error"))
        self._release_reply(final=reason == "completed")
        if reason == "completed":
            self._transcript.end("completed")
        elif reason == "failed":
            message = words_in(error.get("message")) or "The request failed."
            self._transcript.fail(message, error.get("code") == "provider.rate_limit")
        else:
            self._transcript.end("unfinished", "interrupted")

    def _usage(self, record: dict[str, Any]) -> None:
        transcript, logged = self._transcript, as_object(record.get("usage"))
        transcript.usage(
            transcript.at and ("kimi", transcript.at, logged),
            # This record has only the model's alias.
            transcript.session.model or record.get("model"),
            input=logged.get("inputOther"),
            output=logged.get("output"),
            cache_read=logged.get("inputCacheRead"),
            cache_write=logged.get("inputCacheCreation"),
        )
