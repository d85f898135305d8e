"""This project's latest logs, read into memory where the store is busy or far behind."""

import time
from contextlib import suppress

from onward.agents.registry import agents
from onward.base import deadline
from onward.history import records
from onward.history.changes import Log
from onward.history.log_reader import Reader
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.database import IN_MEMORY, Database
from onward.home.folder import Home
from onward.home.migrations import history

_HEAD_BYTES = 32 * 1024
_MOST_BYTES = 8 * 1024 * 1024


def empty_history(home: Home) -> Database:
    db = Database(IN_MEMORY, history.SCHEMA)

    def shows(project: str | None, ref: str | None) -> bool:
        return home.reach.shows(project, ref)  # Confining replaces the reach.

    db.show_only(shows)
    return db


def preview(caller: Caller, changed: list[Log]) -> Database | None:
    """None if a log may hold copies of what is hidden or forgotten. Only the store can tell."""
    home = caller.home
    if any(":" in ref for ref in home.hidden_refs()):
        return None
    db = empty_history(home)
    records.block(db, forgotten := records.tombstones(home.history))
    end, size = time.monotonic() + deadline.share(), 0
    for log in _own_first(caller, changed):
        if size > _MOST_BYTES or (size and time.monotonic() > end):
            break
        Reader(db, home.projects).read([log], max(end, time.monotonic() + deadline.share() / 2))
        size += log.size
    stored = (Sessions.of(home).get(each.ref) for each in records.summaries(db) if forgotten)
    return None if any(each and each.session.forked_from in forgotten for each in stored) else db


def _own_first(caller: Caller, logs: list[Log]) -> list[Log]:
    """Those whose path or first lines name this worktree, and the ones that a hook named."""
    folder = caller.place.worktree or caller.folder
    names = {folder, caller.folder, folder.replace("/", "\\\\")}
    marks = [f"{name}{end}".encode(errors="replace") for name in names for end in '"/\\<']
    own = [log for log in logs if log.path in caller.mentioned_logs.values()]
    with deadline.optional("logs", []):
        for log in logs:
            deadline.check()
            hint = agents()[log.agent].hint_for(folder)
            with suppress(OSError), open(log.path, "rb") as file:
                head = file.read(_HEAD_BYTES)
                if (hint and hint in log.path) or any(mark in head for mark in marks):
                    own.append(log)
    # A subagent's log is never the latest session, and may be far longer.
    return sorted(dict.fromkeys(own), key=lambda log: "subagents" in log.path) or logs
