"""Kimi Code."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

# Only what a hook says at a prompt reaches the model.
_EVENTS = ("UserPromptSubmit", "Stop", "StopFailure", "PreCompact", "SessionEnd")
_ONLY_KIMI_WRITES = ("turn.prompt", "context.append_message", "context.append_loop_event")


class Kimi(Agent):
    name = "kimi"
    label = "Kimi Code"
    program = "kimi"
    variables = ("KIMI_CODE_HOME",)

    def folder(self) -> str:
        return configured_folder("KIMI_CODE_HOME", "~/.kimi-code")

    def log_folders(self) -> list[str]:
        return [os.path.join(self.folder(), "sessions")]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name == "wire.jsonl", depth=4)

    def recognises(self, sample: "Sample") -> bool:
        return any(each.get("type") in _ONLY_KIMI_WRITES for each in sample.records)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.jsonl import follow
        from onward.agents.kimi.reader import Reader

        return follow(path, bookmark, lambda state: Reader(path, state))

    def wire(self, wiring: "Wiring") -> None:
        from onward.agents.wiring import HOOK_SECONDS, Setting

        settings = os.path.join(self.folder(), "config.toml")
        # On Windows it runs hooks with cmd, which cannot read a line made for PowerShell.
        for event in () if wiring.on_windows else _EVENTS:
            entry = {"event": event, "command": wiring.hook_line, "timeout": HOOK_SECONDS}
            wiring.pieces.append(Setting("hooks", settings, ("hooks",), entry, in_list=True))
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", wiring.server_entry)
        wiring.skill()

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        return {"message": context}

    def start_arguments(self, prompt: str) -> list[str]:
        """It takes a prompt only when headless. The hook adds the brief to the first one typed."""
        return []

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--session", native_id]
