"""Copilot Chat in VS Code."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, application_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

HOOKS_FILE = "onward-vscode.json"
_EVENTS = ("SessionStart", "Stop", "PreCompact")
_EDITIONS = ("Code", "Code - Insiders", "VSCodium")
_SERVERS = ("~/.vscode-server/data/User", "~/.vscode-server-insiders/data/User")
_WITHOUT_WORKSPACE = os.path.join("globalStorage", "emptyWindowChatSessions")
# By its opening, since a long chat is more than a sample holds.
_OPENING = rb'\s*\{[^\[]{0,2000}"responderUsername":'


def _user_folders() -> list[str]:
    local = [os.path.join(application_folder(each), "User") for each in _EDITIONS]
    return [*local, *(os.path.abspath(os.path.expanduser(each)) for each in _SERVERS)]


def _with_copilot() -> list[str]:
    storage = os.path.join("globalStorage", "github.copilot-chat")
    return [each for each in _user_folders() if os.path.isdir(os.path.join(each, storage))]


def _chats_in(folder: str) -> Iterator[str]:
    """A chat that was carried on as lines leaves its older document behind."""
    found = list(walk(folder, lambda name: name.endswith((".json", ".jsonl")), depth=0))
    return iter(sorted(set(found) - {each[:-1] for each in found}))


class VSCode(Agent):
    name = "vscode"
    label = "VS Code"
    variables = ("XDG_CONFIG_HOME", "APPDATA")

    def folder(self) -> str:
        return (_with_copilot() or _user_folders())[0]

    def is_installed(self) -> bool:
        return bool(_with_copilot())

    def log_folders(self) -> list[str]:
        places = ("workspaceStorage", _WITHOUT_WORKSPACE)
        usual, *others = _user_folders()
        users = [usual, *filter(os.path.isdir, others)]
        return [os.path.join(user, place) for user in users for place in places]

    def logs_in(self, folder: str) -> Iterator[str]:
        if os.path.basename(folder) != "workspaceStorage":
            yield from _chats_in(folder)
            return
        for workspace in walk(folder, lambda name: True, depth=0):
            yield from _chats_in(os.path.join(workspace, "chatSessions"))

    def recognises(self, sample: "Sample") -> bool:
        return bool(re.match(_OPENING, sample.head)) and b'"requests":' in sample.head

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.vscode.reader import read_chat

        return read_chat(path)

    def wire(self, wiring: "Wiring") -> None:
        # The only folder of a user's hooks that it reads by default is Copilot CLI's.
        file = os.path.join(os.path.expanduser("~"), ".copilot", "hooks", HOOKS_FILE)
        entry = {"type": "command", "command": wiring.hook_line, "timeout": 10}
        wiring.hooks(file, _EVENTS, lambda _: entry, required={"version": 1})
        for user in _with_copilot() or [self.folder()]:
            server = {"type": "stdio", **wiring.server_entry}
            wiring.server(os.path.join(user, "mcp.json"), "servers", server)
        wiring.skill()
