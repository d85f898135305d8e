"""Qwen Code."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd")


class Qwen(Agent):
    name = "qwen"
    label = "Qwen Code"
    program = "qwen"
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    keeps_brief = False

    def folder(self) -> str:
        return configured_folder("QWEN_HOME", "~/.qwen")

    def log_folders(self) -> list[str]:
        homes = (self.folder(), configured_folder("QWEN_RUNTIME_DIR", self.folder()))
        return [os.path.join(home, "projects") for home in dict.fromkeys(homes)]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name.endswith(".jsonl"), depth=3)

    def recognises(self, sample: "Sample") -> bool:
        """The envelope is Claude Code's, whose messages have `content` and no `parts`."""
        return any(
            each.keys() >= {"sessionId", "parentUuid"}
            and isinstance(message := each.get("message"), dict)
            and "parts" in message
            for each in sample.records
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.jsonl import follow
        from onward.agents.qwen.reader import Reader

        return follow(path, bookmark, lambda state: Reader(path, state))

    def running_session(self) -> str | None:
        return os.environ.get("QWEN_CODE_SESSION_ID")

    def wire(self, wiring: "Wiring") -> None:
        settings = os.path.join(self.folder(), "settings.json")
        # Older versions take milliseconds, and newer ones still do from 1,000 up.
        group = wiring.hook_group(timeout=10_000, windows={"shell": "powershell"})
        wiring.hooks(settings, _EVENTS, lambda _: group)
        after_commands = {"matcher": "run_shell_command", **group}
        wiring.hooks(settings, ("PostToolUse", "PostToolUseFailure"), lambda _: after_commands)
        wiring.server(settings, "mcpServers", wiring.server_entry)
        wiring.skill()

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.hook_commands import Finished, command_in
        from onward.agents.hook_events import text_in
        from onward.agents.qwen.results import command_outcome

        if payload.get("tool_name") != "run_shell_command" or payload.get("is_interrupt"):
            return None
        response = payload.get("tool_response")
        told = response.get("llmContent") if isinstance(response, dict) else payload.get("error")
        output, status = command_outcome(text_in(told))
        command = command_in(payload.get("tool_input"))
        return None if status is None else Finished(command, output, status)

    def start_arguments(self, prompt: str) -> list[str]:
        return ["-i", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--resume", native_id]
