"""Claude Code's session logs, from 1.0 on."""

import os
import re

import msgspec

from onward.agents import wrappers
from onward.agents.claude.records import BOOKKEEPING, Attachment, Block, Body, Record, text_of
from onward.agents.claude.tools import ToolState, record_call, record_result
from onward.agents.contract import Update
from onward.agents.shapes import as_object, decode
from onward.agents.transcript import (
    FROM_AGENT,
    FROM_COMMAND,
    FROM_USER,
    Progress,
    Transcript,
    field,
    session_id,
)
from onward.base import times

_DECODER = msgspec.json.Decoder(Record)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SUMMARIES_KEPT = 20
_PROMPTS_KEPT = 50
_HOUSEKEEPING_COMMANDS = frozenset(
    {
        *("add-dir", "agents", "clear", "compact", "config", "context", "copy", "cost", "doctor"),
        *("effort", "exit", "export", "fast", "fork", "help", "hooks", "ide", "login", "logout"),
        *("mcp", "memory", "model", "permissions", "plugin", "quit", "rate-limit-options"),
        *("rename", "resume", "rewind", "status", "tasks", "terminal-setup", "theme", "usage"),
    }
)
_INJECTED_TAGS = frozenset(
    {
        *("system-reminder", "local-command-caveat", "local-command-stdout"),
        *("local-command-stderr", "command-name", "command-message", "command-args"),
        *("command-contents", "bash-input", "bash-stdout", "bash-stderr", "ide_opened_file"),
        *("ide_selection", "ide_diagnostics", "task-notification", "teammate-message"),
        *("user-prompt-submit-hook", "session-start-hook", "post-tool-use-hook"),
        *("user-memory-input", "session_context", "bash-notification", "agent-notification"),
    }
)
_INJECTED_OPENINGS = (
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Stop hook feedback:",
)
_SUMMARY_OPENING = "This session is being continued from a previous conversation"


class _State(msgspec.Struct, omit_defaults=True):
    sessions: dict[str, Progress] = {}
    """The log's own session is under "". Early versions wrote subagents into the same file."""
    tools: dict[str, ToolState] = {}
    chain_tips: dict[str, str] = {}
    summaries: dict[str, str] = {}
    """Titles that wait for the record they name, which is usually in another file."""
    last_uuid: str | None = None
    prompts_after: dict[str, int] = {}
    """Recent prompts' numbers by their parent record. A second child means a rewind."""
    copying: bool = False


class ClaudeReader:
    def __init__(self, path: str, state: bytes | None) -> None:
        self._stem = os.path.basename(path).partition(".")[0]
        self._state = msgspec.json.decode(state, type=_State) if state else _State()
        self._open = {key: Transcript(saved) for key, saved in self._state.sessions.items()}

    def state(self) -> bytes:
        self._state.sessions = {key: each.progress for key, each in self._open.items()}
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [transcript.take() for transcript in self._open.values()]

    def feed(self, line: bytes) -> str | None:
        record = decode(_DECODER, line)
        kind = record.type
        if kind in ("user", "assistant", "attachment", "system"):
            self._conversation(record)
        elif kind == "ai-title":
            self._transcript(record).name(record.ai_title, FROM_AGENT)
        elif kind == "custom-title":
            self._transcript(record).name(record.custom_title, FROM_USER)
        elif kind == "summary":
            self._summary(record)
        elif kind not in BOOKKEEPING:
            return kind or "untyped"
        return None

    def _transcript(self, record: Record) -> Transcript:
        if (own := self._open.get("")) is None:
            own = self._open[""] = self._start(record)
        if not record.is_sidechain or own.session.parent:
            return own
        chain = record.agent_id or self._chain_of(record)
        if chain not in self._open:
            self._open[chain] = _subagent(chain, own.session.native_id)
        return self._open[chain]

    def _start(self, record: Record) -> Transcript:
        named_subagent = self._stem.startswith("agent-")
        if record.session_id and (record.is_sidechain or named_subagent):
            agent = self._stem.removeprefix("agent-") if named_subagent else record.agent_id
            return _subagent(agent or (record.uuid or "")[:8], record.session_id)
        # The name comes first: a resumed session once began with copies that kept the old id.
        named = re.fullmatch(_UUID, self._stem)
        return Transcript.start(self._stem if named else record.session_id or self._stem)

    def _chain_of(self, record: Record) -> str:
        tips = self._state.chain_tips
        chain = tips.pop(record.parent_uuid or "", None)
        if chain is None and record.parent_uuid and tips:
            chain = tips.popitem()[1]
        tips[record.uuid or ""] = chain = chain or (record.uuid or "inline")[:8]
        return chain

    def _summary(self, record: Record) -> None:
        summaries = self._state.summaries
        if record.leaf_uuid and record.leaf_uuid == self._state.last_uuid:
            self._open[""].name(record.summary, FROM_AGENT)
        elif record.leaf_uuid and (title := field(record.summary)):
            summaries[record.leaf_uuid] = title
            if len(summaries) > _SUMMARIES_KEPT:
                del summaries[next(iter(summaries))]

    def _conversation(self, record: Record) -> None:
        transcript = self._transcript(record)
        transcript.at = times.from_log(record.timestamp)
        transcript.working_in(record.cwd)
        session = transcript.session
        if record.git_branch != session.branch and record.git_branch not in (None, "", "HEAD"):
            session.branch = field(record.git_branch)
        self._state.last_uuid = record.uuid
        if title := self._state.summaries.pop(record.uuid or "", None):
            transcript.name(title, FROM_AGENT)

        body = record.message if isinstance(record.message, Body) else Body(record.message)
        before = session.messages
        if record.type == "user":
            self._user(transcript, record, body)
        elif record.type == "assistant":
            self._assistant(transcript, record, body)
        elif record.attachment:
            _attachment(transcript, record, record.attachment)
        elif record.type == "system":
            _system(transcript, record)
        if session.messages > before and not session.parent:
            self._note_copy(transcript, record, body)

    def _note_copy(self, transcript: Transcript, record: Record, body: Body) -> None:
        """A fork begins with a copy of its parent, of which only some records say so."""
        session = transcript.session
        origin = as_object(record.forked_from).get("sessionId") or record.request_session_id
        if not origin and session.native_id == self._stem and re.fullmatch(_UUID, self._stem):
            origin = record.session_id if self._state.copying or session.spoken <= 1 else None
        if origin and origin != session.native_id:
            session.forked_from = session_id(origin)
            session.inherited = session.messages
            self._state.copying = True
        elif self._state.copying and _tool_results(body):
            session.inherited = session.messages
        elif record.type in ("user", "assistant"):
            self._state.copying = False

    def _tools(self, transcript: Transcript) -> ToolState:
        return self._state.tools.setdefault(transcript.session.native_id, ToolState())

    def _user(self, transcript: Transcript, record: Record, body: Body) -> None:
        for block in _tool_results(body):
            record_result(transcript, self._tools(transcript), block, record)
        injected = record.is_meta or record.prompt_source == "system" or _is_machine(record.origin)
        words = []
        for text in _texts(body):
            if record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
                transcript.context(text, "summary")
            elif text.startswith("[Request interrupted by user"):
                transcript.context(text)
                transcript.end("unfinished", "interrupted")
            elif injected or text.startswith(_INJECTED_OPENINGS):
                transcript.context(text)
            else:
                wrapper, typed = wrappers.unwrap(text, _INJECTED_TAGS)
                self._wrapper(transcript, wrapper, record.uuid)
                words.append(typed)
        if any(words) and record.parent_uuid and not transcript.session.parent:
            self._note_branch(transcript, record.parent_uuid)
        transcript.prompt("\n\n".join(filter(None, words)), record.uuid)

    def _note_branch(self, transcript: Transcript, parent: str) -> None:
        prompts = self._state.prompts_after
        if withdrawn := prompts.pop(parent, None):
            transcript.rewind(withdrawn)
        prompts[parent] = transcript.session.messages + 1
        if len(prompts) > _PROMPTS_KEPT:
            del prompts[next(iter(prompts))]

    def _wrapper(self, transcript: Transcript, wrapper: str, key: str | None) -> None:
        if name := wrappers.tagged(wrapper, "command-name"):
            command = f"{name} {wrappers.tagged(wrapper, 'command-args') or ''}"
            if name.lstrip("/") in _HOUSEKEEPING_COMMANDS:
                transcript.context(command)
            elif command.strip() == name:
                transcript.context(command, "slash_command")
                transcript.name(command, FROM_COMMAND)
            else:
                # Only the model's work shows that this is not a command of the program's own.
                standing = transcript.standing()
                transcript.prompt(command, key)
                transcript.end(*standing)
        elif wrapper.startswith("<teammate-message") and transcript.session.parent:
            transcript.prompt(wrapper)
        else:
            transcript.context(wrapper)

    def _assistant(self, transcript: Transcript, record: Record, body: Body) -> None:
        synthetic = body.model == "<synthetic>"
        text = "\n".join(_texts(body))
        if record.is_api_error_message or (synthetic and text.startswith("API Error")):
            limited = record.error == "rate_limit" or record.api_error_status == 429
            limited = limited or record.api_error == "usage_limit_reached"
            transcript.fail(text, limited, times.from_log(_reset_time(record, text)))
            return
        if synthetic and text.startswith(("No response requested", "(no content)")):
            return
        if not synthetic and body.model != transcript.session.model:
            transcript.session.model = field(body.model)
        # Early versions logged no reason, so "Let me check:" is all that shows more was coming.
        announces = body.stop_reason is None and text.rstrip().endswith(":")
        final = not announces and body.stop_reason not in ("tool_use", "max_tokens", "pause_turn")
        transcript.reply(text, record.uuid, final=final)
        for block in _blocks(body):
            if block.type == "tool_use":
                record_call(transcript, self._tools(transcript), block)


def _subagent(agent_id: str, parent: str) -> Transcript:
    # Agent ids have been as short as seven digits, so alone they collide across sessions.
    return Transcript.start(f"agent-{agent_id}-{parent[:8]}", parent)


def _blocks(body: Body) -> list[Block]:
    content = [body.content] if isinstance(body.content, str) else body.content or []
    return [Block("text", block) if isinstance(block, str) else block for block in content]


def _texts(body: Body) -> list[str]:
    return [block.text for block in _blocks(body) if block.type == "text" and block.text]


def _tool_results(body: Body) -> list[Block]:
    return [block for block in _blocks(body) if block.type == "tool_result"]


def _is_machine(origin: object) -> bool:
    return isinstance(origin, dict) and origin.get("kind", "human") != "human"


def _reset_time(record: Record, text: str) -> object:
    if in_text := re.search(r"limit reached\|(\d{10})\b", text):
        return int(in_text[1])
    return as_object(record.quota_limits).get("resetsAt")


def _attachment(transcript: Transcript, record: Record, attachment: Attachment) -> None:
    if attachment.type == "queued_command":
        text = text_of(attachment.prompt)
        typed = attachment.command_mode in (None, "prompt") and not attachment.is_meta
        if typed and not _is_machine(attachment.origin):
            wrapper, words = wrappers.unwrap(text, _INJECTED_TAGS)
            transcript.context(wrapper)
            transcript.prompt(words, record.uuid)
        else:
            transcript.context(text)
    elif attachment.type == "hook_additional_context" and attachment.content:
        content = msgspec.json.decode(attachment.content)
        transcript.context("\n".join(map(str, content if isinstance(content, list) else [content])))


def _system(transcript: Transcript, record: Record) -> None:
    session = transcript.session
    if record.subtype == "api_error":
        # A retry. It is the ending only if nothing comes after it.
        limited = as_object(record.error).get("status") == 429
        transcript.end("rate_limited" if limited else "error", "retrying a failed request")
    elif record.subtype == "away_summary" and record.content:
        transcript.context(str(msgspec.json.decode(record.content)), "summary")
    elif record.subtype in ("turn_duration", "stop_hook_summary"):
        waiting = transcript.progress.calls and session.ended == "unfinished"
        if session.ended == "unfinished" and not session.end_detail and not waiting:
            transcript.end("completed")
