"""Claude Code's session logs, from 1.0 on."""

import os
import re
from array import array

import msgspec

from onward.agents import wrappers
from onward.agents.claude import background, moves, typed, usage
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
    digest,
    field,
    path_field,
    session_id,
)
from onward.base import refs, times

_NEXT_STEP = (
    r"(?i)(?:(?:now|next|first|then|ok(?:ay)?),? )*"
    r"(?:let me|let['’]s|i['’]ll (?:now|start|begin))\b"
    r"|(?:now|next|first),? (?:i['’]ll|i need to|i will|\w+ing (?:the|all|tests))\b"
)
_WAITS = r"(?i)\?|\b(?:know|wait|you|your|stop|leave)\b"
_DECODER = msgspec.json.Decoder(Record)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SUMMARIES_KEPT = 20
_PROMPTS_KEPT = 50
_HOUSEKEEPING_COMMANDS = frozenset(
    {
        *("add-dir", "agents", "cd"),
        *("clear", "compact", "config", "context", "copy", "cost", "doctor"),
        *("effort", "exit", "export", "fast", "fork", "help", "hooks", "ide", "login", "logout"),
        *("mcp", "memory", "model", "permissions", "plugin", "quit", "rate-limit-options"),
        *("rename", "resume", "rewind", "status", "tasks", "terminal-setup", "theme", "usage"),
    }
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
    seen: bytes = b""
    """The digests of all records' ids, since Claude Code sometimes writes earlier lines again."""
    part: str = ""
    """The key of the session in the repository that the person is in."""
    parts: list[str] = msgspec.field(default_factory=lambda: [""])
    moving: bool = False
    spent: dict[int, float] = {}


class ClaudeReader:
    def __init__(self, path: str, state: bytes | None) -> None:
        self._stem = os.path.basename(path).partition(".")[0]
        self._state = msgspec.json.decode(state, type=_State) if state else _State()
        self._open = {key: Transcript(saved) for key, saved in self._state.sessions.items()}
        self._seen = set(array("q", self._state.seen))

    def state(self) -> bytes:
        self._state.sessions = {key: each.progress for key, each in self._open.items()}
        self._state.seen = array("q", sorted(self._seen)).tobytes()
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        return [transcript.take() for transcript in self._open.values()]

    def feed(self, line: bytes) -> str | None:
        record = decode(_DECODER, line)
        kind = record.type
        if kind in ("user", "assistant", "attachment", "system"):
            if not self._is_replayed(record):
                self._conversation(record)
        elif kind in ("ai-title", "custom-title", "summary") and self._has_moved:
            return None
        elif kind == "ai-title":
            self._transcript(record).name(record.ai_title, FROM_AGENT)
        elif kind == "custom-title":
            self._transcript(record).name(record.custom_title, FROM_USER)
        elif kind == "summary":
            self._summary(record)
        elif kind == "permission-mode":
            if own := self._open.get(self._state.part):
                own.in_mode(record.permission_mode)
        elif kind == "cost-state":
            if own := self._open.get(self._state.part):
                usage.record_cost(own, record, self._state.spent)
        elif kind == "relocated":
            self._state.moving = bool(self._open)
        elif kind not in BOOKKEEPING:
            return kind or "untyped"
        return None

    def _is_replayed(self, record: Record) -> bool:
        if not record.uuid:
            return False
        if (key := digest(record.uuid)) not in self._seen:
            self._seen.add(key)
            return False
        # A prompt that follows the copy takes nothing back.
        self._state.prompts_after.pop(record.uuid, None)
        return True

    @property
    def _has_moved(self) -> bool:
        """If so, titles and summaries tell of several projects, and none of them may keep one."""
        return len(self._state.parts) > 1

    def _follow_move(self, record: Record) -> None:
        """Only `/cd` moves a session. A shell's `cd` merely looks at another project."""
        state = self._state
        start, folder = self._open[state.part].session.cwd, path_field(record.cwd)
        state.moving = record.type != "assistant"
        if not (start and folder and moves.is_elsewhere(start, folder)):
            return
        state.moving, state.prompts_after = False, {}
        for part in state.parts:
            if not moves.is_elsewhere(self._open[part].session.cwd or "", folder):
                state.part = part
                return
        state.part = refs.moved(self._open[""].session.native_id, len(state.parts))
        state.parts.append(state.part)
        self._open[state.part] = Transcript.start(state.part)

    def _transcript(self, record: Record) -> Transcript:
        if (own := self._open.get(self._state.part)) is None:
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
        if self._state.moving and not record.is_sidechain:
            self._follow_move(record)
        transcript = self._transcript(record)
        transcript.at = times.from_log(record.timestamp)
        transcript.working_in(record.cwd)
        transcript.in_mode(record.permission_mode)
        session = transcript.session
        if record.git_branch != session.branch and record.git_branch not in (None, "", "HEAD"):
            session.branch = field(record.git_branch)
        if record.entrypoint and record.type == "user":
            _note_entrypoint(transcript, str(record.entrypoint))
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
            self._notices(transcript, text_of(record.attachment.prompt))
        elif record.type == "system":
            self._system(transcript, record)
        if session.messages > before and not (session.parent or self._state.part):
            self._note_copy(transcript, record, body)

    def _note_copy(self, transcript: Transcript, record: Record, body: Body) -> None:
        """A fork begins with a copy of its parent, of which only some records say so."""
        session = transcript.session
        origin = as_object(record.forked_from).get("sessionId") or record.request_session_id
        may_be_copy = self._state.copying or session.spoken <= 1
        if not origin and may_be_copy and session.native_id == self._stem:
            origin = record.session_id if re.fullmatch(_UUID, self._stem) else None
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
            self._notices(transcript, text)
            if record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
                self._recap(transcript, text)
            elif text.startswith("[Request interrupted by user"):
                transcript.context(text)
                transcript.end("unfinished", "interrupted")
            elif injected:
                transcript.context(text)
            else:
                wrapper, own = typed.split(text)
                self._wrapper(transcript, wrapper, record.uuid)
                words.append(own)
        if any(words) and record.parent_uuid and not transcript.session.parent:
            self._note_branch(transcript, record.parent_uuid)
        transcript.prompt("\n\n".join(filter(None, words)), record.uuid)

    def _notices(self, transcript: Transcript, text: str) -> None:
        if "-notification>" in text:
            background.record_notices(transcript, self._tools(transcript).running, text)

    def _recap(self, transcript: Transcript, text: str) -> None:
        transcript.context("" if self._has_moved else text, "summary")

    def _system(self, transcript: Transcript, record: Record) -> None:
        if record.subtype == "away_summary" and record.content:
            self._recap(transcript, str(msgspec.json.decode(record.content)))
        elif record.subtype == "local_command":
            self._state.moving |= b"<command-name>/cd<" in bytes(record.content)
        else:
            _turn_event(transcript, record)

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
            self._state.moving |= name.lstrip("/") == "cd"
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
            if "<teammate-message" in wrapper and not transcript.session.spoken:
                transcript.session.started_by = "script"
            transcript.context(wrapper)

    def _assistant(self, transcript: Transcript, record: Record, body: Body) -> None:
        synthetic = body.model == "<synthetic>"
        text = "\n".join(_texts(body))
        if record.is_api_error_message or (synthetic and text.startswith("API Error")):
            limited = record.error == "rate_limit" or record.api_error_status == 429
            limited = limited or record.api_error == "usage_limit_reached"
            transcript.fail(text, limited, times.from_log(_reset_time(record, text)))
            if (quota := as_object(record.quota_limits)).get("status") == "rejected":
                resets_at = times.from_log(quota.get("resetsAt"))
                transcript.limit(quota.get("rateLimitType") or "usage", 1, None, resets_at)
            return
        if synthetic and text.startswith(("No response requested", "(no content)")):
            return
        if not synthetic and body.model != transcript.session.model:
            transcript.session.model = field(body.model)
        usage.record_tokens(transcript, record, body)
        # Many versions log no reason, so "Let me check." is all that shows more was coming.
        announces = body.stop_reason is None and bool(text) and _announces(text)
        final = not announces and body.stop_reason not in ("tool_use", "max_tokens", "pause_turn")
        transcript.reply(text, record.uuid, final=final)
        for block in _blocks(body):
            if block.type == "tool_use":
                record_call(transcript, self._tools(transcript), block)


def _announces(reply: str) -> bool:
    last = re.split(r"(?<=[.!?])\s+|\n", reply[-500:].strip())[-1]
    return last.endswith(":") or bool(re.match(_NEXT_STEP, last) and not re.search(_WAITS, last))


def _note_entrypoint(transcript: Transcript, entrypoint: str) -> None:
    """A scripted run becomes a person's once they resume it. The reverse does not happen."""
    session = transcript.session
    if entrypoint.startswith("sdk") or entrypoint in ("mcp", "claude-code-github-action"):
        if not (session.spoken or session.started_by):
            session.started_by, transcript.progress.is_headless = "script", True
    elif transcript.progress.is_headless and session.started_by == "script":
        session.started_by = None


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
        is_typed = attachment.command_mode in (None, "prompt") and not attachment.is_meta
        if is_typed and not _is_machine(attachment.origin):
            wrapper, words = typed.split(text)
            transcript.context(wrapper)
            transcript.prompt(words, record.uuid)
        else:
            transcript.context(text)
    elif attachment.type in ("plan_mode", "plan_mode_exit"):
        transcript.session.planning = attachment.type == "plan_mode"
    elif attachment.type == "hook_additional_context" and attachment.content:
        content = msgspec.json.decode(attachment.content)
        transcript.context("\n".join(map(str, content if isinstance(content, list) else [content])))


def _turn_event(transcript: Transcript, record: Record) -> None:
    session = transcript.session
    if record.subtype == "api_error":
        # A retry. It is the ending only if nothing comes after it.
        limited = as_object(record.error).get("status") == 429
        transcript.end("rate_limited" if limited else "error", "retrying a failed request")
    elif record.subtype in ("turn_duration", "stop_hook_summary"):
        waiting = transcript.progress.calls and session.ended == "unfinished"
        if session.ended == "unfinished" and not session.end_detail and not waiting:
            transcript.end("completed")
