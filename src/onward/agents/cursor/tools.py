"""Cursor's tools, under the names that the editor and the command line give them."""

import re
from collections.abc import Iterator
from typing import Any

from onward.agents.cursor.records import ToolUse
from onward.agents.shapes import as_list, as_object
from onward.agents.transcript import Transcript, as_diff, as_text, digest, field, prose
from onward.shell import effects

_SHELLS = ("shell", "bash", "runterminalcmd", "runterminalcommand")
_READERS = ("read", "readfile")
_EDITORS = (
    *("write", "edit", "editfile", "strreplace", "searchreplace", "multiedit", "multistrreplace"),
    *("applypatch", "delete", "deletefile", "editnotebook", "createfile", "reapply"),
)
_PATHS = (
    *("path", "file_path", "target_file", "target_notebook"),
    *("targetFile", "relativeWorkspacePath", "effectiveUri"),
)
_NEW_TEXTS = ("new_string", "contents", "content", "code_edit", "streamingContent")
_REPEATS = ("detailedLines", "fileContents", "originalContents", "signatures")
_STATUS_PREFIX = "todo_status_"
_STATED_EXIT = re.compile(r"\s*Exit code: (-?\d{1,9})")

Todos = dict[str, tuple[str, str]]
"""Wording and status, by a digest of the id."""


def _first(arguments: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next(filter(None, map(arguments.get, names)), None)


def record_call(transcript: Transcript, todos: Todos, call: str, tool: str, given: Any) -> None:
    kind = tool.lower().replace("_", "").removesuffix("v2")
    arguments = as_object(given)
    path = _first(arguments, _PATHS)
    if kind in _SHELLS and isinstance(command := arguments.get("command"), str):
        transcript.command(call, command, _first(arguments, ("working_directory", "cwd")))
    elif kind in _READERS:
        transcript.read(call, tool, as_text(path), [path])
    elif kind == "applypatch":
        patch = as_text(_first(arguments, ("patch", "input")) or given)
        if "*** Begin Patch" in patch:
            transcript.patch(call, tool, patch)
        else:
            transcript.edit(call, tool, patch, [path])
    elif kind in _EDITORS:
        changes = map(as_object, as_list(arguments.get("edits")) or [arguments])
        pairs = [(each.get("old_string"), _first(each, _NEW_TEXTS)) for each in changes]
        transcript.edit(call, tool, as_diff(path, pairs), [path])
    elif kind == "todowrite":
        transcript.call(call, tool, as_text(arguments), "plan")
        record_todos(transcript, todos, arguments.get("todos"), bool(arguments.get("merge")))
    elif kind == "createplan":
        transcript.call(call, tool, as_text(arguments.get("plan") or arguments), "proposal")
        record_todos(transcript, todos, arguments.get("todos"))
    else:
        text = as_text(arguments or given)
        transcript.call(call, tool, text, "question" if kind == "askquestion" else "call")


def record_todos(transcript: Transcript, todos: Todos, logged: object, merge: bool = False) -> None:
    """A merge names only the steps that change, and may leave out their wording."""
    if not as_list(logged):
        return
    if not merge:
        todos.clear()
    for todo in map(as_object, as_list(logged)):
        key = str(digest(str(todo.get("id") or todo.get("content"))))
        wording, status = todos.get(key, ("", "pending"))
        status = (field(todo.get("status")) or status).lower().removeprefix(_STATUS_PREFIX)
        todos[key] = (prose(todo.get("content")) or wording, status)
    standing = transcript.session.plan, transcript.session.plan_number
    transcript.plan(todos.values())
    if transcript.session.plan == standing[0]:
        transcript.session.plan_number = standing[1]


def record_output(transcript: Transcript, call: str, text: str, failed: bool) -> None:
    """A result in a transcript, which is only text."""
    opened = transcript.progress.calls.get(call)
    stated = _STATED_EXIT.match(text) if opened and opened.kind == "command" else None
    transcript.result(call, text, exit=int(stated[1]) if stated else None, failed=failed)


def record_use(transcript: Transcript, todos: Todos, use: ToolUse) -> bool:
    """A call and its result, as the database has them. Returns whether the call finished."""
    call = str(transcript.session.messages)
    arguments = as_object(use.raw_args) or as_object(use.params) or use.raw_args
    if isinstance(arguments, dict) and (path := _first(as_object(use.params), _PATHS)):
        arguments = arguments if _first(arguments, _PATHS) else {"path": path} | arguments
    record_call(transcript, todos, call, use.name or "tool", arguments)
    result = as_object(use.result)
    refused = "rejected" in (use.user_decision, use.status) or result.get("rejected") is True
    failed = refused or use.status in ("error", "cancelled")
    status = None
    if transcript.progress.calls[call].kind == "command":
        status = None if refused else _exit_status(use, result, arguments)
        failed = failed or as_object(use.additional_data).get("status") == "error"
    transcript.result(call, _output(use, result), exit=status, failed=failed)
    return use.status not in ("loading", "cancelled")


def _exit_status(use: ToolUse, result: dict[str, Any], arguments: dict[str, Any]) -> int | None:
    for name in ("exitCodeV2", "exitCode"):
        if (stated := effects.exit_status(result.get(name))) is not None:
            return stated
    # A status of 0 is left out, as protocol buffers leave out every default.
    verdict = as_object(use.additional_data).get("status")
    in_background = _first(arguments | result, ("is_background", "isRunningInBackground"))
    if use.status != "completed" or in_background or not result:
        return None
    if verdict == "error":
        return 1
    return 0 if verdict == "success" or result.get("notInterrupted") else None


def _output(use: ToolUse, result: dict[str, Any]) -> str:
    if error := as_object(use.error).get("modelVisibleErrorMessage") or use.error:
        return as_text(error)
    if chunks := as_list(as_object(result.get("diff")).get("chunks")):
        return "\n".join(as_text(as_object(chunk).get("diffString")) for chunk in chunks)
    if result.keys() & {"output", "contents", "notInterrupted", "exitCodeV2"}:
        return as_text(_first(result, ("output", "contents")))
    if matches := result.get("codeResults") or as_object(result.get("success")).get(
        "workspaceResults"
    ):
        return "\n".join(_matched_text(matches))
    return as_text(result or use.result).removeprefix("{}")


def _matched_text(found: object) -> Iterator[str]:
    """The files and lines in a search's result, which is mostly positions and repetition."""
    if isinstance(found, str):
        yield found
    inner = (
        [found[name] for name in found if name not in _REPEATS]
        if isinstance(found, dict)
        else found
    )
    for each in as_list(inner):
        yield from _matched_text(each)
