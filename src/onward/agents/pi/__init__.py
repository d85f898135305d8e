"""The pi coding agent."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring


class Pi(Agent):
    name = "pi"
    label = "pi"
    program = "pi"
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")

    def folder(self) -> str:
        return configured_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")

    def log_folders(self) -> list[str]:
        usual = os.path.join(self.folder(), "sessions")
        return list(dict.fromkeys([usual, configured_folder("PI_CODING_AGENT_SESSION_DIR", usual)]))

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
