"""Claude Code."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from onward.agents.contract import Agent, Batch, configured_folder, walk

_ONLY_CLAUDE_WRITES = ("sessionId", "leafUuid", "parentUuid", "isSnapshotUpdate")


class Claude(Agent):
    name = "claude"
    label = "Claude Code"

    def folder(self) -> str:
        return configured_folder("CLAUDE_CONFIG_DIR", "~/.claude")

    def find(self) -> Iterator[str]:
        projects = os.path.join(self.folder(), "projects")
        return walk(projects, lambda name: name.endswith(".jsonl"), depth=5)

    def recognises(self, records: list[dict[str, Any]]) -> bool:
        return any("type" in each and each.keys() & _ONLY_CLAUDE_WRITES for each in records)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.claude.reader import ClaudeReader
        from onward.agents.jsonl import follow

        return follow(path, bookmark, partial(ClaudeReader, path))

    def running_session(self) -> str | None:
        return os.environ.get("CLAUDE_CODE_SESSION_ID")

    def retention(self) -> str:
        from onward.agents.jsonl import as_object

        days = 30
        with suppress(OSError), open(os.path.join(self.folder(), "settings.json"), "rb") as file:
            days = as_object(file.read()).get("cleanupPeriodDays", days)
        return f"deletes logs after {days} days (cleanupPeriodDays)"
