"""The pi coding agent."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring


class Pi(Agent):
    name = "pi"
    version = 3
    label = "pi"
    program = "pi"
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")

    def folder(self) -> str:
        return configured_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def log_folders(self) -> list[str]:
        usual = os.path.join(self.folder(), "sessions")
        chosen = os.path.join(self.folder(), self._chosen_folder() or usual)
        return list(dict.fromkeys([usual, os.path.normpath(chosen)]))

    def logs_in_projects(self, roots: list[str]) -> Iterator[str]:
        """A relative folder lies where pi was started. What git tracks there came with a clone."""
        chosen = self._chosen_folder()
        if not chosen or os.path.isabs(chosen):
            return
        for root in roots:
            if logs := list(self.logs_in(os.path.normpath(os.path.join(root, chosen)))):
                from onward.git.commands import ask

                tracked = (ask(root, "ls-files", "-z", "--", chosen) or "").split("\0")
                names = set(map(os.path.basename, tracked))
                yield from (log for log in logs if os.path.basename(log) not in names)

    def _chosen_folder(self) -> str:
        if os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
            return configured_folder("PI_CODING_AGENT_SESSION_DIR", "")
        with suppress(OSError), open(os.path.join(self.folder(), "settings.json"), "rb") as file:
            from onward.agents.shapes import as_object

            if isinstance(setting := as_object(file.read()).get("sessionDir"), str):
                return os.path.expanduser(setting.replace("\0", ""))
        return ""

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name.endswith(".jsonl"), depth=1)

    def recognises(self, sample: "Sample") -> bool:
        return any(
            (each.get("type") == "session" and each.keys() >= {"id", "cwd", "timestamp"})
            or (each.get("type") == "message" and each.keys() >= {"id", "parentId", "message"})
            for each in sample.records
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.pi.reader import read_session

        return read_session(path, bookmark)

    def running_session(self) -> str | None:
        return os.environ.get("PI_SESSION_ID")

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        return {"additionalContext": context}

    def wire(self, wiring: "Wiring") -> None:
        wiring.plugin(os.path.join(self.folder(), "extensions", "onward.ts"), "pi/extension.ts")
        entry = {**wiring.server_entry, "exposure": "direct"}
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", entry)
        wiring.skill()

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--session", native_id]
