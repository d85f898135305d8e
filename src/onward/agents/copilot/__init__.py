"""GitHub Copilot CLI."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, configured_folder, walk
from onward.agents.vscode import HOOKS_FILE

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

STATUS = r"<(?:shellId: (\S{1,80}) completed|exited) with exit code (-?\d{1,10})>\s*$"
_BESIDE_EVENTS = ("workspace.yaml", "session.db", "session.db-wal")
_TELLING_TYPES = ("session.start", "user.message", "assistant.message")
_EVENTS = (
    *("sessionStart", "userPromptSubmitted", "agentStop"),
    *("errorOccurred", "preCompact", "sessionEnd"),
)


class Copilot(Agent):
    name = "copilot"
    version = 3
    keeps_brief = False
    label = "Copilot CLI"
    program = "copilot"
    variables = ("COPILOT_HOME",)

    def folder(self) -> str:
        return configured_folder("COPILOT_HOME", "~/.copilot")

    def is_installed(self) -> bool:
        """Setting up VS Code makes the folder too."""
        from shutil import which

        hooks = os.path.join(self.folder(), "hooks")
        held = [*walk(self.folder(), bool, depth=0), *walk(hooks, bool, depth=0)]
        if held == [hooks, os.path.join(hooks, HOOKS_FILE)]:
            return bool(which(self.program))
        return super().is_installed()

    def log_folders(self) -> list[str]:
        return [os.path.join(self.folder(), "session-state")]

    def logs_in(self, folder: str) -> Iterator[str]:
        for entry in walk(folder, lambda name: True, depth=0):
            if entry.endswith(".jsonl"):
                yield entry
            elif os.path.isfile(events := os.path.join(entry, "events.jsonl")):
                yield events

    def files_of(self, path: str) -> Iterable[str]:
        folder, name = os.path.split(path)
        return [os.path.join(folder, each) for each in _BESIDE_EVENTS if name == "events.jsonl"]

    def recognises(self, sample: "Sample") -> bool:
        return any(each.get("type") in _TELLING_TYPES and "data" in each for each in sample.records)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.copilot.reader import CopilotReader
        from onward.agents.jsonl import follow

        return follow(path, bookmark, partial(CopilotReader, path))

    def running_session(self) -> str | None:
        return os.environ.get("COPILOT_AGENT_SESSION_ID")

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        return {"additionalContext": context}

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.hook_commands import Finished, command_in
        from onward.agents.hook_events import text_in
        from onward.agents.shapes import as_object

        if payload.get("toolName") not in ("bash", "powershell"):
            return None
        text = text_in(as_object(payload.get("toolResult")).get("textResultForLlm"))
        output, _, last = text.rstrip().rpartition("\n")
        command = command_in(as_object(payload.get("toolArgs")))
        if stated := re.search(STATUS, last):
            return Finished(command, output + "\n" + last[: stated.start()], int(stated[2]))
        return None if last.startswith("<command ") else Finished(command, text, None)

    def wire(self, wiring: "Wiring") -> None:
        wiring.shell = "bash"
        line = {"powershell" if wiring.on_windows else "bash": wiring.hook_line}
        entry = {"type": "command", **line, "timeoutSec": 10}
        file = os.path.join(self.folder(), "hooks", "onward.json")
        wiring.hooks(file, _EVENTS, lambda _: entry, required={"version": 1})
        # To Copilot, a command that fails is a tool that succeeds.
        wiring.hooks(file, ("postToolUse",), lambda _: {**entry, "matcher": "bash|powershell"})
        server = {"type": "local", **wiring.server_entry, "tools": ["*"]}
        wiring.server(os.path.join(self.folder(), "mcp-config.json"), "mcpServers", server)
        wiring.skill()

    def start_arguments(self, prompt: str) -> list[str]:
        return ["-i", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return [f"--resume={native_id}"]
