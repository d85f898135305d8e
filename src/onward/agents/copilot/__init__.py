"""GitHub Copilot CLI."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, configured_folder

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring

_EVENTS = (
    *("sessionStart", "userPromptSubmitted", "agentStop"),
    *("errorOccurred", "preCompact", "sessionEnd"),
)


class Copilot(Agent):
    name = "copilot"
    label = "Copilot CLI"
    program = "copilot"
    variables = ("COPILOT_HOME",)

    def folder(self) -> str:
        return configured_folder("COPILOT_HOME", "~/.copilot")

    def wire(self, wiring: "Wiring") -> None:
        line = {"bash": wiring.hook_line}
        if os.name == "nt":
            line = {"powershell": f"& {wiring.hook_line}".replace(" || ", "; ")}
        entry = {"type": "command", **line, "timeoutSec": 10}
        file = os.path.join(self.folder(), "hooks", "onward.json")
        wiring.hooks(file, _EVENTS, lambda _: entry, required={"version": 1})
        server = {"type": "local", **wiring.server_entry, "tools": ["*"]}
        wiring.server(os.path.join(self.folder(), "mcp-config.json"), "mcpServers", server)
        wiring.skill()

    def start_arguments(self, prompt: str) -> list[str]:
        return ["-i", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return [f"--resume={native_id}"]
