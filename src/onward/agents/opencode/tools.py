"""OpenCode's tools: which run commands, touch files or keep the plan."""

from typing import Any

from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript, as_diff, as_text, words_in
from onward.shell import effects

_CALL = "current"
"""A part holds a call together with its result, so no other id is needed to pair them."""


def record_tool(transcript: Transcript, part: dict[str, Any]) -> None:
    tool, state = words_in(part.get("tool") or part.get("name")), as_object(part.get("state"))
    failed = state.get("status") == "error"
    _record_call(transcript, tool, as_object(state.get("input")), failed)
    if not failed and state.get("status") != "completed":
        return
    error = state.get("error")
    text = words_in(error.get("message") if isinstance(error, dict) else error)
    text = words_in([text, words_in(state.get("output") or state.get("content"))])
    status = None
    if transcript.progress.calls[_CALL].kind == "command":
        details = as_object(state.get("metadata") or state.get("structured"))
        status = effects.exit_status(details.get("exit"))
    transcript.result(_CALL, text, exit=status, failed=failed)


def _record_call(
    transcript: Transcript, tool: str, arguments: dict[str, Any], failed: bool
) -> None:
    path = arguments.get("filePath") or arguments.get("path")
    if tool in ("bash", "shell") and (command := words_in(arguments.get("command"))):
        transcript.command(_CALL, command, arguments.get("workdir"))
    elif tool in ("edit", "multiedit", "write"):
        edits = arguments.get("edits")
        changes = (
            (edit.get("oldString"), edit.get("newString") or edit.get("content"))
            for edit in map(as_object, edits if isinstance(edits, list) else [arguments])
        )
        transcript.edit(_CALL, tool, as_diff(path, changes), [path])
    elif tool in ("apply_patch", "patch"):
        transcript.patch(_CALL, tool, as_text(arguments.get("patchText")))
    elif tool == "read":
        transcript.read(_CALL, tool, as_text(path), [path])
    elif tool == "todowrite" and isinstance(todos := arguments.get("todos"), list):
        transcript.call(_CALL, tool, as_text(arguments), "plan")
        if not failed:
            transcript.plan(
                (each.get("content"), each.get("status")) for each in map(as_object, todos)
            )
    elif tool == "execute" and "tools.onward" in as_text(arguments):
        transcript.call(_CALL, "onward.execute", "")
    else:
        transcript.call(
            _CALL, tool, as_text(arguments), "question" if tool == "question" else "call"
        )
