"""Builds one session's records. All logged text enters through here, and is cleaned here."""

import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Struct

from onward.agents.contract import (
    Ending,
    LimitReading,
    Message,
    Outcome,
    Role,
    RunState,
    Session,
    Step,
    StepStatus,
    Touch,
    Update,
    Usage,
)
from onward.agents.metering import amount, count
from onward.agents.run_states import state_of
from onward.base import brief_marks, paths
from onward.base.text import clean, one_line
from onward.git.checkout import normal_remote
from onward.shell import branches, effects, git_calls
from onward.shell.folders import is_within
from onward.words.titles import TITLE_WIDTH, subject_of

# About a million tokens, more than a model takes in at once.
TEXT_LIMIT = 4_000_000
_FIELD_LIMIT = 2_000
_OWN_OUTPUT = "[Onward's own output, not kept]"
OPEN_CALLS_KEPT = 200
_LEAVING = frozenset({"exit", "exit()", "quit", "/exit", "/quit", ":q", ":q!", ":wq"})
_OWN_TOOL = re.compile(r"(?:mcp_+)?onward(?:_+|[-./])\w")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *+(.*\S)"
_RATE_LIMIT = (
    r"(?i)\b429\b|rate.?limit|usage.limit|limit reached|hit your .{0,20}limit|quota"
    r"|too many requests|out of (?:extra usage|credits)|resource.exhausted"
)
_STEP_STATUSES: dict[str, StepStatus | None] = {
    **dict.fromkeys(("in_progress", "in-progress", "inprogress"), "in_progress"),
    **dict.fromkeys(("completed", "done"), "completed"),
    **dict.fromkeys(("deleted", "cancelled"), None),
}

# Who named the session. A title gives way only to one of the same or a higher rank.
FROM_COMMAND, FROM_PROMPT, FROM_AGENT, FROM_USER = 1, 2, 3, 4


class OpenCall(Struct, array_like=True):
    number: int
    kind: str
    tool: str
    is_own: bool
    switch: branches.Switch | None = None
    commits: bool = False


class Progress(Struct, omit_defaults=True):
    """The part of a transcript that is kept in a bookmark."""

    session: Session
    calls: dict[str, OpenCall] = {}
    title_rank: int = 0
    settled: tuple[Ending, str | None, int | None] | None = None
    """How the last turn ended, until there is more work."""
    is_leaving: bool = False
    is_headless: bool = False


def field(value: object) -> str | None:
    """A short logged value, such as a branch or a folder, made fit to store."""
    return clean(value, _FIELD_LIMIT) if isinstance(value, str) and value else None


def prose(value: object) -> str | None:
    """A logged text of any length, such as a step of a plan, made fit to store."""
    return clean(value, TEXT_LIMIT) if isinstance(value, str) and value else None


def path_field(value: object, base: str | None = None) -> str | None:
    """A logged path in its one spelling. A `file:` URL is cleaned again once it is unescaped."""
    if not (logged := field(value)):
        return None
    path = paths.normal(logged, base)
    return field(path) if "%" in logged else path


def remote_field(value: object) -> str | None:
    """A logged git remote, without its credentials."""
    fits = isinstance(value, str) and 0 < len(value) <= _FIELD_LIMIT
    return field(normal_remote(str(value))) if fits else None


def session_id(value: object) -> str | None:
    """A native id that can stand in a ref."""
    text = field(value)
    return re.sub(r"[\s/]", "_", text) if text else None


def digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


def as_text(value: Any) -> str:
    """A tool's arguments or result, laid out to be read and searched."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_flat(item)}" for name, item in value.items())
    return "" if value is None else _flat(value)


def as_diff(path: object, changes: Iterable[tuple[object, object]]) -> str:
    """An edit, given as pairs of old and new text."""
    lines = [as_text(path)]
    for change in changes:
        lines.append("@@")
        for sign, text in zip("-+", change, strict=True):
            if text:
                lines.append(sign + as_text(text).removesuffix("\n").replace("\n", "\n" + sign))
    return "\n".join(lines)


def words_in(content: object) -> str:
    """The text of a string, or of a list of blocks, without any images or files."""
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "\n".join(text for text in texts if text and isinstance(text, str))


def _flat(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


class Transcript:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.session = progress.session
        self.at: int | None = None
        """The time of the record being read."""
        self._update = Update(self.session, self.session.messages)
        self._raw_cwd: str | None = None

    @classmethod
    def start(cls, native_id: str, parent: object = None) -> "Transcript":
        return cls(Progress(Session(session_id(native_id) or "unknown", session_id(parent))))

    def take(self) -> Update:
        """What was added since the last call."""
        update = self._update
        # What `.git/HEAD` always names where refs are kept in a reftable.
        if self.session.branch == ".invalid":
            self.session.branch = None
        update.session = msgspec.structs.replace(self.session)
        self._update = Update(self.session, self.session.messages)
        return update

    def working_in(self, cwd: object) -> None:
        if cwd != self._raw_cwd and isinstance(cwd, str) and (folder := path_field(cwd)):
            self._raw_cwd = cwd
            self.session.last_cwd = folder
            self.session.cwd = self.session.cwd or self.session.last_cwd

    def working_below(self, root: object) -> None:
        """The repository's top folder, which nothing else can tell once the checkout is gone."""
        if (folder := path_field(root)) and (self.session.cwd or "").startswith(f"{folder}/"):
            self._update.root = folder

    def name(self, title: object, rank: int) -> None:
        if rank >= self.progress.title_rank and (text := field(title)) and text.strip():
            self.session.title = one_line(text, TITLE_WIDTH)
            self.progress.title_rank = rank

    def end(self, ending: Ending, detail: str | None = None, resets_at: int | None = None) -> None:
        """How the session stands, until a later record says otherwise."""
        if self.progress.is_leaving and self.progress.settled:
            ending, detail, resets_at = self.progress.settled
        elif ending != "unfinished":
            self.progress.settled = ending, detail and clean(detail, _FIELD_LIMIT), resets_at
        self.session.ended = ending
        self.session.end_detail = one_line(clean(detail, _FIELD_LIMIT), 200) if detail else None
        self.session.resets_at = resets_at

    def in_mode(self, mode: object) -> None:
        """The mode that the agent works in, where the log names one."""
        if mode and isinstance(mode, str):
            self.session.planning = mode.lower() == "plan"

    def standing(self) -> tuple[Ending, str | None, int | None]:
        """What to give `end` to put the ending back as it is now."""
        return self.session.ended, self.session.end_detail, self.session.resets_at

    def rewind(self, first: int, last: int | None = None) -> None:
        """The user took back what was said from this message on. What tools did stays done."""
        self._update.rewinds.append((first, last or self.session.messages))

    def fail(self, message: str, limited: bool = False, resets_at: int | None = None) -> None:
        """The model's service refused or failed."""
        self.context(message, "error")
        self._tick()
        if limited or re.search(_RATE_LIMIT, message[:_FIELD_LIMIT]):
            self.end("rate_limited", message, resets_at)
            self._meter(self.at and f"limit {self.at} {message}", None).limit_hit = True
        else:
            self.end("error", message)

    def usage(
        self,
        key: object,
        model: object = None,
        *,
        input: object = 0,
        output: object = 0,
        cache_read: object = 0,
        cache_write: object = 0,
        cost: object = None,
    ) -> None:
        """A call to a model, at the time of this record. `input` leaves out what was cached.

        `key` is the call's id, which a fork's copy has too. Without one, its place stands for it.
        """
        counts = count(input), count(output), count(cache_read), count(cache_write)
        if any(counts) or amount(cost):
            call = self._meter(key, model, counts)
            call.input, call.output, call.cache_read, call.cache_write = counts
            call.cost = amount(cost)

    def _meter(self, key: object, model: object, counts: tuple[int, ...] = ()) -> Usage:
        session = self.session
        key = key or (session.native_id, session.messages, self.at, counts)
        named = session.model if model == session.model else field(model) or session.model
        call = Usage(digest(str(key)), self.at, named, session.branch)
        self._update.usage.append(call)
        return call

    def limit(
        self, name: object, used: object, minutes: object = None, resets_at: int | None = None
    ) -> None:
        """How much of a limit is used at the time of this record, where 1 is all of it."""
        if (share := amount(used)) is not None and self.at is not None:
            new = LimitReading(field(name) or "", share, count(minutes) or None, resets_at, self.at)
            self._update.limits = [it for it in self._update.limits if it.name != new.name] + [new]

    def prompt(self, text: str, key: str | None = None) -> None:
        """What a person typed. In a subagent's log the same place holds its parent's request."""
        brief, text = brief_marks.split_brief(brief_marks.without_recall(text))
        self.context(brief)
        if handed_off := brief and field(brief_marks.handed_off_session(brief)):
            self.session.started_by, self.session.continues = "brief", handed_off
        if not (text := text.strip()):
            return
        self.progress.is_leaving = text.lower() in _LEAVING and bool(self.progress.settled)
        if self.progress.is_leaving:
            # It was meant for the program. Neither it nor the model's goodbye is a turn of work.
            self.context(text)
            self.end("unfinished")
            return
        self.progress.settled = None
        if self.session.parent:
            message = self._say("tool", "task", text, key)
        else:
            message = self._say("user", "prompt", text, key)
        if self.progress.title_rank < FROM_PROMPT:
            if subject := subject_of(message.text):
                self.name(subject, FROM_PROMPT)
            elif not self.progress.title_rank:
                self.name(message.text, FROM_COMMAND)
        self.end("unfinished")

    def reply(self, text: str, key: str | None = None, *, final: bool = True) -> None:
        if self.progress.is_leaving:
            self.context(text)
        elif text := text.strip():
            self.progress.settled = None
            text = brief_marks.split_brief(brief_marks.without_recall(text))[1] or _OWN_OUTPUT
            self._say("assistant", "reply", text, key).interim = not final
            self.end("completed" if final else "unfinished")

    def context(self, text: str, kind: str = "injected") -> None:
        """Text that the agent's own program, a hook or a file put into the conversation."""
        if text := brief_marks.without_recall(text).strip():
            message = self._add("context", kind, clean(self._without_brief(text), TEXT_LIMIT))
            message.searchable = False

    def _without_brief(self, text: str) -> str:
        """A brief only repeats what is stored, and a copy would outlive what is forgotten."""
        brief, rest = brief_marks.split_brief(text)
        if not brief:
            return text
        self.session.continues = self.session.continues or field(
            brief_marks.handed_off_session(brief)
        )
        return f"{_OWN_OUTPUT}\n{rest}".strip()

    def command(self, call_id: str, command: str, cwd: str | None = None) -> None:
        if is_own := effects.runs_only_onward(command):
            command = effects.without_saved_text(command)
        number = self._call(call_id, "command", "shell", command, is_own)
        here = self.session.last_cwd
        message = self._update.messages[-1]
        message.folder = folder = path_field(cwd, here) or here
        call, start = self.progress.calls[call_id], self.session.cwd
        if not start or is_within(folder or start, start):
            call.switch = branches.switch_in(message.text, folder)
        call.commits = git_calls.commits_only_in(start, message.text, folder)
        self.touch(number, "read", effects.files_read(command), cwd)
        self.touch(number, "edit", effects.files_written(command), cwd)

    def edit(self, call_id: str, tool: str, text: str, files: Iterable[object]) -> None:
        self.touch(self._call(call_id, "edit", tool, text), "edit", files)

    def patch(self, call_id: str, tool: str, text: str, cwd: object = None) -> None:
        """An edit in the `*** Begin Patch` form, which names its own files."""
        self.touch(
            self._call(call_id, "edit", tool, text), "edit", re.findall(_PATCHED_FILE, text), cwd
        )

    def read(self, call_id: str, tool: str, text: str, files: Iterable[object]) -> None:
        self.touch(self._call(call_id, "read", tool, text), "read", files)

    def call(self, call_id: str, tool: str, text: str, kind: str = "call") -> None:
        is_own = bool(_OWN_TOOL.match(tool))
        self._call(call_id, kind, tool, tool if is_own else text, is_own)

    def result(
        self,
        call_id: str,
        text: str,
        *,
        exit: int | None = None,
        failed: bool = False,
        final: bool = True,
        state: RunState | None = None,
    ) -> None:
        """A tool's output. The call stays open for more unless it is `final`.

        A command's `state` is told from the rest, unless the log states it.
        """
        calls, text = self.progress.calls, brief_marks.without_recall(text)
        call = calls.pop(call_id, None) if final else calls.get(call_id)
        if exit is not None and not -(2**32) < exit < 2**32:
            exit = 1
        if call and call.kind == "command":
            state = state or state_of(text, exit, failed, final)
        if call and (failed or state or exit is not None):
            self._update.outcomes.append(Outcome(call.number, exit, failed or bool(exit), state))
        branch = field(call and call.switch and branches.branch_after(call.switch, text, exit))
        self.session.branch = branch or self.session.branch
        if not text.strip():
            return
        if brief_marks.CLOSING in text:
            text = self._without_brief(text)
        if call and call.is_own and not (failed or exit):
            text = _OWN_OUTPUT
        message = self._add("tool", "result", clean(text.strip("\n"), TEXT_LIMIT))
        self._tick()
        if call:
            message.tool, message.call = call.tool, call.number
        message.searchable = not (text == _OWN_OUTPUT or (call and call.is_own))
        if call and call.commits and (commits := git_calls.reported_commits(message.text)):
            self.session.end_commit = commits[-1].hash
            self.session.branch = branch or commits[-1].branch

    def plan(self, steps: Iterable[tuple[object, object]], *, is_clean: bool = False) -> None:
        """The whole plan, as pairs of wording and status."""
        self.session.plan = [
            Step(wording, status)
            for step, logged in steps
            if (wording := str(step) if is_clean else prose(step))
            and (status := _STEP_STATUSES.get(str(logged).lower(), "pending"))
        ]
        self.session.plan_number = self.session.messages

    def touch(self, number: int, action: Any, files: Iterable[object], cwd: object = None) -> None:
        base = path_field(cwd, self.session.last_cwd) or self.session.last_cwd
        for file in files:
            if path := path_field(file, base):
                self._update.touches.append(Touch(number, path, action))
                # Not every change of mode is logged, and a plan is written in Markdown.
                self.session.planning &= action == "read" or path.endswith(".md")

    def _call(self, call_id: str, kind: str, tool: str, text: str, is_own: bool = False) -> int:
        message = self._add("tool", kind, clean(text, TEXT_LIMIT))
        is_own = is_own or (kind in ("read", "command") and brief_marks.names_file(text))
        message.tool = field(tool) or "tool"
        message.searchable = not is_own
        self.progress.settled, self.progress.is_leaving = None, False
        calls = self.progress.calls
        calls[call_id] = OpenCall(message.number, kind, message.tool, is_own)
        if len(calls) > OPEN_CALLS_KEPT:
            del calls[next(iter(calls))]
        self.session.spoken += 1
        self._tick()
        self.end("unfinished")
        return message.number

    def _say(self, role: Role, kind: str, text: str, key: str | None) -> Message:
        message = self._add(role, kind, clean(text, TEXT_LIMIT))
        # The text is part of the key, since hand-made logs reuse ids such as "1".
        message.key = digest(f"{key}\n{message.text}") if key else None
        self.session.spoken += 1
        self._tick()
        return message

    def _add(self, role: Role, kind: str, text: str) -> Message:
        session = self.session
        if session.branch not in (None, ".invalid", *(seen := (session.branches or "").split())):
            session.branches = " ".join(dict.fromkeys([*seen, *(session.branch or "").split()]))
        self.session.messages += 1
        message = Message(self.session.messages, role, kind, text, self.at)
        self._update.messages.append(message)
        return message

    def _tick(self) -> None:
        """Only work moves a session's times; opening and closing it does not."""
        if self.at is not None:
            session = self.session
            session.started_at = min(session.started_at or self.at, self.at)
            session.updated_at = max(session.updated_at or self.at, self.at)
