"""OpenCode 1 and 2."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder
from onward.agents.opencode import layout
from onward.git.checkout import read_text

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

# An export may be too long to sample whole.
_EXPORT_OPENING = rb'\s*\{\s*"info": *\{\s*"id": *"ses_'


class OpenCode(Agent):
    name = "opencode"
    version = 3
    label = "OpenCode"
    program = "opencode"
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def folder(self) -> str:
        return os.path.join(configured_folder("XDG_CONFIG_HOME", "~/.config"), self.name)

    def _data_folder(self) -> str:
        return os.path.join(configured_folder("XDG_DATA_HOME", "~/.local/share"), self.name)

    def _chosen_database(self) -> str:
        file = os.environ.get(f"{self.name.upper()}_DB") or f"{self.name}.db"
        return os.path.abspath(os.path.join(self._data_folder(), file))

    def is_installed(self) -> bool:
        """It may have run without ever making its folder of settings."""
        return super().is_installed() or any(any(self.logs_in(it)) for it in self.log_folders())

    def log_folders(self) -> list[str]:
        return list(dict.fromkeys([self._data_folder(), os.path.dirname(self._chosen_database())]))

    def logs_in(self, folder: str) -> Iterator[str]:
        chosen = self._chosen_database()
        for name in layout.names_in(folder):
            path = os.path.join(folder, name)
            if path == chosen or (name.startswith(self.name) and name.endswith(".db")):
                yield path
            elif name == "storage":
                yield from layout.logs_in(path)
            elif name == "project":
                for project in layout.names_in(path):
                    yield from layout.logs_in(os.path.join(path, project, "storage", "session"))

    def files_of(self, path: str) -> Iterable[str]:
        return [f"{path}-wal"] if self.holds_many(path) else layout.files_of(path)

    def holds_many(self, path: str) -> bool:
        # By name, since opening and closing a database would drop this process's locks on it.
        return not path.endswith(".json")

    def recognises(self, sample: "Sample") -> bool:
        if sample.tables:
            return (
                sample.tables >= {"session", "message", "part"}
                or "session_message" in sample.tables
            )
        if re.match(_EXPORT_OPENING, sample.head):
            return True
        record = sample.records[0] if len(sample.records) == 1 else {}
        if record.keys() >= {"id", "sessionID", "role"}:
            from onward.agents.opencode.documents import stands_for_its_session

            return stands_for_its_session(sample.path, str(record["sessionID"]))
        info = record.get("info") if "messages" in record else record
        return (
            isinstance(info, dict)
            and info.keys() >= {"id", "title"}
            and isinstance(info.get("time"), dict)
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        with open(path, "rb") as file:
            head = file.read(6)
        if head == b"SQLite":
            from onward.agents.opencode.database import read_database

            return read_database(path, bookmark)
        from onward.agents.opencode.documents import read_document

        # A database is an empty file until its first commit.
        return iter([read_document(path) if head else Batch([], b"", 0, restarted=True)])

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        return {"additionalContext": context}

    def wire(self, wiring: "Wiring") -> None:
        files = [os.path.join(self.folder(), self.name + end) for end in (".json", ".jsonc")]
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
