"""Bringing the store up to date with the logs."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import apsw
from msgspec import Struct

from onward.agents.contract import walk
from onward.agents.registry import agent_named, agents, recognise
from onward.base.errors import OnwardError
from onward.history import gone_folders, index, sources
from onward.history.changes import Changes, Finder, Log, find_changes, has_outdated
from onward.history.stats import ReadStats
from onward.home.database import Database
from onward.home.locks import locked
from onward.home.projects import Projects

Progress = Callable[[int, int], None]
"""Called with the bytes done and the bytes in all."""

# Starting a worker costs about as much as reading this much.
_BYTES_PER_WORKER = 16 * 1024 * 1024
# One process writes at a time, and about a third of the work is writing.
_MAX_WORKERS = 8
_LOG_ENDINGS = (".jsonl", ".zst", ".json", ".db", ".sqlite", ".vscdb", ".md", ".txt")


class IngestReport(Struct):
    logs: int
    sessions: int
    messages: int
    skipped: int
    warnings: list[str]


def ingest(
    db: Database,
    projects: Projects,
    find_logs: Finder,
    *,
    path: str | None = None,
    agent: str | None = None,
    rebuild: bool = False,
    progress: Progress | None = None,
) -> IngestReport:
    if not db.writable:
        raise apsw.ReadOnlyError
    chosen = [agent_named(agent)] if agent else list(agents().values())
    named = _logs_at(path, chosen[0].name if agent else None) if path else None
    if rebuild:
        index.discard(db)
        for each in chosen if named is None else ():
            sources.reread(db, "agent = ?", each.name)
        for log in named or ():
            sources.reread(db, "name = ?", log.name)
    changes = Changes(named or [], [])
    if named is None:
        changes = find_changes(db, chosen, find_logs, outdated_too=True)
    stats = _read_all(db, projects, changes.changed, progress)
    gone_folders.follow_remotes(db, projects)
    sources.mark_gone(db, changes.gone)
    index.fill(db)
    warnings = stats.warnings + sources.warnings_about(db, {log.name for log in changes.changed})
    return IngestReport(
        stats.logs, len(stats.refs), stats.messages, stats.skipped, list(dict.fromkeys(warnings))
    )


def catch_up(db: Database, projects: Projects, changes: Changes, seconds: float) -> ReadStats:
    """Read what has changed for at most about this long. A busy or read-only store is no error."""
    deadline = time.monotonic() + seconds
    changed, gone = changes
    if not (changed or gone or index.waiting(db)) or not db.writable:
        return ReadStats(behind=len(changed))
    from onward.history.log_reader import Reader

    timeout, db.timeout = db.timeout, min(db.timeout, seconds)
    try:
        stats = Reader(db, projects).read(changed, deadline)
        gone_folders.follow_remotes(db, projects, stats.refs)
        sources.mark_gone(db, gone)
        index.fill(db, deadline)
    except (apsw.BusyError, apsw.ReadOnlyError, apsw.FullError, apsw.IOError, apsw.CantOpenError):
        return ReadStats(behind=len(changed))
    finally:
        db.timeout = timeout
    stats.warnings += sources.warnings_about(db, {log.name for log in changed})
    return stats


def read_backlog(
    db: Database, projects: Projects, find_logs: Finder, wait: Callable[[float], bool], behind: int
) -> None:
    """Read the outdated logs, and those too long for a deadline, one at a time from the newest.

    `wait` sleeps for some seconds, and returns whether to stop.
    """
    if not db.writable or not (behind or has_outdated(db)):
        return
    from onward.history.log_reader import Reader

    home = os.path.dirname(db.path)
    with suppress(apsw.BusyError), locked(home, "backlog", timeout=0):
        for log in find_changes(db, agents().values(), find_logs, outdated_too=True).changed:
            began = time.monotonic()
            with suppress(OSError):
                stats = Reader(db, projects).read([Log.at(log.agent, log.path)])
                gone_folders.follow_remotes(db, projects, stats.refs)
            # It rests half of the time, so that a hook finds the store free.
            if wait(min(time.monotonic() - began, 1)):
                return


def _logs_at(path: str, agent: str | None) -> list[Log]:
    if not os.path.isdir(path):
        if not os.path.isfile(path):
            raise OnwardError("not_found", f"There is no file at {path}.")
        return [Log.at(agent or recognise(path).name, path)]
    if logs := [log for log in logs_below(path) if agent in (None, log.agent)]:
        return logs
    raise OnwardError("unknown_format", f"{path} holds no log that Onward reads.")


def logs_below(folder: str) -> list[Log]:
    logs = []
    for file in walk(folder, lambda name: name.lower().endswith(_LOG_ENDINGS), depth=12):
        with suppress(OnwardError, OSError):
            if os.path.isfile(file):
                logs.append(Log.at(recognise(file).name, file))
    return sorted(logs)


def _read_all(
    db: Database, projects: Projects, logs: list[Log], progress: Progress | None
) -> ReadStats:
    total = sum(log.size for log in logs)
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, _MAX_WORKERS, len(logs), total // _BYTES_PER_WORKER)
    if workers > 1:
        from onward.history.workers import read_in_parallel

        return read_in_parallel(os.path.dirname(db.path), logs, workers, advance)
    from onward.history.log_reader import Reader

    return Reader(db, projects).read(logs, advance=advance)
