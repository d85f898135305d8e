"""What became of the files that a session changed, once its later steps are counted."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from onward.base import paths
from onward.history import runs
from onward.history.model import Stored
from onward.history.runs import Run
from onward.history.sessions import Sessions
from onward.shell.folders import is_within
from onward.shell.parser import commands_in
from onward.shell.removals import Removal, may_remove, removals_in

_SCRATCH = (
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders|dev)/|/AppData/Local/Temp/"
    r"|/\.\w+/(?:plans|projects|tmp|session-state)/"
)
_PATCH_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: *(.*\S)(?:\s*\n\*\*\* Move to: *(.*\S))?"
_MAY_BRING_BACK = r"\b(?:cp|mv|ln|touch|tee|checkout|restore|submodule) |[^2&]> ?[^&\s]"
_MADE = r"(?i)(?:file created|created (?:new )?file|successfully created)"


class FileChanges:
    def __init__(
        self, sessions: Sessions, stored: Stored, commands: list[Run], short: Callable[[str], str]
    ) -> None:
        """`short` makes the paths in the project relative."""
        self._sessions, self._stored, self._short = sessions, stored, short
        self._edits: dict[str, list[int]] = {}
        self._deleted: dict[str, int] = {}
        self._made: set[str] = set()
        self._read = {path for _, path in sessions.files(stored, "read")}
        self._runs = {run.number: run for run in commands}
        touched: dict[int, list[str]] = {}
        for number, path in sessions.files(stored, "edit"):
            touched.setdefault(number, []).append(path)
        removing = sessions.removing_edits(stored)
        for number in sorted({*touched, *self._runs}):
            its_paths = touched.get(number, [])
            if run := self._runs.get(number):
                self._ran(run, its_paths)
            elif number in removing:
                self._patched(number, removing[number], its_paths)
            else:
                self._edited(number, its_paths)
        edits = ((number, path) for path, its in self._edits.items() for number in its)
        self.edits = self._shown(edits)
        """Each edit of a file that is still there, as a message number and a path."""
        self.deletions = self._shown((number, path) for path, number in self._deleted.items())

    def _shown(self, changes: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
        named = ((number, self._short(path)) for number, path in changes)
        kept = [it for it in named if not (paths.is_absolute(it[1]) and re.search(_SCRATCH, it[1]))]
        return sorted(kept, key=lambda change: change[0])

    def _edited(self, number: int, its_paths: list[str]) -> None:
        for path in its_paths:
            self._edits.setdefault(path, []).append(number)
            self._deleted.pop(path, None)

    def _ran(self, run: Run, written: list[str]) -> None:
        if run.state in ("refused", "denied"):
            return
        if self._deleted and not run.exit and re.search(_MAY_BRING_BACK, run.command):
            for path in [it for it in self._deleted if self._short(it) in run.command]:
                del self._deleted[path]
        if written and not (run.exit and len(commands_in(run.command)) == 1):
            self._edited(run.number, written)
        if run.state in ("exited", "not_logged") and may_remove(run.command):
            output = runs.output_of(self._sessions, self._stored, run)
            for removal in removals_in(run.command, run.folder, run.exit, output):
                self._removed(run.number, removal)

    def _patched(self, number: int, text: str, its_paths: list[str]) -> None:
        def full(name: str) -> str:
            ending = "/" + paths.normal(name).replace("../", "").lstrip("/")
            return min((it for it in its_paths if f"/{it}".endswith(ending)), key=len, default="")

        headers = re.findall(_PATCH_HEADER, text) or [("Delete", it, "") for it in its_paths]
        for action, name, new_name in headers:
            if not (path := full(name)):
                continue
            if action == "Delete":
                self._removed(number, Removal("delete", path, is_tracked=True))
            elif new_name:
                self._removed(number, Removal("move", path, full(new_name), is_tracked=True))
            else:
                self._edited(number, [path])

    def _removed(self, number: int, removal: Removal) -> None:
        """A file that the session never looked at, and git may not know, is no part of its work."""
        named = removal.path
        is_glob = "*" in named or "?" in named
        found = [
            path
            for path in dict.fromkeys([*self._edits, *self._deleted, *sorted(self._read)])
            if is_within(path, named) or (is_glob and _matches(path, named))
        ]
        for path in found or [named] * (removal.is_tracked and not is_glob):
            edits = self._edits.pop(path, [])
            is_new = path in self._made or (edits and self._makes(edits[0], path))
            if removal.action == "restore":
                self._edits |= {path: edits} if is_new and edits else {}
                self._deleted.pop(path, None)
                continue
            if path in self._deleted:
                continue
            if is_new:
                self._made.add(path)
            elif edits or removal.is_tracked or path == named:
                self._deleted[path] = number
            self._read.discard(path)
            if removal.target and not is_glob and (edits or path == named):
                self._edited(number, [target := removal.target + path.removeprefix(named)])
                self._made |= {target} if is_new else set()

    def _makes(self, number: int, path: str) -> bool:
        """Whether this edit brought the file into being."""
        name = path.rpartition("/")[2]
        if run := self._runs.get(number):
            return "sed -i" not in run.command and path not in self._read
        return any(
            re.search(rf"(?m)^\*\*\* Add File: (?:.*[/\\])?{re.escape(name)}\s*$", call.text)
            or any(re.match(_MADE, it.text) for it in self._sessions.results(self._stored, call))
            for call in self._sessions.messages(self._stored, [number])
        )


def _matches(path: str, glob: str) -> bool:
    """A star does not cross a slash, but a folder that it matches takes its files along."""
    names, patterns = path.split("/"), glob.split("/")
    return len(names) >= len(patterns) and all(map(fnmatchcase, names, patterns))
