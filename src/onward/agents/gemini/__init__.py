"""Gemini CLI."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, configured_folder

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring


class Gemini(Agent):
    name = "gemini"
    label = "Gemini CLI"
    program = "gemini"
    variables = ("GEMINI_CLI_HOME",)

    def folder(self) -> str:
        return os.path.join(configured_folder("GEMINI_CLI_HOME", "~"), ".gemini")

    def wire(self, wiring: "Wiring") -> None:
        settings = os.path.join(self.folder(), "settings.json")
        group = wiring.hook_group(timeout=10_000)
        # Not SessionStart: resuming a headless session would lose the prompt that it is joined to.
        wiring.hooks(settings, ("BeforeAgent", "AfterAgent", "SessionEnd"), lambda _: group)
        # With the trigger "auto", this one fires before every request.
        wiring.hooks(settings, ("PreCompress",), lambda _: {"matcher": "manual", **group})
        wiring.server(settings, "mcpServers", wiring.server_entry)
        wiring.skill()
        wiring.left_to_user["hooks"] = "Trust your project's folder: elsewhere it runs no hooks."

    def start_arguments(self, prompt: str) -> list[str]:
        return ["-i", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--resume", native_id]
