"""Cline."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, application_folder, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample

TASK_LOG = "api_conversation_history.json"
SESSION_LOG_ENDING = ".messages.json"
_EXTENSION = os.path.join("User", "globalStorage", "saoudrizwan.claude-dev")
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
# Where an editor's server keeps the same, over SSH, in a container or under WSL.
_SERVERS = [
    f"~/.{name}/data" for name in ("vscode-server", "vscode-server-insiders", "cursor-server")
]


class Cline(Agent):
    name = "cline"
    label = "Cline"
    version = 3
    variables = (
        *("CLINE_SESSION_DATA_DIR", "CLINE_DATA_DIR", "CLINE_DIR"),
        *("XDG_CONFIG_HOME", "APPDATA"),
    )

    def log_folders(self) -> list[str]:
        data = os.path.join(configured_folder("CLINE_DIR", "~/.cline"), "data")
        data = configured_folder("CLINE_DATA_DIR", data)
        hosts = [*map(application_folder, _EDITORS), *map(os.path.expanduser, _SERVERS)]
        return [
            configured_folder("CLINE_SESSION_DATA_DIR", os.path.join(data, "sessions")),
            os.path.join(data, "tasks"),
            *(os.path.join(host, _EXTENSION, "tasks") for host in hosts),
        ]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name == TASK_LOG or name.endswith(SESSION_LOG_ENDING), 2)

    def files_of(self, path: str) -> list[str]:
        if path.endswith(SESSION_LOG_ENDING):
            return [path.removesuffix(SESSION_LOG_ENDING) + ".json"]
        if os.path.basename(path) == TASK_LOG:
            return [os.path.join(os.path.dirname(path), "ui_messages.json")]
        return []

    def recognises(self, sample: "Sample") -> bool:
        from onward.agents.cline import layouts

        return layouts.recognises(sample)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.cline import layouts

        return layouts.read(path, self.files_of(path))
