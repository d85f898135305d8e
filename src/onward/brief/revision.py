"""A cheap sign of whether what Onward knows of a project has changed."""

import os
from contextlib import suppress
from glob import escape, glob

from onward.base.hashes import stable_id
from onward.history.extent import extent
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.config import FILE_NAME
from onward.memory.shared_files import FOLDERS


def _stamps(paths: list[str]) -> list[tuple[str, int, int]]:
    stamps = []
    for path in sorted(paths):
        with suppress(OSError):
            # A reader may leave an empty write-ahead log, which is no change.
            if (status := os.stat(path)).st_size:
                stamps.append((path, status.st_size, status.st_mtime_ns))
    return stamps


def revision(caller: Caller, sessions: Sessions, all_projects: bool) -> str:
    home, worktree = caller.home, caller.place.worktree
    files = [f"{home.path}/{FILE_NAME}"]
    files += [db.path + ending for db in home.memory for ending in ("", "-wal")]
    if worktree:
        files += [it for each in FOLDERS for it in glob(f"{escape(worktree)}/{each}/*.md")]
    scope = Filter(caller.projects_in_scope(all_projects))
    return stable_id(ascii((extent(sessions, scope), _stamps(files))))
