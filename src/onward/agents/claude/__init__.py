"""Claude Code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

_ONLY_CLAUDE_WRITES = ("sessionId", "leafUuid", "parentUuid", "isSnapshotUpdate")


class Claude(Agent):
    name = "claude"
    label = "Claude Code"
    version = 4
    program = "claude"
    variables = ("CLAUDE_CONFIG_DIR",)

    def folder(self) -> str:
        return configured_folder("CLAUDE_CONFIG_DIR", "~/.claude")

    def log_folders(self) -> list[str]:
        folders = [self.folder()]
        if not os.environ.get("CLAUDE_CONFIG_DIR"):
            # Some versions of 2025 wrote here.
            former = os.path.join(configured_folder("XDG_CONFIG_HOME", "~/.config"), "claude")
            folders += [former] if os.path.isdir(former) else []
        return [os.path.join(each, "projects") for each in folders]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name.endswith(".jsonl"), depth=5)

    def recognises(self, sample: "Sample") -> bool:
        # Qwen Code has the same envelope, around `parts` where Claude Code has `content`.
        messages = (each.get("message") for each in sample.records)
        if any(isinstance(message, dict) and "parts" in message for message in messages):
            return False
        return any("type" in each and each.keys() & _ONLY_CLAUDE_WRITES for each in sample.records)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.claude.reader import ClaudeReader
        from onward.agents.jsonl import follow

        return follow(path, bookmark, partial(ClaudeReader, path))

    def running_session(self) -> str | None:
        return os.environ.get("CLAUDE_CODE_SESSION_ID")

    def _setting(self, name: str) -> object:
        from onward.agents.shapes import as_object

        with suppress(OSError), open(os.path.join(self.folder(), "settings.json"), "rb") as file:
            return as_object(file.read()).get(name)
        return None

    def retention(self) -> str:
        days = self._setting("cleanupPeriodDays") or 30
        return f"deletes logs after {days} days (cleanupPeriodDays)"

    def distrusts_hooks(self) -> bool:
        return self._setting("disableAllHooks") is True

    def wire(self, wiring: "Wiring") -> None:
        events = (
            "SessionStart",
            "UserPromptSubmit",
            "Stop",
            "StopFailure",
            "PreCompact",
            "SessionEnd",
        )
        settings = os.path.join(self.folder(), "settings.json")
        # On Windows a line goes to Git Bash or to PowerShell, whichever is there.
        no_shell = {"command": wiring.hook_arguments[0], "args": wiring.hook_arguments[1:]}
        wiring.hooks(settings, events, lambda _: wiring.hook_group(windows=no_shell))
        # A failure that is piped into `tail` is reported as a success.
        after_commands = wiring.hook_group(matcher="Bash|PowerShell", windows=no_shell)
        wiring.hooks(settings, ("PostToolUse", "PostToolUseFailure"), lambda _: after_commands)
        if self.distrusts_hooks():
            wiring.left_to_user["hooks"] = (
                f"No hook runs while disableAllHooks is on in {settings}."
            )
        servers = os.path.join(configured_folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
        wiring.server(servers, "mcpServers", {"type": "stdio", **wiring.server_entry})
        wiring.skill(os.path.join(self.folder(), "skills"))

    def resume_arguments(self, native_id: str) -> list[str]:
        from onward.base.refs import unmoved

        return ["--resume", unmoved(native_id)]
