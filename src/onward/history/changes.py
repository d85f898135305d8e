"""Which logs have changed, told from their sizes and times alone."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from onward.agents.contract import Agent
from onward.agents.registry import agents
from onward.base.hashes import stable_id
from onward.base.text import valid_unicode
from onward.home.database import Database

Finder = Callable[[Agent], Iterable[str] | None]
"""Gives None for an agent that is turned off."""


class Log(NamedTuple):
    agent: str
    path: str
    size: int
    modified: int
    """Nanoseconds since the epoch."""

    @classmethod
    def at(cls, agent: str, path: str) -> "Log":
        status = os.stat(path)
        size, modified = status.st_size, status.st_mtime_ns
        for other in agents()[agent].files_of(path):
            with suppress(OSError):
                # A reader may leave an empty write-ahead log, which is no change.
                if (status := os.stat(other)).st_size:
                    size, modified = size + status.st_size, max(modified, status.st_mtime_ns)
        return cls(agent, path, size, modified)

    @property
    def name(self) -> str:
        return valid_unicode(self.path)

    @property
    def stamp(self) -> str:
        return f"{self.size}:{self.modified}"


class Changes(NamedTuple):
    changed: list[Log]
    """Newest first, so that a read with a deadline gets the session it most likely wants."""
    gone: list[str]


def find_changes(
    db: Database, chosen: Iterable[Agent], find_logs: Finder, *, outdated_too: bool = False
) -> Changes:
    """A log is outdated if another version of its reader read it last."""
    changed, gone = [], []
    passed_over = set(db.column("SELECT digest FROM passed_over"))
    for agent in chosen:
        if (paths := find_logs(agent)) is None:
            continue
        sql = """SELECT name, iif(? AND reader != ? AND state IN ('ok', 'duplicate'), NULL, stamp)
            FROM sources WHERE agent = ? AND state != 'gone'"""
        stamps = dict(db.rows(sql, outdated_too, agent.version, agent.name))
        is_one_file = type(agent).files_of is Agent.files_of
        for name, path in _followed(paths, stamps):
            if passed_over and stable_id(name) in passed_over:
                continue
            try:
                # Every command does this for every log, so the usual case takes a short cut.
                if is_one_file:
                    status = os.stat(path)
                    if stamps.get(name) == f"{status.st_size}:{status.st_mtime_ns}":
                        continue
                log = Log.at(agent.name, path)
            except (FileNotFoundError, NotADirectoryError):
                if name in stamps:
                    gone.append(name)
            except OSError:
                continue
            else:
                if log.stamp != stamps.get(name) and os.path.isfile(path):
                    changed.append(log)
    return Changes(sorted(changed, key=lambda log: -log.modified), gone)


def has_outdated(db: Database) -> bool:
    sql = "SELECT DISTINCT agent, reader FROM sources WHERE state IN ('ok', 'duplicate')"
    return any(name in agents() and agents()[name].version != its for name, its in db.rows(sql))


def _followed(paths: Iterable[str], known: dict[str, str]) -> Iterable[tuple[str, str]]:
    """Names and paths. Logs once named by path, or found under another environment, count too."""
    new = {valid_unicode(path): path for path in paths if path not in known}
    return (dict(zip(known, known, strict=True)) | new).items()
