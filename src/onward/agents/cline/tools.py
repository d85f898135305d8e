"""Cline's tools, in the editor's first form and in the one that the SDK gave them."""

import re
from collections.abc import Iterator
from typing import Any

from onward.agents.shapes import as_object, expect
from onward.agents.transcript import Transcript, as_diff, as_text
from onward.shell import effects

SPEAKING = {
    "attempt_completion": "result",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
    "ask_followup_question": "question",
    "ask_question": "question",
    "submit_and_exit": "summary",
}
"""Tools through which the model speaks to the user, and the argument that holds its words."""

_EDITORS = ("write_to_file", "replace_in_file", "editor", "new_rule")
_OTHERS = (
    *("execute_command", "read_file", "search_files", "list_files", "list_code_definition_names"),
    *("browser_action", "use_mcp_tool", "access_mcp_resource", "load_mcp_documentation"),
    *("web_fetch", "web_search", "new_task", "condense", "summarize_task", "report_bug"),
    *("apply_patch", "focus_chain", "use_skill", "use_subagents"),
)
_XML_CALL = re.compile(rf"<({'|'.join((*SPEAKING, *_EDITORS, *_OTHERS))})>(?=\s*<)")
_XML_ARGUMENT = re.compile(r"\s*<(\w{1,40})>")
_STEP = re.compile(r"(?m)^[^\S\n]*+[-*] \[([ xX])\] *(.+)")
_EXIT = re.compile(
    r"Command (?:executed successfully|failed|exited) (?:\(|with )(?:exit )?code (-?\d{1,9})"
)
_FAILURES = ("The tool execution failed", "The user denied this operation", "Skipping tool")


def xml_calls(text: str) -> Iterator[str | tuple[str, dict[str, str]]]:
    """A reply's words, and between them the calls that earlier versions wrote as XML."""
    position = 0
    while opening := _XML_CALL.search(text, position):
        yield text[position : opening.start()]
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        body = text[opening.end() : end if end >= 0 else None]
        position = end + len(closing) if end >= 0 else len(text)
        yield opening[1], _xml_arguments(body)
    yield text[position:]


def _xml_arguments(body: str) -> dict[str, str]:
    arguments, position = {}, 0
    while opening := _XML_ARGUMENT.match(body, position):
        closing = f"</{opening[1]}>"
        # A file's content may hold the closing tag itself.
        end = (body.rfind if opening[1] == "content" else body.find)(closing, opening.end())
        arguments[opening[1]] = body[opening.end() : end if end >= 0 else None].strip()
        position = end + len(closing) if end >= 0 else len(body)
    return arguments


def record_plan(transcript: Transcript, arguments: dict[str, Any]) -> None:
    """Any call may carry the whole checklist."""
    if steps := _STEP.findall(as_text(arguments.pop("task_progress", None))):
        transcript.plan((step, "pending" if box == " " else "completed") for box, step in steps)


def record_call(transcript: Transcript, call: str, tool: str, given: Any) -> None:
    arguments = as_object(given)
    path = arguments.get("path") or arguments.get("absolutePath")
    if tool == "execute_command":
        transcript.command(call, as_text(arguments.get("command")))
    elif tool == "run_commands":
        for position, command in enumerate(_several(given, "commands")):
            transcript.command(part_of(call, position), _script(command))
    elif tool in ("read_file", "read_files"):
        named = _several(given, "files", "file_paths", "paths")
        files = [as_object(each).get("path") or each for each in ([path] if path else named)]
        transcript.read(call, tool, "\n".join(map(as_text, files)), files)
    elif tool == "apply_patch":
        patch = as_text(arguments.get("input") or arguments.get("patch") or given)
        transcript.patch(call, tool, patch)
    elif tool in _EDITORS and "diff" in arguments:
        transcript.edit(call, tool, f"{as_text(path)}\n{as_text(arguments['diff'])}", [path])
    elif tool in _EDITORS:
        change = arguments.get("old_text"), arguments.get("new_text") or arguments.get("content")
        transcript.edit(call, tool, as_diff(path, [change]), [path])
    elif tool == "use_mcp_tool":
        name = f"mcp__{arguments.get('server_name')}__{arguments.get('tool_name')}"
        transcript.call(call, name, as_text(arguments.get("arguments")))
    else:
        transcript.call(call, tool, as_text(arguments or given))


def part_of(call: str, position: int) -> str:
    """One call can run several commands, each with a result of its own."""
    return f"{call} {position}" if position else call


def _several(given: Any, *names: str) -> list[Any]:
    found = next(filter(None, map(as_object(given).get, names)), given)
    return found if isinstance(found, list) else [found]


def _script(command: Any) -> str:
    if not isinstance(command, dict):
        return as_text(command)
    program = command.get("command")
    arguments = expect(list, command.get("args") or [])
    return effects.script_of([program, *arguments] if arguments else program)


def record_result(transcript: Transcript, call: str, text: str, failed: bool = False) -> None:
    stated = _EXIT.match(text) if _is_command(transcript, call) else None
    failed = failed or text.startswith(_FAILURES)
    transcript.result(call, text, exit=int(stated[1]) if stated else None, failed=failed)


def record_outcomes(transcript: Transcript, call: str, outcomes: list[dict[str, Any]]) -> None:
    """The SDK's results: one of `query`, `result`, `error` and `success` for each thing asked."""
    is_command = _is_command(transcript, call)
    failed = not any(each.get("success") for each in outcomes)
    for position, outcome in enumerate(outcomes):
        error, output = as_text(outcome.get("error")), as_text(outcome.get("result"))
        text = output if error in output else f"{output}\n{error}"
        if not is_command:
            transcript.result(call, text, failed=failed, final=position == len(outcomes) - 1)
        elif outcome.get("success"):
            transcript.result(part_of(call, position), text, exit=0)
        else:
            stated = _EXIT.search(error) or _EXIT.search(output)
            status = int(stated[1]) if stated else None
            transcript.result(part_of(call, position), text, exit=status, failed=True)


def _is_command(transcript: Transcript, call: str) -> bool:
    found = transcript.progress.calls.get(call)
    return found is not None and found.kind == "command"
