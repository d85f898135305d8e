"""The pi coding agent."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, configured_folder

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring


class Pi(Agent):
    name = "pi"
    label = "pi"
    program = "pi"
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")

    def folder(self) -> str:
        return configured_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def wire(self, wiring: "Wiring") -> None:
        wiring.plugin(os.path.join(self.folder(), "extensions", "onward.ts"), "pi/extension.ts")
        entry = {**wiring.server_entry, "exposure": "direct"}
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", entry)
        wiring.skill()

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--session", native_id]
