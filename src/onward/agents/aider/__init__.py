"""Aider."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from onward.agents.contract import Agent, Batch, walk

if TYPE_CHECKING:
    from onward.agents.sample import Sample

_HISTORY = ".aider.chat.history.md"
_VARIABLE = "AIDER_CHAT_HISTORY_FILE"
_HEADING = b"# aider chat started at "


class Aider(Agent):
    name = "aider"
    version = 3
    label = "Aider"
    variables = (_VARIABLE,)

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, lambda name: name == _HISTORY, depth=2)

    def logs_in_projects(self, roots: list[str]) -> Iterator[str]:
        names = _history_names()
        paths = (os.path.normpath(os.path.join(root, name)) for root in roots for name in names)
        return filter(os.path.isfile, paths)

    def holds_many(self, path: str) -> bool:
        return True

    def recognises(self, sample: "Sample") -> bool:
        start = sample.head.lstrip()
        has_lost_its_top = start.startswith((b"#### ", b"> ")) and b"\n" + _HEADING in start
        return start.startswith(_HEADING) or has_lost_its_top

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.aider import authorship, reader

        return reader.read(path, bookmark, _project_of(path), authorship.brought_with(path))

    def read_chosen(self, path: str) -> Iterator[Batch]:
        from onward.agents.aider import authorship, reader

        return reader.read(path, None, _project_of(path), authorship.Brought(set(), []))


def _history_names() -> list[str]:
    """Relative to a project's top folder, unless one file is set for all projects."""
    configured = os.environ.get(_VARIABLE)
    return [_HISTORY, os.path.normpath(configured)] if configured else [_HISTORY]


def _project_of(path: str) -> str | None:
    """The history names no folder, so only where it lies can tell."""
    endings = (os.sep + name for name in _history_names())
    return next((path.removesuffix(each) for each in endings if path.endswith(each)), None)
