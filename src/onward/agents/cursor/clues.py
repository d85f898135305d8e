"""Inferring a chat's folder from the files that it mentions, where nothing records it."""

import os
import posixpath
import re
from collections.abc import Iterable

from onward.agents.cursor import slug
from onward.agents.cursor.workspaces import path_of
from onward.agents.shapes import as_object
from onward.base import paths
from onward.git.checkout import find_checkout

_MENTION = re.compile(rb'"(?:_?fsPath|relativeWorkspacePath)": ?("(?:[^"\\]|\\.){1,1000}")')
_PATHS_KEPT = 100
# A folder any nearer the top, such as a home folder, is no project.
_LEAST_DEPTH = 3


class Clues:
    def __init__(self) -> None:
        self._absolute: dict[str, None] = {}
        self._relative: dict[str, None] = {}

    def note_json(self, data: bytes) -> None:
        if len(self._absolute) < _PATHS_KEPT:
            quoted = dict.fromkeys(_MENTION.findall(data))
            self.note(as_object(b'{"path": %s}' % each).get("path") for each in quoted)

    def note(self, files: Iterable[object]) -> None:
        for file in files:
            if path := path_of(file):
                if len(self._absolute) < _PATHS_KEPT and "/.cursor/" not in path:
                    self._absolute[path] = None
            elif isinstance(file, str) and len(self._relative) < _PATHS_KEPT:
                self._relative["/" + file.replace("\\", "/")] = None

    def folder(self) -> str | None:
        for path in self._absolute:
            if endings := list(filter(path.endswith, self._relative)):
                return path.removesuffix(max(endings, key=len)) or None
        folders = list(dict.fromkeys(map(posixpath.dirname, self._absolute)))
        for folder in filter(os.path.isdir, folders):
            if checkout := find_checkout(folder):
                return checkout.root
        for above in paths.upwards(folders[0]) if folders else ():
            if all(f"{folder}/".startswith(f"{above}/") for folder in folders):
                return above if above.count("/") >= _LEAST_DEPTH else None
        return None


def folder_named(hint: str, files: Iterable[str]) -> str | None:
    """The folder above one of these files that has this slug."""
    above = (each for file in files if paths.is_absolute(file) for each in paths.upwards(file))
    return next((folder for folder in above if slug(folder) == hint), None)


def folder_on_disk(hint: str, folder: str = "/") -> str | None:
    """A slug cannot be reversed, but the folders that exist can be tried against it."""
    try:
        names = sorted(os.listdir(folder), key=lambda name: (name.startswith("."), name))
    except OSError:
        return None
    for path in (posixpath.join(folder, name) for name in names):
        its = slug(path)
        if its == hint and os.path.isdir(path):
            return path
        leads_there = its != slug(folder) and hint.startswith(f"{its}-")
        if leads_there and (found := folder_on_disk(hint, path)):
            return found
    return None
