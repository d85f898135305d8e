"""One OpenCode session. Every store holds the same messages and parts, in two dialects."""

from collections.abc import Iterable
from typing import Any

from onward.agents.contract import Update
from onward.agents.jsonl import Faults
from onward.agents.opencode.commands import Commands
from onward.agents.opencode.meter import record_usage
from onward.agents.opencode.tools import record_tool
from onward.agents.shapes import (
    as_object,
    expect,
    parse_object,
)
from onward.agents.transcript import FROM_AGENT, Transcript, as_text, field, session_id, words_in
from onward.base import times

Record = dict[str, Any] | bytes
"""Parsed, or JSON that may turn out to be damaged."""

_UNNAMED = ("New session - ", "Child session - ")
_BOOKKEEPING_PARTS = (
    *("agent", "compaction", "file", "patch", "reasoning", "retry", "snapshot"),
    *("step-finish", "step-start"),
)
_BOOKKEEPING_MESSAGES = ("agent-switched", "location-switched", "model-switched")
_USER_SHELL = "The following tool was executed by the user"


class Conversation:
    def __init__(self, info: dict[str, Any], faults: Faults) -> None:
        self._faults = faults
        self.transcript = Transcript.start(str(info.get("id")), info.get("parentID"))
        self.transcript.session.forked_from = session_id(
            as_object(info.get("fork")).get("sessionID")
        )
        self.transcript.working_in(as_object(info.get("location") or info).get("directory"))
        self.transcript.working_below(info.get("worktree"))
        if not words_in(info.get("title")).startswith(_UNNAMED):
            self.transcript.name(info.get("title"), FROM_AGENT)
        self._undone_id = as_object(info.get("revert")).get("messageID")
        self._undone_from = 0
        self._commands = Commands(self.transcript.session.cwd)
        self._runs_for_user = False

    def add(self, message: Record, parts: Iterable[Record] = (), **columns: object) -> None:
        """`columns` are the fields that a database keeps outside the message's JSON."""
        self._faults.attempt(lambda each: self._message(columns | _parsed(each), parts), message)

    def finish(self) -> Update:
        if self._undone_from:
            # Undone messages stay in the store until the next prompt.
            self.transcript.rewind(self._undone_from)
        return self.transcript.take()

    def _message(self, message: dict[str, Any], stored: Iterable[Record]) -> str | None:
        transcript, kind = self.transcript, message.get("role") or message.get("type")
        transcript.at = times.from_log(as_object(message.get("time")).get("created"))
        if self._undone_id and message.get("id") == self._undone_id:
            self._undone_from = transcript.session.messages + 1
        parts: list[dict[str, Any]] = []
        logged = message.get("content") or message.get("parts") or stored
        for part in logged if isinstance(logged, Iterable) else expect(list, logged):
            self._faults.attempt(lambda each: parts.append(_parsed(each)), part)
        if kind in ("assistant", "compaction"):
            record_usage(transcript, message, parts)
        if kind == "user":
            self._user(message, parts)
        elif kind == "assistant":
            self._assistant(message, parts)
        elif kind in ("synthetic", "system", "skill"):
            transcript.context(words_in(message))
        elif kind == "compaction":
            transcript.context(words_in(message.get("summary")), "summary")
        elif kind == "shell":
            transcript.context(
                f"!{as_text(message.get('command'))}\n{as_text(message.get('output'))}"
            )
        elif kind == "idle":
            self._idle(message)
        elif kind not in _BOOKKEEPING_MESSAGES:
            return str(kind or "untyped")
        return None

    @property
    def _key(self) -> str | None:
        """A fork gives its copies new ids, but keeps their times."""
        return str(self.transcript.at) if self.transcript.at else None

    def _user(self, message: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        typed, injected = [_unquoted(words_in(message))], []
        for part in parts:
            if part.get("type") == "subtask":
                injected.append(words_in(part.get("prompt")))
                if name := words_in(part.get("command")):
                    typed.append(self._commands.typed(injected[-1]) or f"/{name}")
            elif part.get("synthetic") or part.get("ignored"):
                injected.append(words_in(part))
            else:
                typed.append(_unquoted(words_in(part)))
        self._runs_for_user = _USER_SHELL in injected
        words = "\n\n".join(filter(None, typed))
        if not self.transcript.session.parent and (command := self._commands.typed(words)):
            injected.append(words)
            words = command
        self.transcript.prompt(words, self._key)
        for text in injected:
            self.transcript.context(text)

    def _assistant(self, message: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        transcript, session = self.transcript, self.transcript.session
        place = as_object(message.get("path"))
        transcript.working_in(place.get("cwd") or session.last_cwd or place.get("root"))
        transcript.working_below(place.get("root"))
        standing = transcript.standing()
        is_whole = bool(as_object(message.get("time")).get("completed") or message.get("finish"))
        if message.get("summary") is True:
            texts = [part for part in parts if part.get("type") == "text"]
            transcript.context(words_in(texts), "summary")
        else:
            model = message.get("modelID") or as_object(message.get("model")).get("id")
            session.model = field(model) or session.model
            transcript.in_mode(message.get("agent") or message.get("mode"))
            for part in parts:
                self._faults.attempt(self._part, part)
            if self._runs_for_user:
                transcript.end(*standing)
            elif not is_whole or message.get("finish") in ("tool-calls", "length"):
                transcript.end("unfinished")
            elif message.get("finish") == "stop":
                transcript.end("completed")
        retrying = None if is_whole else as_object(message.get("retry")).get("error")
        if error := message.get("error") or retrying:
            self._fail(error)
        elif transcript.at and is_whole and message.get("summary") is not True:
            ended_at = times.from_log(as_object(message.get("time")).get("completed"))
            session.updated_at = max(session.updated_at or 0, ended_at or transcript.at)

    def _part(self, part: dict[str, Any]) -> str | None:
        kind = part.get("type")
        if kind == "tool":
            record_tool(self.transcript, part)
        elif kind == "text" and (part.get("synthetic") or part.get("ignored")):
            self.transcript.context(words_in(part))
        elif kind == "text":
            self.transcript.reply(words_in(part), self._key)
        elif kind not in _BOOKKEEPING_PARTS:
            return f"part:{kind}"
        return None

    def _idle(self, message: dict[str, Any]) -> None:
        outcome = message.get("outcome")
        if outcome == "succeeded":
            self.transcript.end("completed")
        elif outcome != "failed":
            self.transcript.end("unfinished", "interrupted")
        elif self.transcript.session.ended not in ("error", "rate_limited"):
            self._fail(message.get("error") or "The turn failed.")

    def _fail(self, logged: object) -> None:
        error = logged if isinstance(logged, dict) else {"message": logged}
        details = error | as_object(error.get("data"))
        name = words_in(error.get("name") or error.get("type"))
        if name in ("MessageAbortedError", "aborted"):
            self.transcript.end("unfinished", "interrupted")
        else:
            limited = 429 in (details.get("statusCode"), details.get("status"))
            limited = limited or name in ("provider.rate-limit", "provider.quota")
            self.transcript.fail(words_in(details.get("message")) or name, limited)


def _parsed(record: Record) -> dict[str, Any]:
    return parse_object(record) if isinstance(record, bytes) else expect(dict, record)


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around an argument that has spaces, and escapes those inside."""
    text = text.strip()
    inner = text[1:-1]
    if text[:1] == text[-1:] == '"' and " " in inner and '"' not in inner.replace('\\"', ""):
        return inner.replace('\\"', '"')
    return text
