"""OpenCode 1 and 2."""

import os
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, configured_folder
from onward.base.checkout import read_text

if TYPE_CHECKING:
    from onward.agents.wiring import Wiring


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    program = "opencode"
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def folder(self) -> str:
        return os.path.join(configured_folder("XDG_CONFIG_HOME", "~/.config"), "opencode")

    def wire(self, wiring: "Wiring") -> None:
        files = [os.path.join(self.folder(), name) for name in ("opencode.json", "opencode.jsonc")]
        file = max(files, key=lambda each: ('"onward"' in read_text(each), os.path.exists(each)))
        wiring.plugin(os.path.join(self.folder(), "plugins", "onward.js"), "opencode/plugin.js")
        # In code mode, version 2 would offer the tools only to scripts.
        entry = {"type": "local", "command": wiring.server_arguments, "codemode": False}
        wiring.server(file, "mcp", entry)
        wiring.skill()

    def start_arguments(self, prompt: str) -> list[str]:
        return ["--prompt", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--session", native_id]
