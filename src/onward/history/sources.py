"""What was read from where, and what was skipped."""

import os
from typing import Any

import msgspec
from msgspec import Struct

from onward.base import times
from onward.home.database import Database, record

# A session that was opened and closed leaves this much bookkeeping at most, in known records.
_SIZEABLE_BYTES = 2_000
_ALWAYS_SUSPECT_BYTES = 1_000_000
IMPORTED = "import"
"""Stands as the agent of a source that is no log, so that it is never looked for on disk."""


class Source(Struct):
    source: str
    """What `--source` takes: a log's path, or an import's id."""
    agent: str
    state: str
    """`ok`, `gone`, `error`, `duplicate`, `excluded` or `forgotten`."""
    sessions: int
    messages: int
    size: int
    last_read_at: str
    skipped: dict[str, int]
    unknown_types: dict[str, int]
    warning: str | None


def listing(db: Database, where: str = "1", *values: Any) -> list[Source]:
    rows = db.named(
        f"""SELECT sources.*, count(sessions.id) AS sessions, ifnull(sum(messages), 0) AS messages
        FROM sources LEFT JOIN sessions ON source = sources.id AND spoken
            AND in_reach(project, ref)
        WHERE {where} GROUP BY sources.id ORDER BY sources.agent, name""",
        *values,
    )
    found = []
    for row in rows:
        row["skipped"], row["unknown_types"] = (
            msgspec.json.decode(row[name]) for name in ("skipped", "unknown")
        )
        source = record(
            Source, row, source=row["name"], last_read_at=times.iso(row["read_at"]), warning=None
        )
        source.warning = row["error"] or _silent_zero(source)
        found.append(source)
    return found


def _silent_zero(source: Source) -> str | None:
    unread = source.unknown_types | source.skipped
    least = _SIZEABLE_BYTES if unread else _ALWAYS_SUSPECT_BYTES
    if source.sessions or source.state != "ok" or source.size < least:
        return None
    kinds = ", ".join(f"{kind} ({count})" for kind, count in unread.items()) or "none"
    return (
        f"{source.source} ({source.size / 1000:,.0f} KB) gave no messages, so its format may have"
        f" changed. Unknown record types: {kinds}."
    )


def warnings_about(db: Database, names: set[str]) -> list[str]:
    wanted = msgspec.json.encode(names).decode()
    found = listing(db, "name IN (SELECT value FROM json_each(?))", wanted) if names else []
    return [source.warning for source in found if source.warning]


def reread(db: Database, where: str, *values: Any) -> None:
    """Have the next pass read these logs from their start."""
    with db.writing():
        db.run(
            f"DELETE FROM bookmarks WHERE source IN (SELECT id FROM sources WHERE {where})", *values
        )
        db.run(f"UPDATE sources SET stamp = NULL, version = version + 1 WHERE {where}", *values)


def drop_bookmark(db: Database, session: int) -> None:
    """It holds the session's title and plan."""
    reread(db, "id = (SELECT source FROM sessions WHERE id = ?)", session)


def hand_over(db: Database, source: int, session: int) -> None:
    """Another source has more of this session, so its log cannot carry on from where it was."""
    db.run("DELETE FROM bookmarks WHERE source = ?", source)
    db.run("UPDATE sources SET version = version + 1 WHERE id = ?", source)
    if not db.value("SELECT 1 FROM sessions WHERE source = ? AND id != ?", source, session):
        for name, agent in db.rows("SELECT name, agent FROM sources WHERE id = ?", source):
            if agent != IMPORTED and os.path.exists(name):
                db.run("UPDATE sources SET state = 'duplicate' WHERE id = ?", source)
            else:
                db.run("DELETE FROM sources WHERE id = ?", source)


def reread_excluded(db: Database) -> None:
    reread(db, "state = 'excluded' OR skipped LIKE '%excluded session%'")


def mark_gone(db: Database, names: list[str]) -> None:
    if not names:
        return
    with db.writing():
        for name in names:
            reread(db, "name = ?", name)
            db.run("UPDATE sources SET state = 'gone', error = NULL WHERE name = ?", name)
        db.run(
            "DELETE FROM sources WHERE state = 'gone' AND id NOT IN (SELECT source FROM sessions)"
        )
        # One of these may be where a log that is gone was moved to.
        reread(db, "state = 'duplicate'")
