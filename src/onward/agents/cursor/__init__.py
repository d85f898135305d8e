"""Cursor."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, application_folder, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

DATABASE = "state.vscdb"
TRANSCRIPTS = "agent-transcripts"
_TRANSCRIPT_ENDINGS = (".jsonl", ".txt")


def slug(folder: str) -> str:
    """What Cursor calls a folder under `projects`."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-").lower()


class Cursor(Agent):
    name = "cursor"
    label = "Cursor"
    program = "cursor-agent"
    variables = ("CURSOR_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA")

    def folder(self) -> str:
        return configured_folder("CURSOR_CONFIG_DIR", "~/.cursor")

    def is_installed(self) -> bool:
        from shutil import which

        return super().is_installed() or bool(which("cursor"))

    def log_folders(self) -> list[str]:
        editor = os.path.join(application_folder("Cursor"), "User")
        return [editor, os.path.join(self.folder(), "projects")]

    def logs_in(self, folder: str) -> Iterator[str]:
        # Both kinds of folder have large trees beside the logs, which are not walked.
        workspaces = _entries(os.path.join(folder, "workspaceStorage"))
        for storage in (folder, os.path.join(folder, "globalStorage"), *workspaces):
            if os.path.isfile(database := os.path.join(storage, DATABASE)):
                yield database
        projects = (folder, *_entries(folder), *_entries(os.path.join(folder, "projects")))
        for transcripts in (os.path.join(project, TRANSCRIPTS) for project in projects):
            yield from walk(transcripts, lambda name: name.endswith(_TRANSCRIPT_ENDINGS), depth=4)

    def files_of(self, path: str) -> list[str]:
        return [] if path.endswith(_TRANSCRIPT_ENDINGS) else [f"{path}-wal"]

    def holds_many(self, path: str) -> bool:
        if path.endswith(".vscdb"):
            return True
        with suppress(OSError), open(path, "rb") as file:
            return file.read(16) == b"SQLite format 3\0"
        return False

    def hint_for(self, folder: str) -> str:
        return slug(folder)

    def recognises(self, sample: "Sample") -> bool:
        from onward.agents.cursor import database, transcripts

        if "ItemTable" in sample.tables and database.holds_chats(sample.path):
            return True
        return "cursorDiskKV" in sample.tables or transcripts.recognises(sample)

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.cursor import database, transcripts

        read = database.read if self.holds_many(path) else transcripts.read
        return read(path, bookmark)

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        return {"additional_context": context}

    def wire(self, wiring: "Wiring") -> None:
        wiring.hooks(
            os.path.join(self.folder(), "hooks.json"),
            ("sessionStart", "stop", "preCompact", "sessionEnd"),
            lambda _: {"command": wiring.hook_line, "timeout": 10},
            required={"version": 1},
        )
        # The server's working directory is not documented.
        entry = wiring.server_entry
        entry["args"] += ["--project", "${workspaceFolder}"]
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", entry)
        wiring.skill()


def _entries(folder: str) -> list[str]:
    return list(walk(folder, lambda _: True, depth=0))
