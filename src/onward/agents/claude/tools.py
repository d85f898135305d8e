"""Claude Code's tools: which run commands, touch files or keep the plan."""

import re
from typing import Any

import msgspec

from onward.agents.claude import background, typed
from onward.agents.claude.records import Block, Record, ResultDetail, text_of
from onward.agents.shapes import decode, expect_objects
from onward.agents.transcript import Transcript, as_text, field, prose
from onward.shell.effects import is_lone_search

_DETAIL = msgspec.json.Decoder(ResultDetail | str | list[msgspec.Raw] | None)
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_REFUSED = (
    r"<tool_use_error>|The user doesn't want|\[Request interrupted|Claude requested permissions"
    r"|Permission (?:to use|for this)|This (?:Bash )?command (?:requires|contains)"
    r"|[^\n]{0,200}(?: was blocked\b|hook error|operation blocked by hook)"
)
_NO_OUTPUT = ("", "(Bash completed with no output)")
_TASKS_KEPT = 200
_REMINDER = "\n<system-reminder>"


class ToolState(msgspec.Struct, omit_defaults=True):
    tasks: dict[str, tuple[str, str]] = {}
    """Wording and status by task id. Until its result gives the id, a task has its call's."""
    searches: set[str] = set()
    running: background.Tasks = {}


def record_call(transcript: Transcript, state: ToolState, block: Block) -> None:
    call_id, tool = block.id or "", block.name or "tool"
    arguments: dict[str, Any] = block.input if isinstance(block.input, dict) else {}
    path = arguments.get("file_path") or arguments.get("notebook_path")
    if tool in ("Bash", "PowerShell") and isinstance(arguments.get("command"), str):
        transcript.command(call_id, arguments["command"])
        if is_lone_search(arguments["command"]):
            state.searches.add(call_id)
    elif tool in _EDITORS:
        transcript.edit(call_id, tool, _as_diff(path, arguments), [path])
    elif tool in ("Read", "NotebookRead"):
        transcript.read(call_id, tool, as_text(path), [path])
    elif tool == "ExitPlanMode":
        transcript.call(call_id, tool, as_text(arguments.get("plan")), "proposal")
        transcript.session.planning = True
    elif tool == "AskUserQuestion":
        transcript.call(call_id, tool, as_text(arguments), "question")
    elif tool in ("TodoWrite", "TaskCreate", "TaskUpdate"):
        transcript.call(call_id, tool, as_text(arguments), "plan")
        _update_plan(transcript, state, tool, call_id, arguments)
    else:
        transcript.call(call_id, tool, as_text(block.input))


def _as_diff(path: object, arguments: dict[str, Any]) -> str:
    lines = [as_text(path)]
    edits = arguments.get("edits")
    for edit in expect_objects(edits) if isinstance(edits, list) else [arguments]:
        new = edit.get("new_string") or edit.get("content") or edit.get("new_source")
        lines.append("@@")
        for sign, text in (("-", edit.get("old_string")), ("+", new)):
            if text:
                lines.append(sign + as_text(text).removesuffix("\n").replace("\n", "\n" + sign))
    return "\n".join(lines)


def _update_plan(
    transcript: Transcript, state: ToolState, tool: str, call_id: str, arguments: dict[str, Any]
) -> None:
    if tool == "TodoWrite":
        if isinstance(todos := arguments.get("todos"), list):
            transcript.plan(
                (each.get("content"), each.get("status")) for each in expect_objects(todos)
            )
        return
    task = call_id if tool == "TaskCreate" else str(arguments.get("taskId"))
    wording, status = state.tasks.get(task, ("", "pending"))
    if wording := prose(arguments.get("subject")) or wording:
        state.tasks[task] = (wording, field(arguments.get("status")) or status)
        if len(state.tasks) > _TASKS_KEPT:
            del state.tasks[next(iter(state.tasks))]
        transcript.plan(state.tasks.values(), is_clean=True)


def record_result(transcript: Transcript, state: ToolState, block: Block, record: Record) -> None:
    call_id = block.tool_use_id or ""
    call = transcript.progress.calls.get(call_id)
    text = text_of(block.content)
    if text.rstrip().endswith("</system-reminder>") and _REMINDER in text:
        text = text[: text.rindex(_REMINDER)]
    failed = bool(block.is_error)
    status = _exit_status(text, failed, record) if call and call.kind == "command" else None
    # A subagent's log has no detail of a result, but a search that printed nothing exited with 1.
    if call_id in state.searches and status == 0 and text in _NO_OUTPUT:
        status = 1
    state.searches.discard(call_id)
    if call_id in state.tasks:
        _name_task(transcript, state, call_id, text, record, failed)
    if call and call.tool in ("EnterPlanMode", "ExitPlanMode") and not failed:
        transcript.session.planning = call.tool == "EnterPlanMode"
    if call and call.kind == "command":
        if status is None and not failed:
            background.note_start(state.running, call, text, _detail(record).background_task_id)
    elif state.running and background.record_output(transcript, state.running, text):
        text = ""
    transcript.result(call_id, text, exit=status, failed=failed)
    # Turning a tool down is where people type their sharpest corrections.
    turned_down = failed and text.startswith("The user doesn't want")
    if turned_down and not transcript.session.parent:
        transcript.prompt(typed.in_refusal(text), record.uuid)


def _detail(record: Record) -> ResultDetail:
    detail = decode(_DETAIL, record.tool_use_result) if record.tool_use_result else None
    return detail if isinstance(detail, ResultDetail) else ResultDetail()


def _exit_status(text: str, failed: bool, record: Record) -> int | None:
    if not failed:
        detail = _detail(record)
        if detail.interrupted or detail.background_task_id or background.task_started(text):
            return None
        # A status of 1 from grep or diff is logged as a success with an explanation.
        return 1 if detail.return_code_interpretation else 0
    if stated := re.match(r"(?:Error: )?Exit code:? (-?\d{1,9})", text):
        return int(stated[1])
    # Early versions logged that a command failed, but not its status.
    return None if re.match(_REFUSED, text) else 1


def _name_task(
    transcript: Transcript, state: ToolState, call_id: str, text: str, record: Record, failed: bool
) -> None:
    task = _detail(record).task
    in_text = re.match(r"Task #(\w{1,40})", text)
    name = field(str(task.get("id"))) if isinstance(task, dict) else in_text and in_text[1]
    if failed:
        del state.tasks[call_id]
        transcript.plan(state.tasks.values(), is_clean=True)
    elif name:
        state.tasks = {name if key == call_id else key: each for key, each in state.tasks.items()}
