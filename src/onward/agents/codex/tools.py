"""Codex's tool calls.

One command can be logged three times: as the model's call, as an event when it ends, and as the
output that the model saw. In code mode the call is JavaScript and the event has another id. Each
is recorded once, in the order of the calls.
"""

import re
import zlib
from typing import Any

import msgspec

from onward.agents.codex import outputs, wording
from onward.agents.codex.outputs import Result
from onward.agents.codex.records import Item, texts_of
from onward.agents.codex.script import tool_calls
from onward.agents.contract import RunState
from onward.agents.shapes import as_list, as_object
from onward.agents.transcript import Transcript, as_text, digest, field
from onward.shell import effects

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_PATCH_COMMAND = re.compile(r"(?:cd \S+ && )?apply_?patch\b")
_CELL = re.compile(r"Script running with cell ID (\w{1,40})")
_DENIAL = re.compile(r"(?i)operation not permitted|read-only file system")
_PATCH_FAILURE = re.compile(r"(?i)apply_patch verification failed|patch rejected|aborted|error")
_REMEMBERED = 100


class Script(msgspec.Struct, omit_defaults=True):
    """A script that has not ended."""

    parts: list[str] = []
    """Its other calls than those below."""
    runs: list[str] = []
    """For each call that starts or polls a process, the command's call, or "" if unknown."""
    names_fields: bool = False
    is_one_run: bool = False
    """Whether all that it starts or polls is one command, however often."""


class ToolState(msgspec.Struct, omit_defaults=True):
    settled: list[str] = []
    """Calls whose event has been recorded, so that their output is not recorded again."""
    processes: dict[str, str] = {}
    """The call that started each process that is still running."""
    polls: dict[str, str] = {}
    """The call whose process each `write_stdin` asks after."""
    scripted: dict[str, str] = {}
    """Calls read from scripts, each with the mark by which its event will be known."""
    scripts: dict[str, Script] = {}
    cells: dict[str, str] = {}
    """The script that is still running in each cell."""
    shown: dict[str, tuple[int, int]] = {}
    """The length and checksum of each open command's output so far, which its event repeats."""
    is_sandboxed: bool = False
    escalated: list[str] = []
    """Commands that asked to run outside the sandbox."""
    asked: dict[str, str] = {}
    """The wording of the questions last put to the user, by id."""


class Tools:
    def __init__(self, transcript: Transcript, state: ToolState) -> None:
        self._transcript = transcript
        self._state = state

    def runs_under(self, sandbox: dict[str, Any]) -> None:
        mode = sandbox.get("type") or sandbox.get("mode")
        self._state.is_sandboxed = mode in ("read-only", "workspace-write")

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
        state = self._state
        for remembered in (
            *(state.processes, state.polls, state.scripted),
            *(state.scripts, state.cells, state.shown),
        ):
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
            rights = arguments.get("sandbox_permissions")
            if rights == "require_escalated" or arguments.get("with_escalated_permissions"):
                self._state.escalated = [*self._state.escalated[-_REMEMBERED:], call_id]
            return _command_mark(command)
        if name == "write_stdin" and str(arguments.get("session_id")) in self._state.processes:
            self._state.polls[call_id] = self._state.processes[str(arguments["session_id"])]
        elif name == "wait" and str(arguments.get("cell_id")) in self._state.cells:
            self._state.polls[call_id] = self._state.cells[str(arguments["cell_id"])]
        elif name == "request_user_input":
            self._ask(call_id, name, arguments)
        elif name == "update_plan" and isinstance(steps := arguments.get("plan"), list):
            self._transcript.call(call_id, name, as_text(given), "plan")
            self._transcript.plan(
                (step.get("step"), step.get("status")) for step in steps if isinstance(step, dict)
            )
        else:
            self._transcript.call(call_id, name, as_text(given))
        return name if name.startswith("mcp__") else None

    def _ask(self, call_id: str, name: str, arguments: dict[str, Any]) -> None:
        self._transcript.call(
            call_id, name, wording.questions(arguments) or as_text(arguments), "question"
        )
        self._state.asked = {
            field(each.get("id")) or "": field(each.get("question")) or ""
            for each in map(as_object, as_list(arguments.get("questions")))
        }

    def _patch(self, call_id: str, patch: str, workdir: object) -> None:
        start, end = patch.find("*** Begin Patch"), patch.rfind("*** End Patch")
        patch = patch[start : end + len("*** End Patch")] if 0 <= start < end else patch
        self._transcript.patch(call_id, "apply_patch", patch, workdir)

    def _script(self, call_id: str, source: str) -> None:
        calls = list(tool_calls(source))
        if not calls or not all(_is_literal(name, given) for name, given in calls):
            is_own = "tools.mcp__onward__" in source
            self._transcript.call(call_id, "onward.exec" if is_own else "exec", source)
        script = Script(names_fields=bool(re.search(r"\.(?:exit_code|session_id)\b", source)))
        script.is_one_run = True
        for index, (name, given) in enumerate(calls):
            part = f"{call_id}#{index}"
            is_literal = _is_literal(name, given)
            if is_literal and (mark := self._call(part, name, given)):
                self._state.scripted[part] = mark
            if name == "write_stdin":
                script.runs.append(self._state.polls.pop(part, part if is_literal else ""))
            elif name in _SHELL_TOOLS:
                script.runs.append(part if is_literal else "")
                script.is_one_run &= is_literal
            elif name == "update_plan":
                self._transcript.result(part, "")
            else:
                script.parts.append(part)
        script.is_one_run &= len(set(script.runs) - {""}) == 1
        self._state.scripts[call_id] = script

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
        length, checksum = self._state.shown.get(call_id, (0, 0))
        if _checksum(output[:length]) == checksum:
            output = output[length:]
        if item.status == "declined":
            self._record(call_id, Result(output, state="refused"))
        else:
            self._record(call_id, Result(output, effects.exit_status(item.exit_code)))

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
        target = self._state.polls.pop(call_id, call_id)
        if target in self._state.scripts:
            self._script_output(target, texts or [""])
        elif call := self._transcript.progress.calls.get(target):
            self._settle(target, call.kind, "\n".join(texts), is_poll=target != call_id)

    def _settle(self, call_id: str, kind: str, output: str, is_poll: bool) -> None:
        result = outputs.of_tool(output)
        # A poll that failed or was interrupted says nothing of the process.
        if is_poll and result.exit is None and not result.process:
            return
        if not result.process:
            self._state.settled = [*self._state.settled[-_REMEMBERED:], call_id]
        if kind == "command":
            self._record(call_id, result)
        elif kind == "edit":
            text, status = result.text, result.exit
            failed = bool(status or result.state or (status is None and _PATCH_FAILURE.match(text)))
            self._transcript.result(call_id, text if failed else "", failed=failed)
        elif kind == "question":
            self._transcript.result(call_id, wording.answers(output, self._state.asked))
        else:
            self._transcript.result(call_id, result.text)

    def _record(self, call_id: str, result: Result, may_follow: bool = False) -> None:
        """A part of a command's output. `may_follow` is whether its event may yet come."""
        state = self._state
        if call_id not in self._transcript.progress.calls:
            return
        is_confined = state.is_sandboxed and call_id not in state.escalated
        if result.exit and is_confined and _DENIAL.search(result.text):
            result = result._replace(state="denied")
        is_open = result.exit is None and not result.state and bool(result.process or may_follow)
        if result.process:
            state.processes[result.process] = call_id
        length, checksum = state.shown.pop(call_id, (0, 0))
        if is_open:
            state.shown[call_id] = length + len(result.text), _checksum(result.text, checksum)
        else:
            state.scripted.pop(call_id, None)
        self._transcript.result(
            call_id,
            result.text,
            exit=result.exit,
            failed=bool(result.state),
            final=not is_open,
            state="not_logged" if is_open and not result.process else result.state,
        )

    def _script_output(self, call_id: str, texts: list[str]) -> None:
        """Settle a script's calls that got no event from what the script printed."""
        script, calls = self._state.scripts[call_id], self._transcript.progress.calls
        header, found, first = texts[0].partition("Output:\n")
        printed = [first, *texts[1:]] if first else texts[1:]
        if cell := _CELL.match(header):
            self._state.cells[cell[1]] = call_id
        else:
            del self._state.scripts[call_id]
        failed = not header.startswith(("Script completed", "Script running"))
        printed = printed if found or not failed else texts
        others = [it for it in (*script.parts, call_id) if it in calls]
        results, rest = outputs.of_script(printed, script.names_fields, only_runs=not script.parts)
        if not (results or failed or script.parts) and len(printed) == len(script.runs):
            results, rest = [Result(text) for text in printed], []
        stopped_early = bool(cell or failed) and len(results) < len(script.runs)
        if script.is_one_run and results:
            whole = results[-1]._replace(text="".join(each.text for each in results))
            self._record(max(script.runs), whole, may_follow=True)
            script.runs = script.runs if cell else []
        elif len(results) == len(script.runs) or stopped_early:
            for run, result in zip(script.runs, results, strict=False):
                self._record(run, result, may_follow=True)
                rest += [] if run else [result.text]
            del script.runs[: len(results)]
        else:
            rest = printed
        if waiting := others or [run for run in script.runs if run in calls]:
            self._unsorted_output(waiting, "\n".join(rest), failed, bool(cell))
        for run in script.runs:
            if run in calls and (cell or run.startswith(f"{call_id}#")):
                state: RunState = "running" if cell else "not_logged"
                self._transcript.result(run, "", final=False, state=state)

    def _unsorted_output(self, waiting: list[str], text: str, failed: bool, goes_on: bool) -> None:
        """What cannot be shared out among a script's calls goes to one of them."""
        calls = self._transcript.progress.calls
        edits = [it for it in waiting if calls[it].kind == "edit"]
        patch_failed = failed and "patch" in text.lower()
        own = [it for it in waiting if calls[it].is_own]
        call_id = (own or (edits if patch_failed else []) or waiting)[-1]
        if calls[call_id].kind == "edit":
            self._transcript.result(call_id, text, failed=patch_failed, final=not goes_on)
        elif calls[call_id].kind != "command":
            self._transcript.result(call_id, text, failed=failed, final=not goes_on)
        elif failed and (refusal := outputs.of_tool(text.removeprefix("Script error:\n"))).state:
            self._record(call_id, refusal)
        elif text:
            self._record(call_id, Result(text), may_follow=True)


def _checksum(text: str, before: int = 0) -> int:
    return zlib.crc32(text.encode(errors="replace"), before)


def _command_mark(command: str) -> str:
    return f"command {digest(command.strip())}"


def _is_literal(name: str, given: Any) -> bool:
    if name in _SHELL_TOOLS:
        return isinstance(given, dict) and bool(given.get("cmd") or given.get("command"))
    if name == "write_stdin":
        return isinstance(given, dict) and bool(given.get("session_id"))
    return given is not None
