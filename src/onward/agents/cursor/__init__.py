"""Cursor."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, configured_folder

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring


class Cursor(Agent):
    name = "cursor"
    label = "Cursor"
    program = "cursor-agent"
    variables = ("CURSOR_CONFIG_DIR", "XDG_CONFIG_HOME")

    def folder(self) -> str:
        return configured_folder("CURSOR_CONFIG_DIR", "~/.cursor")

    def is_installed(self) -> bool:
        from shutil import which

        return super().is_installed() or bool(which("cursor"))

    def wire(self, wiring: "Wiring") -> None:
        wiring.hooks(
            os.path.join(self.folder(), "hooks.json"),
            ("sessionStart", "stop", "preCompact", "sessionEnd"),
            lambda _: {"command": wiring.hook_line, "timeout": 10},
            required={"version": 1},
        )
        # The server's working directory is not documented.
        entry = wiring.server_entry
        entry["args"] += ["--project", "${workspaceFolder}"]
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", entry)
        wiring.skill()
