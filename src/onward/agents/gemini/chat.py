"""One Gemini conversation, in which a message is logged again whenever it changes."""

import re
from typing import Any

import msgspec

from onward.agents import wrappers
from onward.agents.gemini.tools import record_call, record_result
from onward.agents.metering import count, uncached
from onward.agents.shapes import as_object, expect
from onward.agents.transcript import FROM_PROMPT, Progress, Transcript, digest, field, words_in
from onward.base import times

_INJECTED_TAGS = ("session_context", "hook_context", "system_note", "loaded_context")
_INJECTED_OPENINGS = (
    "This is the Gemini CLI. We are setting up the context",
    "I ran the following shell command:\n",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue",
    "System: Potential loop detected",
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_ACKNOWLEDGEMENTS = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
)
_WORKSPACE = re.compile(
    r"\*\*Workspace Directories:\*\*\n +- (.+)|I'm currently working in the directory: (.+)"
)
_UNIQUE_ID_LENGTH = 32
_SETTLED = ("success", "error", "cancelled")


class _Seen(msgspec.Struct, array_like=True):
    first: int
    """The number from which a rewind to this message takes talk back."""
    last: int = 0
    wording: int = 0
    calls: int = 0
    is_copy: bool = False


class ChatState(msgspec.Struct, omit_defaults=True):
    progress: Progress
    seen: dict[int, _Seen] = {}
    """By the digest of the message's id."""
    wordings: dict[int, int] = {}
    """The latest message number with each wording, by its digest."""
    compressed_at: int = 0
    """While a compression logs recent turns again under new ids: the last number before it."""
    titled_at: int = 0


class Chat:
    def __init__(self, state: ChatState) -> None:
        self.state = state
        self.transcript = Transcript(state.progress)

    def rewind_to(self, message_id: object) -> None:
        if seen := self.state.seen.get(digest(str(message_id))):
            self.transcript.rewind(seen.first)
            progress = self.transcript.progress
            if seen.first <= self.state.titled_at and progress.title_rank <= FROM_PROMPT:
                progress.title_rank = 0

    def end_compression(self) -> None:
        self.state.compressed_at = 0

    def message(self, logged: object, *, is_replay: bool = False) -> str | None:
        """A replay is the model's view of the history, so its wording never replaces any."""
        record = expect(dict, logged)
        transcript, kind = self.transcript, record.get("type")
        if kind not in ("user", "gemini", "info", "warning", "error"):
            return str(kind or "untyped")
        transcript.at = times.from_log(record.get("timestamp"))
        parts = _parts(record.get("content"))
        texts = [words_in(part) for part in parts if not part.get("thought")]
        if kind not in ("user", "gemini") or (record.get("model") and not is_replay):
            self.end_compression()
        key = str(record.get("id") or f"{transcript.at}/{transcript.session.messages}")
        wording = _wording(kind, texts)
        if not (seen := self.state.seen.get(digest(key))):
            seen = self.state.seen[digest(key)] = _Seen(transcript.session.messages + 1)
            if original := self._original(kind, texts):
                seen.first, seen.wording, seen.is_copy = original, wording, True
                return None
            self._words(record, texts, seen, key)
            self._function_parts(parts, has_calls=bool(record.get("toolCalls")))
        elif wording != seen.wording and any(texts) and not is_replay:
            if seen.last >= seen.first:
                transcript.rewind(seen.first, seen.last)
            self._words(record, texts, seen, key)
        if record.get("tokens") and not seen.is_copy:
            self._usage(record, key)
        self._tool_calls(expect(list, record.get("toolCalls") or []), seen, key)
        return None

    def _usage(self, record: dict[str, Any], key: str) -> None:
        tokens = as_object(record["tokens"])
        self.transcript.usage(
            key if len(key) >= _UNIQUE_ID_LENGTH else (self.transcript.session.native_id, key),
            record.get("model"),
            input=uncached(tokens.get("input"), tokens.get("cached")) + count(tokens.get("tool")),
            output=count(tokens.get("output")) + count(tokens.get("thoughts")),
            cache_read=tokens.get("cached"),
        )

    def _original(self, kind: str, texts: list[str]) -> int | None:
        """The number of the message that this one is a compression's copy of, if it is."""
        limit, known = self.state.compressed_at, self.state.wordings
        if not limit:
            return None
        if not any(texts):
            return limit + 1
        whole = known.get(_wording(kind, texts))
        numbers = [whole] if whole else [known.get(_wording(kind, [t]), 0) for t in texts if t]
        return min(numbers) if all(0 < number <= limit for number in numbers) else None

    def _words(self, record: dict[str, Any], texts: list[str], seen: _Seen, key: str) -> None:
        transcript, kind, text = self.transcript, record["type"], "".join(texts)
        first = seen.first = transcript.session.messages + 1
        if kind == "user":
            self._user(texts, words_in(record.get("displayContent")), key)
        elif kind == "gemini":
            transcript.session.model = field(record.get("model")) or transcript.session.model
            if record.get("model") or text not in _ACKNOWLEDGEMENTS:
                transcript.reply(text, key)
        elif kind == "error" and (text.startswith("[API Error") or not self._is_idle()):
            transcript.fail(text)
        else:
            transcript.context(text)
            if text.startswith("Request cancelled"):
                transcript.end("unfinished", "interrupted")
        seen.wording, seen.last = _wording(kind, texts), transcript.session.messages
        for each in [texts, *([part] for part in texts)] if text else []:
            self.state.wordings[_wording(kind, each)] = first

    def _is_idle(self) -> bool:
        """Between turns an error is the program's own, such as a mistyped slash command."""
        session = self.transcript.session
        return session.ended != "unfinished" or not session.spoken

    def _user(self, texts: list[str], displayed: str, key: str) -> None:
        transcript, text = self.transcript, "\n".join(filter(None, texts))
        if _is_snapshot(text) and not displayed:
            self.state.compressed_at = transcript.session.messages
            transcript.context(text, "summary")
            return
        text, marker, files = text.partition(_REFERENCED_FILES)
        injected, typed = wrappers.unwrap(text, _INJECTED_TAGS)
        is_nudge = typed == "Please continue." and displayed not in ("", typed)
        if is_nudge or typed.startswith(_INJECTED_OPENINGS):
            injected, typed = text, ""
        if not transcript.session.cwd and (workspace := _WORKSPACE.search(injected)):
            transcript.working_in(workspace[1] or workspace[2])
        transcript.context(injected)
        if typed:
            if transcript.progress.title_rank < FROM_PROMPT:
                self.state.titled_at = transcript.session.messages + 1
            transcript.prompt(wrappers.unwrap(displayed, _INJECTED_TAGS)[1] or typed, key)
        # A hook's text comes after the files, and would be cut off with them.
        for block in wrappers.unwrap(marker + files, _INJECTED_TAGS):
            transcript.context(block)

    def _function_parts(self, parts: list[dict[str, Any]], has_calls: bool) -> None:
        for part in parts:
            if (call := as_object(part.get("functionCall"))) and not has_calls:
                record_call(self.transcript, str(call.get("id") or call.get("name")), call)
            elif answer := as_object(part.get("functionResponse")):
                record_result(
                    self.transcript, str(answer.get("id") or answer.get("name")), part, None
                )

    def _tool_calls(self, calls: list[dict[str, Any]], seen: _Seen, key: str) -> None:
        for index, call in enumerate(map(as_object, calls)):
            call_id = str(call.get("id") or f"{key}/{index}")
            self.transcript.at = times.from_log(call.get("timestamp")) or self.transcript.at
            if index >= seen.calls:
                seen.calls = index + 1
                record_call(self.transcript, call_id, call)
            if call.get("result") or call.get("status") in _SETTLED:
                record_result(self.transcript, call_id, call.get("result"), call.get("status"))


def _parts(content: object) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"text": part} for part in parts]


def _is_snapshot(text: str) -> bool:
    """The model writes it, and may put its notes or a code fence around it."""
    _, closing, after = text.rpartition("</state_snapshot>")
    return bool(closing) and (text.startswith("<") or not after.strip("` \n"))


def _wording(kind: str, texts: list[str]) -> int:
    return digest(kind + "".join("".join(texts).split()))
