"""Codex's rollouts: the TypeScript CLI's, bare lines, enveloped lines and paginated history."""

import os
import re
from contextlib import suppress
from functools import lru_cache

import msgspec

from onward.agents import wrappers
from onward.agents.codex import continuations, imports, wording
from onward.agents.codex.meter import Meter, MeterState
from onward.agents.codex.records import BOOKKEEPING, Document, Item, Line, texts_of
from onward.agents.codex.tools import Tools, ToolState
from onward.agents.contract import Batch, Update
from onward.agents.files import lines_in, opened, read_whole
from onward.agents.jsonl import Faults
from onward.agents.shapes import as_object, decode
from onward.agents.transcript import (
    FROM_AGENT,
    FROM_COMMAND,
    FROM_PROMPT,
    Progress,
    Transcript,
    as_text,
    digest,
    field,
    remote_field,
    session_id,
)
from onward.base import times

_LINE = msgspec.json.Decoder(Line)
_ITEM = msgspec.json.Decoder(Item)
_DOCUMENT = msgspec.json.Decoder(Document)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_TURN_STARTS = ("task_started", "turn_started")
_PROMPTS_KEPT = 50


class _State(msgspec.Struct, omit_defaults=True):
    progress: Progress | None = None
    tools: ToolState = msgspec.field(default_factory=ToolState)
    meter: MeterState = msgspec.field(default_factory=MeterState)
    lineage: str = ""
    """The last session named in the log. In a fork that copied its parent, it is the parent."""
    replies_in_events: bool = False
    prompts_in_events: bool = False
    unpaired: tuple[bool, int] | None = None
    """The last message if its twin may follow: whether it was an event, and its digest."""
    prompts: list[int] = []
    in_turn: bool = False
    importing: bool = False
    replied: bool = False
    # Digests, by which a text is known when it is logged again in another form.
    request: int | None = None
    announced: int | None = None
    goal: int | None = None
    review: int | None = None


class CodexReader:
    def __init__(self, path: str, state: bytes | None) -> None:
        self._path = path
        self._state = msgspec.json.decode(state, type=_State) if state else _State()
        named = re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", os.path.basename(path))
        self._transcript = (
            Transcript(self._state.progress)
            if self._state.progress
            else Transcript.start(named[0] if named else f"rollout-{digest(path):x}")
        )
        self._tools = Tools(self._transcript, self._state.tools)
        self._meter = Meter(self._transcript, self._state.meter)
        self._line_ends: dict[str, int | None] = {}
        """For earlier rollouts of the thread, the number of messages up to each offset."""

    def state(self) -> bytes:
        self._state.progress = self._transcript.progress
        return msgspec.json.encode(self._state)

    def take(self) -> list[Update]:
        session = self._transcript.session
        self._transcript.name(_indexed_titles(self._path).get(session.native_id), FROM_AGENT)
        if self._state.importing:
            session.inherited = session.messages
        if session.inherited and not session.imported_from:
            session.imported_from = imports.original_of(self._path, session.native_id)
        return [self._transcript.take()] if session.messages else []

    def feed(self, line: bytes) -> str | None:
        record = decode(_LINE, line)
        self._transcript.at = times.from_log(record.timestamp)
        if record.payload is None:
            if record.record_type:
                return None
            item = decode(_ITEM, line)
            return self.model_view(item) if item.type else self.describe(item)
        if record.type in ("event_msg", "turn_context") and record.payload.turn_id:
            self._note_turn(str(record.payload.turn_id))
            if record.type == "turn_context" or record.payload.type in _TURN_STARTS:
                self._meter.turn_began(record.payload.turn_id)
        match record.type:
            case "event_msg":
                return self._event(record.payload.item or record.payload)
            case "response_item":
                return self.model_view(record.payload)
            case "session_meta":
                return self.describe(record.payload)
            case "turn_context":
                self._transcript.working_in(record.payload.cwd)
                self._transcript.session.model = field(record.payload.model)
                self._transcript.in_mode(as_object(record.payload.collaboration_mode).get("mode"))
                self._tools.runs_under(as_object(record.payload.sandbox_policy))
            case "token_usage_record":
                self._meter.call_recorded(record.payload)
            case "compacted":
                self._transcript.context(as_text(record.payload.message), "summary")
            case other if other not in BOOKKEEPING:
                return other or "untyped"
        return None

    def _note_turn(self, turn: str) -> None:
        session, is_copied = self._transcript.session, turn.startswith(imports.TURN)
        if is_copied != self._state.importing:
            self._state.importing, session.inherited = is_copied, session.messages
            session.started_by = "import" if is_copied else None

    def describe(self, meta: Item) -> str | None:
        """Take in a metadata record. Only the first is about this log's own session."""
        if not (named := session_id(meta.id)):
            return "untyped"
        is_first = not self._state.lineage
        if meta.history_base and not meta.forked_from_id and self._continue(named, meta):
            return None
        self._state.lineage = named
        if not is_first:
            return None
        session = self._transcript.session
        spawn = as_object(as_object(as_object(meta.source).get("subagent")).get("thread_spawn"))
        session.native_id = named
        session.parent = session_id(meta.parent_thread_id or spawn.get("parent_thread_id"))
        session.forked_from = session_id(meta.forked_from_id)
        if "subagent" in as_object(meta.source) and not session.parent:
            # Reviews and other helpers name no parent, but are no person's session either.
            session.parent = session.forked_from or "unknown"
        if meta.source in ("exec", "mcp") or re.match("codex_(exec|sdk)", str(meta.originator)):
            session.started_by = "script"
        session.started_at = session.updated_at = times.from_log(meta.timestamp)
        if meta.history_base and not meta.forked_from_id:
            # Its beginning is gone. Under the thread's id it would displace what was stored.
            own = session_id(continuations.own_id(self._path, named))
            session.native_id = named if own == named else f"{named}_{own}"
            session.forked_from = None if own == named else named
        self._state.meter.total_is_inherited = bool(meta.history_base)
        git = as_object(meta.git)
        session.branch, session.start_commit = (
            field(git.get("branch")),
            field(git.get("commit_hash")),
        )
        session.remote = remote_field(git.get("repository_url"))
        self._transcript.working_in(meta.cwd)
        self._transcript.name(meta.agent_path, FROM_COMMAND)
        paginated = meta.history_mode == "paginated"
        self._state.replies_in_events = self._state.prompts_in_events = paginated
        return None

    def _continue(self, thread: str, meta: Item) -> bool:
        """Read the thread's earlier rollouts first. Returns whether there were any."""
        if not self._state.lineage and not self._line_ends:
            for path in continuations.earlier_rollouts(self._path, thread):
                rollout, offset = continuations.own_id(path, thread), 0
                self._line_ends[rollout] = None
                with opened(path) as file:
                    for line in file:
                        Faults().attempt(self.feed, line)
                        offset += len(line)
                        self._line_ends[f"{rollout} {offset}"] = self._transcript.session.messages
        if not self._state.lineage:
            return False
        # Turns beyond the point that it goes on from were taken back.
        base, session = as_object(meta.history_base), self._transcript.session
        kept = self._line_ends.get(f"{base.get('thread_id')} {base.get('end_byte_offset')}")
        if kept is not None and kept < session.messages:
            self._transcript.rewind(kept + 1)
        session.branch = field(as_object(meta.git).get("branch")) or session.branch
        return True

    def model_view(self, item: Item) -> str | None:
        if item.type in _CALLS:
            self._state.replied = False
            self._tools.called(item)
        elif item.type in _OUTPUTS:
            self._tools.output(item)
        elif item.type == "agent_message":
            self._transcript.context("\n".join(texts_of(item.content)))
        elif item.type != "message":
            return None if item.type in BOOKKEEPING else item.type or "untyped"
        elif item.role == "user":
            self._user_role(item)
        elif item.role != "assistant":
            self._transcript.context("\n".join(texts_of(item.content)))
        elif not self._state.replies_in_events:
            self._reply("\n".join(texts_of(item.content)), item.phase, is_event=False)
        return None

    def _user_role(self, item: Item) -> None:
        """The model's view of a prompt, among much else that is sent in the user's name."""
        texts = texts_of(item.content)
        kinds = item.labels.content_item_kinds if item.labels else []
        words = []
        for index, text in enumerate(texts):
            if text.startswith(("<image", "</image")):
                continue
            labelled = len(kinds) == len(texts) and not kinds[index].startswith(
                ("user.", "unknown")
            )
            wrapper, typed = wording.split_prompt(text)
            if labelled or wrappers.is_one_block(typed):
                wrapper, typed = text, ""
            if wrapper.startswith("<environment_context>"):
                self._transcript.working_in(wrappers.tagged(wrapper, "cwd"))
            self._transcript.context(wrapper)
            words.append(typed)
        if not self._state.prompts_in_events:
            self._prompt("\n".join(filter(None, words)), is_event=False)

    def _event(self, item: Item) -> str | None:
        match item.type:
            case "token_count":
                self._meter.counted(item, self._state.lineage)
            case "user_message" | "UserMessage":
                text = as_text(item.message) or "\n".join(filter(None, texts_of(item.content)))
                self._prompt(wording.split_prompt(text)[1], is_event=True)
            case "agent_message" | "AgentMessage" | "Plan":
                text = as_text(item.message or item.text) or "\n".join(texts_of(item.content))
                self._state.replies_in_events = True
                self._reply(text, item.phase, is_event=True)
            case "exec_command_end" | "CommandExecution":
                self._tools.command_ended(item)
            case "patch_apply_end" | "FileChange":
                self._tools.files_changed(item)
            case "McpToolCall":
                self._tools.server_answered(item)
            case "task_started" | "turn_started":
                self._state.in_turn, self._state.replied = True, False
            case "task_complete" | "turn_complete":
                self._turn_ended(item)
            case "turn_aborted":
                self._state.in_turn = False
                self._transcript.end("unfinished", "interrupted")
            case "thread_goal_updated":
                self._goal_updated(as_object(item.goal))
            case "entered_review_mode" | "EnteredReviewMode":
                instructions = as_text(as_object(item.target).get("instructions"))
                self._review_began(as_text(item.user_facing_hint), instructions)
            case "exited_review_mode" | "ExitedReviewMode":
                self._review_ended(wording.review(as_object(item.review_output)))
            case "thread_rolled_back":
                prompts = self._state.prompts
                if taken_back := prompts[max(0, len(prompts) - (item.num_turns or 0)) :]:
                    self._transcript.rewind(taken_back[0])
                    del prompts[-len(taken_back) :]
            case "error":
                self._failed(as_text(item.message), item.codex_error_info)
            case "thread_name_updated":
                self._transcript.name(item.thread_name, FROM_AGENT)
            case other if other not in BOOKKEEPING:
                return other or "untyped"
        return None

    def _is_twin(self, text: str, is_event: bool) -> bool:
        """Most messages are logged twice in a row, as an event and in the model's view."""
        mark = digest("".join(text.split()))
        twin = self._state.unpaired == (not is_event, mark)
        self._state.unpaired = None if twin else (is_event, mark)
        return twin

    def _prompt(self, text: str, is_event: bool) -> None:
        if not text.strip() or self._is_twin(text, is_event):
            return
        subject = wording.review_subject(text)
        if self._state.announced == _request_mark("/review" if subject else text):
            self._state.announced = None
        elif subject:
            self._review_began(subject, "")
            self._state.announced = None
        else:
            self._typed(text)

    def _typed(self, text: str) -> None:
        state, transcript = self._state, self._transcript
        state.replied, state.announced, state.review = False, None, None
        state.request = _request_mark(text)
        state.prompts = [*state.prompts[-_PROMPTS_KEPT:], transcript.session.messages + 1]
        transcript.prompt(text, state.lineage)

    def _announce(self, typed: str) -> None:
        """A request that an event tells of, and that may follow as a message too."""
        self._typed(typed)
        self._state.announced = _request_mark(typed)

    def _goal_updated(self, goal: dict[str, object]) -> None:
        """Each turn repeats the objective. It is no one's request if the model set it."""
        objective = as_text(goal.get("objective"))
        mark = _request_mark(objective)
        if objective.strip() and mark != self._state.goal:
            self._state.goal = mark
            calls = self._transcript.progress.calls.values()
            if mark != self._state.request and all(it.tool != "create_goal" for it in calls):
                self._announce(objective)

    def _review_began(self, subject: str, instructions: str) -> None:
        is_unnamed = self._transcript.progress.title_rank < FROM_PROMPT
        self._announce(f"/review {instructions}".strip())
        if is_unnamed and subject and not instructions:
            self._transcript.name(f"/review: {subject}", FROM_PROMPT)

    def _reply(self, logged: str, phase: str | None, is_event: bool) -> None:
        if not logged.strip() or self._is_twin(logged, is_event):
            return
        self._state.replied = True
        if logged.strip() == imports.END:
            self._transcript.context(logged)
            return
        final = phase == "final_answer" or not (phase or self._state.in_turn)
        text = wording.reply(logged)
        if self._state.review is None or self._state.review != _opening_mark(text):
            self._transcript.reply(text, self._state.lineage, final=final)
        if logged.startswith("{") and text != logged:
            self._state.review = _opening_mark(text)

    def _review_ended(self, text: str) -> None:
        if text and self._state.review != _opening_mark(text):
            self._state.review = _opening_mark(text)
            self._transcript.reply(text, self._state.lineage)

    def _turn_ended(self, item: Item) -> None:
        self._state.in_turn = False
        self._state.announced = None
        if item.error:
            error = as_object(item.error)
            self._failed(as_text(error.get("message") or item.error), error.get("codex_error_info"))
        elif self._transcript.session.ended == "unfinished" and (
            self._state.replied or item.last_agent_message
        ):
            self._transcript.end("completed")

    def _failed(self, message: str, info: object) -> None:
        self._state.replied = False
        limited = bool(re.search(r"usage_limit|rate_limit|\b429\b", as_text(info)))
        self._transcript.fail(message, limited, self._state.meter.resets_at)


def _request_mark(text: str) -> int:
    return digest("".join(re.sub(r"^\s*/(?:goal|review)\s", "", text).split()))


def _opening_mark(text: str) -> int:
    return digest(text.strip().partition("\n")[0].strip())


def _indexed_titles(rollout: str) -> dict[str, object]:
    if home := continuations.codex_home(rollout):
        index = os.path.join(home, "session_index.jsonl")
        with suppress(OSError):
            return _read_index(index, os.stat(index).st_mtime_ns)
    return {}


@lru_cache(maxsize=1)
def _read_index(path: str, modified: int) -> dict[str, object]:
    with open(path, "rb") as file:
        rows = map(as_object, lines_in(file))
        return {str(row.get("id")): row.get("thread_name") for row in rows}


def read_document(path: str) -> Batch | None:
    """A session saved as one JSON object, or None if the file is not one."""
    data = read_whole(path)
    try:
        document = decode(_DOCUMENT, data)
    except (ValueError, RecursionError):
        return None
    reader, faults = CodexReader(path, None), Faults()
    reader.describe(document.session)
    for item in document.items:
        faults.attempt(lambda each: reader.model_view(decode(_ITEM, each)), item)
    return faults.batch(reader.take(), b"", len(data), restarted=True)
