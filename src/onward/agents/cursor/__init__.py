"""Cursor."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from os.path import realpath
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, application_folder, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

DATABASE = "state.vscdb"
TRANSCRIPTS = "agent-transcripts"
_TRANSCRIPT_ENDINGS = (".jsonl", ".txt")


def slug(folder: str) -> str:
    """What Cursor calls a folder under `projects`."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-").lower()


def projects_folder() -> str:
    return os.path.join(configured_folder("CURSOR_DATA_DIR", "~/.cursor"), "projects")


class Cursor(Agent):
    name = "cursor"
    version = 3
    label = "Cursor"
    program = "cursor-agent"
    variables = ("CURSOR_DATA_DIR", "XDG_CONFIG_HOME", "APPDATA")

    def folder(self) -> str:
        return os.path.expanduser(os.path.join("~", ".cursor"))

    def is_installed(self) -> bool:
        from shutil import which

        return super().is_installed() or bool(which("cursor"))

    def log_folders(self) -> list[str]:
        editor = os.path.join(application_folder("Cursor"), "User")
        return [editor, projects_folder()]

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

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.hook_commands import Finished, command_in
        from onward.agents.hook_events import text_in

        was_stopped = payload.get("is_interrupt") or payload.get("failure_type", "error") != "error"
        if was_stopped or payload.get("tool_name") != "Shell":
            return None
        output = text_in(payload.get("error_message"))
        return Finished(command_in(payload.get("tool_input")), output, 1)

    def wire(self, wiring: "Wiring") -> None:
        from onward.agents.wiring import Setting

        # The payload is a here-document after the line, which would reach only its last command.
        line = wiring.hook_line if wiring.on_windows else f"{{ {wiring.hook_line}; }}"
        wiring.with_payload = _piped if wiring.on_windows else _with_here_document
        file, hook = os.path.join(self.folder(), "hooks.json"), {"command": line, "timeout": 10}
        events = ("sessionStart", "beforeSubmitPrompt", "stop", "preCompact", "sessionEnd")
        wiring.hooks(file, events, lambda _: hook, required={"version": 1})
        wiring.hooks(file, ("postToolUseFailure",), lambda _: {**hook, "matcher": "Shell"})
        # The server's working directory is not documented.
        entry = wiring.server_entry
        entry["args"] += ["--project", "${workspaceFolder}"]
        wiring.server(os.path.join(self.folder(), "mcp.json"), "mcpServers", entry)
        # Release 0.1.0 followed this variable, which moves neither file.
        moved = configured_folder("CURSOR_CONFIG_DIR", "~/.cursor")
        for piece in wiring.pieces:
            former = os.path.join(moved, os.path.basename(piece.file))
            if isinstance(piece, Setting) and realpath(former) != realpath(piece.file):
                wiring.misplaced.append(piece._replace(file=former))
        wiring.skill()


def _with_here_document(line: str, payload: str) -> str:
    return f"{line} <<'PAYLOAD'\n{payload}\nPAYLOAD"


def _piped(line: str, payload: str) -> str:
    from onward.agents.shells import powershell_word

    encoding = "$OutputEncoding = [System.Text.Encoding]::UTF8"
    return f"{encoding}; {powershell_word(payload)} | & {{ $input | {line} }}"


def _entries(folder: str) -> list[str]:
    return list(walk(folder, lambda _: True, depth=0))
