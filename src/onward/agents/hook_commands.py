"""What a hook is told of a shell command that has ended."""

import re
from typing import Any, NamedTuple

from onward.agents.hook_events import text_in


class Finished(NamedTuple):
    command: str
    output: str
    status: int | None
    """None where the host does not tell."""


def command_in(arguments: object) -> str:
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if isinstance(command, list):
        from onward.shell.effects import script_of

        return script_of(command)
    return text_in(command)


def in_usual_form(payload: dict[str, Any], status: int | None) -> Finished | None:
    """The form that Claude Code introduced. `status` is that of a result which states none."""
    if payload.get("tool_name") not in ("Bash", "PowerShell") or payload.get("is_interrupt"):
        return None
    command, response = command_in(payload.get("tool_input")), payload.get("tool_response")
    if error := text_in(payload.get("error")):
        if stated := re.match(r"Exit code (\d{1,9})\s*", error):
            return Finished(command, error[stated.end() :], int(stated[1]))
        return Finished(command, error, 1)
    if isinstance(response, dict):
        if response.get("interrupted"):
            return None
        status = told if isinstance(told := response.get("status"), int) else status
        response = [response.get(key) for key in ("output", "stdout", "stderr")]
    return Finished(command, text_in(response), status)
