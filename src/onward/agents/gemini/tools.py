"""Gemini CLI's tools: which run commands, touch files or keep the plan."""

from typing import Any

from onward.agents.gemini.results import command_outcome, unwrapped
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript, as_diff, as_text, words_in


def record_call(transcript: Transcript, call_id: str, call: dict[str, Any]) -> None:
    tool, arguments = words_in(call.get("name")), as_object(call.get("args"))
    path = arguments.get("file_path") or arguments.get("absolute_path") or arguments.get("path")
    if tool == "run_shell_command" and (command := words_in(arguments.get("command"))):
        transcript.command(
            call_id, command, arguments.get("dir_path") or arguments.get("directory")
        )
    elif tool in ("replace", "write_file"):
        new = arguments.get("new_string") or arguments.get("content")
        transcript.edit(call_id, tool, as_diff(path, [(arguments.get("old_string"), new)]), [path])
    elif tool == "read_file":
        transcript.read(call_id, tool, as_text(path), [path])
    elif tool == "write_todos" and isinstance(todos := arguments.get("todos"), list):
        transcript.call(call_id, tool, as_text(arguments), "plan")
        if call.get("status") not in ("error", "cancelled"):
            transcript.plan(
                (each.get("description"), each.get("status")) for each in map(as_object, todos)
            )
    elif tool == "complete_task" and transcript.session.parent:
        transcript.reply(as_text(arguments.get("result") or arguments))
    else:
        kind = "question" if tool == "ask_user" else "call"
        transcript.call(call_id, tool, as_text(arguments), kind)


def record_result(transcript: Transcript, call_id: str, result: object, status: object) -> None:
    """A result is logged with its call and again as a message. Only the first counts."""
    if not (call := transcript.progress.calls.get(call_id)):
        return
    response = _response(call_id, result)
    failed = status in ("error", "cancelled") or bool(response.get("error"))
    text = as_text(response.get("error") or response.get("output", response)) or words_in(result)
    text = unwrapped(text)
    if call.tool in ("enter_plan_mode", "exit_plan_mode") and not failed:
        is_approved = call.tool == "exit_plan_mode" and "plan approved" in text.lower()
        transcript.session.planning = not is_approved
    exit_status = None
    if call.kind == "command":
        text, exit_status = command_outcome(text.rstrip(), failed)
    transcript.result(call_id, text, exit=exit_status, failed=failed)


def _response(call_id: str, result: object) -> dict[str, Any]:
    """After a resume, each call holds the responses to all that were made with it."""
    parts = result if isinstance(result, list) else [result]
    answers = [as_object(part.get("functionResponse")) for part in parts if isinstance(part, dict)]
    own = max(answers, key=lambda each: (each.get("id") == call_id, bool(each)), default={})
    return as_object(own.get("response"))
