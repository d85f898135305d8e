"""Claude Desktop, which keeps no logs here and only calls the MCP server."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, application_folder, configured_folder

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring


class ClaudeDesktop(Agent):
    name = "claude-desktop"
    label = "Claude Desktop"
    has_working_folder = False

    def folder(self) -> str:
        # The Windows store's build ignores the usual file, without a word.
        packaged = os.path.join(
            configured_folder("LOCALAPPDATA", "~/AppData/Local"),
            *("Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", "Claude"),
        )
        return packaged if os.path.isdir(packaged) else application_folder("Claude")

    def wire(self, wiring: "Wiring") -> None:
        file = os.path.join(self.folder(), "claude_desktop_config.json")
        wiring.server(file, "mcpServers", wiring.server_entry)
        wiring.left_to_user["server"] = "Quit it and start it again."
