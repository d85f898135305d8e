"""Copilot CLI's event logs. A subagent's events are in its parent's log."""

import os
from typing import Any

import msgspec

from onward.agents import wrappers
from onward.agents.contract import Update
from onward.agents.copilot import workspace
from onward.agents.copilot.tools import record_call, record_result
from onward.agents.metering import count, uncached
from onward.agents.shapes import as_object, decode, parse_object
from onward.agents.transcript import (
    FROM_AGENT,
    Progress,
    Transcript,
    as_text,
    digest,
    field,
    remote_field,
    session_id,
    words_in,
)
from onward.base import brief_marks, times

_READ = frozenset(
    {
        *("abort", "assistant.message", "hook.end", "session.compaction_complete"),
        *("session.context_changed", "session.error", "session.resume", "session.start"),
        *("session.task_complete", "session.title_changed", "subagent.failed"),
        *("system.notification", "tool.execution_complete", "tool.execution_start"),
        *("tool.user_requested", "user.message", "session.mode_changed", "session.shutdown"),
    }
)
_BOOKKEEPING = (
    *("assistant.intent", "assistant.reasoning", "assistant.turn_", "assistant.usage"),
    *("external_tool.", "hook.", "model.", "permission.", "session.", "skill.", "subagent."),
    *("system.message", "tool.execution_p"),
)
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_INJECTED_TAGS = (
    *("current_datetime", "reminder", "skill-context", "system_notification", "system_reminder"),
)


class _Event(msgspec.Struct, rename="camel"):
    type: str = "untyped"
    id: str | None = None
    timestamp: Any = None
    agent_id: str | None = None
    data: msgspec.Raw = msgspec.Raw(b"{}")


class _State(msgspec.Struct, omit_defaults=True):
    sessions: dict[str, Progress] = {}
    current: str = ""
    start_event: int = 0
    shells: dict[str, str] = {}
    totals: dict[str, list[int]] = {}
    """Each model's tokens when the session was last closed."""


_EVENT = msgspec.json.Decoder(_Event)


class CopilotReader:
    def __init__(self, path: str, state: bytes | None) -> None:
        folder, name = os.path.split(path)
        self._folder = folder if name == "events.jsonl" else None
        self._id_in_path = os.path.basename(self._folder or name.partition(".")[0])
        self._state = msgspec.json.decode(state, type=_State) if state else _State()
        self._open = {key: Transcript(saved) for key, saved in self._state.sessions.items()}

    def state(self) -> bytes:
        self._state.sessions = {key: each.progress for key, each in self._open.items()}
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        if self._folder and (own := self._open.get(self._state.current)):
            workspace.describe(own, self._folder)
            workspace.read_todos(own, self._folder)
        return [transcript.take() for transcript in self._open.values()]

    def feed(self, line: bytes) -> str | None:
        event = decode(_EVENT, line)
        if event.type not in _READ:
            return None if event.type.startswith(_BOOKKEEPING) else event.type
        data = parse_object(event.data)
        if event.type == "session.start" and not event.agent_id:
            self._start(data.get("sessionId"), digest(event.id) if event.id else 0)
        transcript = self._transcript(event.agent_id or data.get("parentToolCallId"))
        transcript.at = times.from_log(event.timestamp)
        if event.type == "user.message":
            _user(transcript, data, event.id)
        elif event.type == "assistant.message":
            _assistant(transcript, data, event.id)
        elif event.type == "tool.execution_start":
            record_call(transcript, data)
        elif event.type == "tool.execution_complete":
            record_result(transcript, data, self._state.shells)
        elif event.type != "session.shutdown":
            _happening(transcript, event.type, data)
        elif not event.agent_id:
            self._usage(transcript, as_object(data.get("modelMetrics")))
        return None

    def _usage(self, transcript: Transcript, models: dict[str, Any]) -> None:
        """The totals include subagents, and run on across resumes unless they have fallen."""
        for model, metrics in models.items():
            logged = as_object(as_object(metrics).get("usage"))
            total = [count(logged.get(name)) for name in _COUNTS]
            before = self._state.totals.get(model, [0] * len(total))
            self._state.totals[model] = total
            grown = [new - old for new, old in zip(total, before, strict=True)]
            sent, output, read, written = grown if min(grown) >= 0 else total
            transcript.usage(
                transcript.at and (transcript.at, model, total),
                model,
                input=uncached(sent, read, written),
                output=output,
                cache_read=read,
                cache_write=written,
            )

    def _start(self, logged_id: object, event: int) -> None:
        transcript = Transcript.start(session_id(logged_id) or self._id_in_path)
        native_id = transcript.session.native_id
        if event and event == self._state.start_event:
            # A log that was saved twice into one file. The first copy's sessions opened last.
            while (last := next(reversed(self._open.values()), None)) and native_id in (
                last.session.native_id,
                last.session.parent,
            ):
                self._open.popitem()
        self._open.setdefault(native_id, transcript)
        self._state.current, self._state.start_event = native_id, event
        self._state.totals = {}

    def _transcript(self, agent: object) -> Transcript:
        if not self._state.current:
            self._start(None, 0)
        own = self._open[self._state.current]
        if not (agent := session_id(agent)):
            return own
        native_id = f"agent-{agent}-{self._state.current[:8]}"
        if native_id not in self._open:
            child = self._open[native_id] = Transcript.start(native_id, self._state.current)
            child.working_in(own.session.last_cwd)
            child.session.remote, child.session.branch = own.session.remote, own.session.branch
        return self._open[native_id]


def _user(transcript: Transcript, data: dict[str, Any], key: str | None) -> None:
    transcript.in_mode(data.get("agentMode"))
    text = words_in(data.get("content"))
    is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
    is_task = transcript.session.parent and str(data.get("source")).startswith("agent")
    injected, typed = wrappers.unwrap(text, _INJECTED_TAGS) if is_typed or is_task else (text, "")
    transcript.context(injected)
    transcript.prompt(typed, key)
    if not transcript.session.continues:
        transcript.context(brief_marks.split_brief(words_in(data.get("transformedContent")))[0])


def _assistant(transcript: Transcript, data: dict[str, Any], key: str | None) -> None:
    transcript.session.model = field(data.get("model")) or transcript.session.model
    final = not data.get("toolRequests") and data.get("phase") != "commentary"
    transcript.reply(words_in(data.get("content")), key, final=final)


def _happening(transcript: Transcript, kind: str, data: dict[str, Any]) -> None:
    if kind in ("session.start", "session.resume"):
        transcript.session.model = field(data.get("selectedModel")) or transcript.session.model
        _place(transcript, as_object(data.get("context")))
    elif kind == "session.context_changed":
        _place(transcript, data)
    elif kind in ("session.error", "subagent.failed"):
        limited = data.get("errorType") in ("rate_limit", "quota") or data.get("statusCode") == 429
        transcript.fail(as_text(data.get("message") or data.get("error")), limited)
    elif kind == "session.mode_changed":
        transcript.in_mode(data.get("newMode"))
    elif kind == "abort":
        transcript.end("unfinished", "interrupted")
    elif kind == "session.task_complete" and data.get("success") is not False:
        transcript.reply(words_in(data.get("summary")))
        transcript.end("completed")
    elif kind == "session.title_changed":
        transcript.name(data.get("title"), FROM_AGENT)
    elif kind == "session.compaction_complete":
        transcript.context(words_in(data.get("summaryContent")), "summary")
    elif kind == "hook.end":
        transcript.context(words_in(as_object(data.get("output")).get("additionalContext")))
    elif kind == "system.notification":
        transcript.context(words_in(data.get("content")))
    elif kind == "tool.user_requested":
        transcript.context(f"!{words_in(as_object(data.get('arguments')).get('command'))}")


def _place(transcript: Transcript, context: dict[str, Any]) -> None:
    session = transcript.session
    transcript.working_in(context.get("cwd"))
    transcript.working_below(context.get("gitRoot"))
    session.branch = field(context.get("branch")) or session.branch
    session.start_commit = session.start_commit or field(context.get("headCommit"))
    repository = field(context.get("repository"))
    if repository and not session.remote and context.get("hostType") in (None, "github"):
        host = field(context.get("repositoryHost")) or "github.com"
        session.remote = remote_field(f"https://{host}/{repository}")
