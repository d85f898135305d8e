"""Codex's tool calls.

One command can be logged three times: as the model's call, as an event when it ends, and as the
output that the model saw. In code mode the call is JavaScript and the event has another id. Each
is recorded once, in the order of the calls.
"""

import re
from typing import Any

import msgspec

from onward.agents.codex.records import Item, texts_of
from onward.agents.codex.script import tool_calls
from onward.agents.shapes import as_list, as_object
from onward.agents.transcript import Transcript, as_text, digest
from onward.shell import effects

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_PATCH_COMMAND = re.compile(r"(?:cd \S+ && )?apply_?patch\b")
_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d{1,12})$")
_PATCH_FAILURE = re.compile(r"(?i)apply_patch verification failed|patch rejected|aborted|error")
_REMEMBERED = 100


class ToolState(msgspec.Struct, omit_defaults=True):
    settled: list[str] = []
    """Calls whose event has been recorded, so that their output is not recorded again."""
    processes: dict[str, str] = {}
    """The call that started each process that is still running."""
    polls: dict[str, str] = {}
    """The call whose process each `write_stdin` asks after."""
    scripted: dict[str, str] = {}
    """Calls read from scripts, each with the mark by which its event will be known."""


class Tools:
    def __init__(self, transcript: Transcript, state: ToolState) -> None:
        self._transcript = transcript
        self._state = state

    def called(self, item: Item) -> None:
        call_id = item.call_id or str(item.id)
        name = item.name or ("local_shell" if item.type == "local_shell_call" else "web_search")
        given = item.input if item.type == "custom_tool_call" else item.arguments or item.action
        if name == "exec" and isinstance(given, str) and not as_object(given):
            self._script(call_id, given)
        else:
            prefix = item.namespace if (item.namespace or "").startswith("mcp__") else None
            name = f"{prefix.rstrip('_')}__{name}" if prefix else name
            self._call(call_id, name, as_object(given) or given)
        for remembered in (self._state.processes, self._state.polls, self._state.scripted):
            while len(remembered) > _REMEMBERED:
                del remembered[next(iter(remembered))]

    def _call(self, call_id: str, name: str, given: Any) -> str | None:
        """Record a call. Returns the mark of the event that will follow it, if one will."""
        arguments = given if isinstance(given, dict) else {}
        command = effects.script_of(arguments.get("cmd") or arguments.get("command"))
        if name == "apply_patch" or (name in _SHELL_TOOLS and _PATCH_COMMAND.match(command)):
            patch = command or as_text(arguments.get("input") or arguments.get("patch") or given)
            self._patch(call_id, patch, arguments.get("workdir"))
            return "patch"
        if name in _SHELL_TOOLS and command:
            self._transcript.command(call_id, command, arguments.get("workdir"))
            return _command_mark(command)
        if name == "write_stdin" and str(arguments.get("session_id")) in self._state.processes:
            self._state.polls[call_id] = self._state.processes[str(arguments["session_id"])]
        elif name == "update_plan" and isinstance(steps := arguments.get("plan"), list):
            self._transcript.call(call_id, name, as_text(given), "plan")
            self._transcript.plan(
                (step.get("step"), step.get("status")) for step in steps if isinstance(step, dict)
            )
        else:
            kind = "question" if name == "request_user_input" else "call"
            self._transcript.call(call_id, name, as_text(given), kind)
        return name if name.startswith("mcp__") else None

    def _patch(self, call_id: str, patch: str, workdir: object) -> None:
        start, end = patch.find("*** Begin Patch"), patch.rfind("*** End Patch")
        patch = patch[start : end + len("*** End Patch")] if 0 <= start < end else patch
        self._transcript.patch(call_id, "apply_patch", patch, workdir)

    def _script(self, call_id: str, script: str) -> None:
        calls = list(tool_calls(script))
        literal = [(name, given) for name, given in calls if _is_literal(name, given)]
        if len(literal) < len(calls) or not calls:
            is_own = "tools.mcp__onward__" in script
            self._transcript.call(call_id, "onward.exec" if is_own else "exec", script)
        for index, (name, given) in enumerate(literal):
            part = f"{call_id}#{index}"
            if mark := self._call(part, name, given):
                self._state.scripted[part] = mark
            elif name == "update_plan":
                self._transcript.result(part, "")

    def _claim(self, item: Item, mark: str) -> str | None:
        """The open call that an event reports on."""
        call_id = item.call_id or str(item.id)
        if call_id in self._transcript.progress.calls:
            self._state.settled = [*self._state.settled[-_REMEMBERED:], call_id]
            return call_id
        # The newest script's calls go first: an older one may have been cut off.
        waiting = [part for part, its in self._state.scripted.items() if its == mark]
        if not waiting:
            return None
        newest_script = waiting[-1].partition("#")[0]
        part = next(each for each in waiting if each.startswith(newest_script))
        del self._state.scripted[part]
        return part

    def _is_settled(self, item: Item) -> bool:
        return (item.call_id or str(item.id)) in self._state.settled

    def command_ended(self, item: Item) -> None:
        if item.source in ("user_shell", "unified_exec_interaction") or self._is_settled(item):
            return
        command = effects.script_of(item.command)
        call_id = self._claim(item, _command_mark(command))
        if call_id is None:
            standing = self._transcript.standing()
            self._transcript.command(call_id := str(item.id), command, item.cwd)
            self._transcript.end(*standing)
        output = item.aggregated_output
        if output is None:
            output = as_text(msgspec.json.decode(item.stdout or b"null")) + as_text(item.stderr)
        status = None if item.status == "declined" else effects.exit_status(item.exit_code)
        self._transcript.result(call_id, output, exit=status)

    def files_changed(self, item: Item) -> None:
        if self._is_settled(item):
            return
        call_id = self._claim(item, "patch")
        if call_id is None:
            changes = {path: as_object(each) for path, each in as_object(item.changes).items()}
            diff = "\n".join(
                f"{path}\n{as_text(change.get('unified_diff') or change.get('content'))}"
                for path, change in changes.items()
            )
            files = [*changes, *(change.get("move_path") for change in changes.values())]
            self._transcript.edit(call_id := str(item.id), "apply_patch", diff, files)
        failed = item.success is False or item.status in ("failed", "declined")
        self._transcript.result(call_id, as_text(item.stderr) if failed else "", failed=failed)

    def server_answered(self, item: Item) -> None:
        name = f"mcp__{item.server}__{item.tool}"
        call_id = self._claim(item, name)
        if call_id is None:
            self._transcript.call(call_id := str(item.id), name, as_text(item.arguments))
        parts = as_list(as_object(item.result).get("content"))
        text = "\n".join(as_text(as_object(part).get("text")) for part in parts)
        self._transcript.result(
            call_id, text or as_text(item.error), failed=item.status == "failed"
        )

    def output(self, item: Item) -> None:
        call_id = item.call_id or str(item.id)
        texts = texts_of(item.output)
        calls = self._transcript.progress.calls
        parts = [part for part in calls if part.startswith(f"{call_id}#")]
        if parts:
            self._script_output(parts, texts)
        target = self._state.polls.pop(call_id, call_id)
        if call := calls.get(target):
            self._settle(target, call.kind, "\n".join(texts))

    def _settle(self, call_id: str, kind: str, output: str) -> None:
        text, status, process = _split_output(output)
        if kind == "command" and process:
            self._state.processes[process] = call_id
            self._transcript.result(call_id, text, final=False)
            return
        self._state.settled = [*self._state.settled[-_REMEMBERED:], call_id]
        if kind == "command":
            self._transcript.result(call_id, text, exit=status)
        elif kind == "edit":
            failed = bool(status or (status is None and _PATCH_FAILURE.match(text)))
            self._transcript.result(call_id, text if failed else "", failed=failed)
        else:
            self._transcript.result(call_id, text)

    def _script_output(self, parts: list[str], texts: list[str]) -> None:
        """Settle a script's calls that got no event from what the script printed."""
        header = texts[0] if texts else ""
        if not header.startswith(("Script completed", "Script failed")):
            return
        printed = [header.partition("Output:\n")[2], *texts[1:]]
        calls = self._transcript.progress.calls
        commands = [part for part in parts if calls[part].kind == "command"]
        results = [found for text in printed if "wall_time_seconds" in (found := as_object(text))]
        if len(results) >= len(commands) > 0:
            for part, result in zip(commands, results[-len(commands) :], strict=True):
                status = effects.exit_status(result.get("exit_code"))
                ended = status is not None
                output = as_text(result.get("output"))
                self._transcript.result(part, output, exit=status, final=ended)
                if ended:
                    self._state.scripted.pop(part, None)
            return
        last = parts[-1]
        failed = header.startswith("Script failed")
        self._transcript.result(last, "\n".join(printed), failed=failed, final=last not in commands)


def _command_mark(command: str) -> str:
    return f"command {digest(command.strip())}"


def _is_literal(name: str, given: Any) -> bool:
    if name in _SHELL_TOOLS:
        return isinstance(given, dict) and bool(given.get("cmd") or given.get("command"))
    return given is not None


def _split_output(output: str) -> tuple[str, int | None, str | None]:
    """A tool's own words, its exit status, and its process id if it is still running."""
    if output.startswith("{") and "metadata" in (wrapped := as_object(output)):
        status = as_object(wrapped["metadata"]).get("exit_code")
        return as_text(wrapped.get("output")), effects.exit_status(status), None
    header, found, text = output.partition("\nOutput:")
    stated, running = _STATUS.search(header), _RUNNING.search(header)
    if not (stated or running):
        return output, None, None
    text = text.removeprefix("\n") if found else output
    return text, int(stated[1]) if stated else None, running[1] if running else None
