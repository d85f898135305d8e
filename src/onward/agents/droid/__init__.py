"""Factory's Droid."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, walk

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd", "PostToolUse")


def settings_of(log: str) -> str:
    return log.removesuffix(".jsonl") + ".settings.json"


def object_in(file: str) -> dict[str, Any]:
    """Empty if the file is missing or half written."""
    from onward.agents.shapes import as_object

    with suppress(OSError), open(file, "rb") as opened:
        return as_object(opened.read())
    return {}


def output_and_status(result: str) -> tuple[str, int | None]:
    """A command's result without the lines that Droid puts around it."""
    opening = re.match(r"Error: Command failed \(exit code: (-?\d{1,10})\)\n?", result)
    output = result[opening.end() :] if opening else result
    rest, _, last = output.rstrip().rpartition("\n")
    if closing := re.fullmatch(r"\[Process exited with code (-?\d{1,10})\]", last):
        return rest, int(closing[1])
    return output, int(opening[1]) if opening else None


class Droid(Agent):
    name = "droid"
    label = "Droid"
    program = "droid"

    def folder(self) -> str:
        return os.path.abspath(os.path.expanduser("~/.factory"))

    def log_folders(self) -> list[str]:
        return [os.path.join(self.folder(), "sessions")]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name.endswith(".jsonl"), depth=1)

    def files_of(self, path: str) -> list[str]:
        return [settings_of(path)]

    def recognises(self, sample: "Sample") -> bool:
        return any(
            each.get("type") == "session_start" and each.keys() >= {"id", "title"}
            for each in sample.records[:1]
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.droid.reader import DroidReader
        from onward.agents.jsonl import follow

        return follow(path, bookmark, partial(DroidReader, path))

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.hook_commands import Finished, command_in
        from onward.agents.hook_events import text_in

        if payload.get("tool_name") != "Execute":
            return None
        result = text_in(payload.get("tool_response"))
        return Finished(command_in(payload.get("tool_input")), *output_and_status(result))

    def wire(self, wiring: "Wiring") -> None:
        from onward.agents.wiring import Setting

        file, table = self._hooks_in_use()
        for event in _EVENTS:
            group = wiring.hook_group(matcher="Execute" if event == "PostToolUse" else None)
            wiring.pieces.append(Setting("hooks", file, (*table, event), group, in_list=True))
        server = {"type": "stdio", **wiring.server_entry}
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", server)
        wiring.skill(os.path.join(self.folder(), "skills"))

    def _hooks_in_use(self) -> tuple[str, tuple[str, ...]]:
        """Droid reads only the first that exists, so a new file would turn the user's hooks off."""
        for names in (["hooks.json"], ["hooks", "hooks.json"]):
            if os.path.exists(file := os.path.join(self.folder(), *names)):
                return file, ("hooks",) if "hooks" in object_in(file) else ()
        return os.path.join(self.folder(), "settings.json"), ("hooks",)

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--resume", native_id]
