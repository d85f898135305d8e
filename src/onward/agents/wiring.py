"""What an agent's settings need in order to call Onward, as plain records."""

import os
import shlex
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from onward.agents import shells

Entry = dict[str, Any]

HOOK_SECONDS = 10
SHARED_SKILLS = "~/.agents/skills"


class Setting(NamedTuple):
    """An entry in a JSON or TOML file that belongs to the agent."""

    part: str
    file: str
    keys: tuple[str, ...]
    entry: Entry
    in_list: bool = False
    required: Entry | None = None
    """What a file that is made for the entry must also hold."""


class OwnFile(NamedTuple):
    part: str
    file: str
    text: str


class Wiring:
    def __init__(self, agent: str, program: list[str], options: list[str]) -> None:
        self._program = program
        self.hook_arguments = [*program, "hook", agent, *options]
        self.server_arguments = [*program, "serve", "--agent", agent, *options]
        self._options = options
        self.pieces: list[Setting | OwnFile] = []
        self.left_to_user: dict[str, str] = {}
        """What only the user can do, by the part that needs it."""
        self.misplaced: list[Setting] = []
        """What an earlier release put where the agent does not look. Setup takes it out."""
        self.on_windows = shells.ON_WINDOWS
        self.shell = "sh"
        """What the agent runs a hook's line with, where that is not PowerShell."""
        self.with_payload: Callable[[str, str], str] | None = None
        """The script made of a line and a payload, by an agent that does not use stdin."""

    @property
    def hook_line(self) -> str:
        """Agents block the prompt on some exit statuses, even once Onward is uninstalled."""
        if self.on_windows:
            # Windows PowerShell 5.1 has no `||`.
            return f"{shells.powershell_line(self.hook_arguments)}; exit 0"
        return f"{shlex.join(self.hook_arguments)} || exit 0"

    @property
    def server_entry(self) -> Entry:
        return {"command": self.server_arguments[0], "args": self.server_arguments[1:]}

    def hooks(
        self,
        file: str,
        events: Iterable[str],
        entry: Callable[[str], Entry],
        required: Entry | None = None,
    ) -> None:
        for event in events:
            self.pieces.append(
                Setting("hooks", file, ("hooks", event), entry(event), True, required)
            )

    def hook_group(
        self, timeout: int = HOOK_SECONDS, matcher: str | None = None, windows: Entry | None = None
    ) -> Entry:
        """The shape that Claude Code introduced. `windows` is what the hook has there besides."""
        hook = {"type": "command", "command": self.hook_line, "timeout": timeout}
        group = {"hooks": [hook | windows if windows and self.on_windows else hook]}
        return {"matcher": matcher, **group} if matcher else group

    def plugin(self, file: str, template: str) -> None:
        """A script from the package that passes the agent's events to the hook."""
        import json

        text = _packaged(template).replace('["onward", "hook"]', json.dumps(self.hook_arguments))
        self.pieces.append(OwnFile("hooks", file, text))

    def server(self, file: str, table: str, entry: Entry) -> None:
        self.pieces.append(Setting("server", file, (table, "onward"), entry))

    def skill(self, folder: str = SHARED_SKILLS) -> None:
        file = os.path.join(os.path.expanduser(folder), "onward", "SKILL.md")
        command = shells.line_for_a_model([*self._program, *self._options])
        self.pieces.append(
            OwnFile("skill", file, _packaged("SKILL.md").replace("{onward}", command))
        )


def _packaged(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()
