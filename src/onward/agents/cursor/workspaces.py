"""Which folder a chat belongs to, as Cursor's lists of chats and workspaces have it."""

import os
import posixpath
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from onward.agents import databases
from onward.agents.contract import walk
from onward.agents.cursor import DATABASE, TRANSCRIPTS, projects_folder, slug
from onward.agents.cursor.records import Chat
from onward.agents.cursor.rows import COMPOSERS, HEADERS, PANES, Rows
from onward.agents.shapes import as_list, as_object, read_object
from onward.base import paths
from onward.base.errors import OnwardError

_CHAT_IN_PANE = re.compile(rb'workbench\.panel\.aichat\.view\.([^"\\]+)')
# Cursor saves a window's list of chats a while after the chat itself.
_LATELY_USED = 3


def path_of(uri: object) -> str | None:
    """The path in a URI, or in the object that VS Code makes of one."""
    if isinstance(uri, dict):
        spellings = ("external", "_formatted", "fsPath", "_fsPath", "path")
        uri = next(filter(None, map(uri.get, spellings)), None)
    if not isinstance(uri, str):
        return None
    named = paths.in_uri(uri) if re.match("[a-z][a-z+-]+://", uri) else uri
    path = paths.normal(paths.drive_first(named))
    return path if paths.is_absolute(path) and "\0" not in path else None


def _description(path: str) -> dict[str, Any]:
    with suppress(OSError, OnwardError):
        return read_object(path) if os.path.isfile(path) else {}
    return {}


def folder_of_workspace(storage: str) -> str | None:
    """The folder that a window had open, or the first of several."""
    described = _description(os.path.join(storage, "workspace.json"))
    return path_of(described.get("folder")) or _first_folder(path_of(described.get("workspace")))


def _first_folder(workspace_file: str | None) -> str | None:
    if not workspace_file:
        return None
    beside = posixpath.dirname(workspace_file)
    for folder in map(as_object, as_list(_description(workspace_file).get("folders"))):
        if isinstance(path := folder.get("path"), str):
            return path_of(paths.normal(path, beside))
    # A workspace that was never saved is described in Cursor's own folder.
    return beside if workspace_file.endswith(".code-workspace") else None


def _chats_listed_in(storage: str) -> list[str]:
    try:
        with databases.reading(os.path.join(storage, DATABASE)) as connection:
            rows = Rows(connection)
            listed, panes = as_object(rows.item(COMPOSERS)), b"".join(rows.items(PANES))
    except (OSError, OnwardError):
        return []
    chats = [as_object(each).get("composerId") for each in as_list(listed.get("allComposers"))]
    chats += as_list(listed.get("selectedComposerIds"))
    chats += [each.decode(errors="replace") for each in _CHAT_IN_PANE.findall(panes)]
    return [each for each in chats if isinstance(each, str)]


class Workspaces:
    """For one read of a database. Workspaces are opened only as far as a question needs."""

    def __init__(self, database: str, rows: Rows) -> None:
        beside = os.path.dirname(database)
        self.own_folder = folder_of_workspace(beside)
        is_global = os.path.basename(beside) == "globalStorage"
        self._storage = (
            os.path.join(os.path.dirname(beside), "workspaceStorage") if is_global else ""
        )
        self._listed: dict[str, str] = {}
        self._opened = 0
        self._headers: dict[str, dict[str, Any]] = {}
        for header in map(as_object, as_list(as_object(rows.item(HEADERS)).get("allComposers"))):
            self._headers[str(header.get("composerId"))] = header
        for chat, workspace, value in rows.header_table():
            known = {"workspaceIdentifier": {"id": workspace}} | self._headers.get(chat, {})
            self._headers[chat] = known | as_object(value)

    def header(self, chat_id: str) -> dict[str, Any]:
        return self._headers.get(chat_id, {})

    def folder_of(self, chat_id: str, chat: Chat) -> str | None:
        return (
            path_of(as_object(chat.git_worktree).get("worktreePath"))
            or self._identified(chat.workspace_identifier)
            or self.own_folder
            or self._looked_up(chat_id, None)
        )

    def slug_of(self, chat_id: str) -> str | None:
        """For a chat in no list: the project under which its transcript lies."""
        return self._transcript_slugs.get(chat_id) if self._storage else None

    @cached_property
    def _transcript_slugs(self) -> dict[str, str]:
        return {
            os.path.basename(transcript).partition(".")[0]: slug(os.path.basename(project))
            for project in walk(projects_folder(), bool, depth=0)
            for transcript in walk(os.path.join(project, TRANSCRIPTS), bool, depth=0)
        }

    def lately_listed(self, chat_id: str) -> bool:
        return bool(self._looked_up(chat_id, _LATELY_USED))

    def _looked_up(self, chat_id: str, workspaces: int | None) -> str | None:
        if folder := self._identified(self.header(chat_id).get("workspaceIdentifier")):
            return folder
        for storage in self._newest_first[self._opened : workspaces]:
            if chat_id in self._listed:
                break
            self._opened += 1
            if folder := folder_of_workspace(storage):
                self._listed = dict.fromkeys(_chats_listed_in(storage), folder) | self._listed
        return self._listed.get(chat_id)

    def _identified(self, identifier: object) -> str | None:
        workspace = as_object(identifier)
        if folder := path_of(workspace.get("uri")):
            return folder
        name = workspace.get("id")
        if self._storage and isinstance(name, str) and re.fullmatch(r"[\w-]+", name):
            return folder_of_workspace(os.path.join(self._storage, name))
        return _first_folder(path_of(workspace.get("configPath")))

    @cached_property
    def _newest_first(self) -> list[str]:
        used: dict[str, float] = {}
        with suppress(OSError):
            for name in os.listdir(self._storage):
                storage = os.path.join(self._storage, name)
                for file in (DATABASE, f"{DATABASE}-wal"):
                    with suppress(OSError):
                        modified = os.path.getmtime(os.path.join(storage, file))
                        used[storage] = max(modified, used.get(storage, 0))
        return sorted(used, key=lambda storage: -used[storage])
