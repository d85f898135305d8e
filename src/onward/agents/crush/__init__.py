"""Crush, which keeps a database in each project and a list of them in the user's home."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, configured_folder
from onward.git.checkout import read_text, real

if TYPE_CHECKING:
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

_LIST_BYTES = 8_000_000


class Crush(Agent):
    name = "crush"
    label = "Crush"
    variables = ("XDG_DATA_HOME", "CRUSH_GLOBAL_DATA")

    def folder(self) -> str:
        usual = os.path.join(configured_folder("XDG_CONFIG_HOME", "~/.config"), "crush")
        return configured_folder("CRUSH_GLOBAL_CONFIG", usual)

    def is_installed(self) -> bool:
        return super().is_installed() or os.path.isdir(self.log_folders()[0])

    def log_folders(self) -> list[str]:
        data = "~/AppData/Local" if sys.platform == "win32" else "~/.local/share"
        usual = os.path.join(configured_folder("XDG_DATA_HOME", data), "crush")
        return [configured_folder("CRUSH_GLOBAL_DATA", usual)]

    def logs_in(self, folder: str) -> Iterator[str]:
        return filter(os.path.isfile, _projects_by_database(folder))

    def files_of(self, path: str) -> Iterable[str]:
        return [f"{path}-wal"]

    def holds_many(self, path: str) -> bool:
        return True

    def recognises(self, sample: "Sample") -> bool:
        return sample.tables >= {"sessions", "messages", "files", "goose_db_version"}

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.crush import database

        return database.read(path, bookmark, self._project_of(path), database.own_since(path))

    def read_chosen(self, path: str) -> Iterator[Batch]:
        from onward.agents.crush import database

        return database.read(path, None, self._project_of(path), 0)

    def wire(self, wiring: "Wiring") -> None:
        entry = {"type": "stdio", **wiring.server_entry}
        wiring.server(os.path.join(self.folder(), "crush.json"), "mcp", entry)

    def _project_of(self, path: str) -> str | None:
        """The database names no folder."""
        listed = _projects_by_database(self.log_folders()[0]).items()
        above, name = os.path.split(os.path.dirname(path))
        if name == ".crush":
            return above
        projects = {project for database, project in listed if real(database) == real(path)}
        return projects.pop() if len(projects) == 1 else None


def _projects_by_database(folder: str) -> dict[str, str]:
    if not (text := read_text(os.path.join(folder, "projects.json"), _LIST_BYTES)):
        return {}
    from onward.agents.shapes import as_list, as_object

    found = {}
    for entry in map(as_object, as_list(as_object(text).get("projects"))):
        project, data = entry.get("path"), entry.get("data_dir")
        if isinstance(project, str) and isinstance(data, str):
            found[os.path.normpath(os.path.join(project, data, "crush.db"))] = project
    return found
