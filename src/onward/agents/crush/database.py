"""Crush's SQLite file. Its times are in seconds, whatever its schema's comments say."""

import errno
import os
import time
from collections.abc import Iterator
from typing import Any

import msgspec

from onward.agents import databases
from onward.agents.contract import Batch, Update
from onward.agents.crush.conversation import Conversation
from onward.agents.jsonl import BATCH_BYTES, Faults
from onward.agents.transcript import digest
from onward.base.births import born_at
from onward.git import commands as git
from onward.git.checkout import find_checkout, real

_CLOCK_SLACK_SECONDS = 5
# A subagent's cost is added to its parent's.
_SESSIONS = """SELECT CAST(s.id AS TEXT), parent_session_id, title, CAST(s.created_at AS INTEGER),
    cost - (SELECT total(cost) FROM sessions WHERE parent_session_id = s.id),
    total(octet_length(parts)), count(*), total(m.updated_at)
    FROM sessions s JOIN messages m ON m.session_id = s.id
    GROUP BY s.id ORDER BY max(m.updated_at) DESC"""
_MESSAGES = """SELECT role, coalesce(CAST(parts AS BLOB), x''), model, created_at, {}
    FROM messages WHERE session_id = ? ORDER BY created_at, rowid"""


def own_since(path: str) -> float:
    """Sessions that began before this, in seconds, came with a clone, an archive or a copy."""
    folder, name = os.path.split(real(path))
    if find_checkout(folder):
        tracked = git.ask(folder, "ls-files", "--", name, f"{name}-wal")
        if tracked is None:
            raise OSError(errno.EAGAIN, "Git could not tell whether it tracks this file", path)
        if tracked:
            return float("inf")
    return (born_at(real(path)) or 0) / 1000 - _CLOCK_SLACK_SECONDS


def read(path: str, bookmark: bytes | None, project: str | None, since: float) -> Iterator[Batch]:
    known = msgspec.json.decode(bookmark, type=dict[int, int]) if bookmark else {}
    updates: list[Update] = []
    size, faults, restarted = 0, Faults(), not bookmark
    with databases.reading(path) as connection:
        columns = connection.execute("SELECT name FROM pragma_table_info('messages')").fetchall()
        is_summary = "is_summary_message" if ("is_summary_message",) in columns else "0"
        rows: list[Any] = connection.execute(_SESSIONS).fetchall()
        for row in rows:
            session, parent, title, began, cost, length, *_ = row
            key, fingerprint = digest(repr(session)), digest(repr(row))
            if known.get(key) == fingerprint:
                continue
            if size >= BATCH_BYTES:
                # A statement fails if a write has overtaken the rows that were read so far.
                connection.execute("SELECT 1")
                yield faults.batch(updates, msgspec.json.encode(known), size, restarted, more=True)
                updates, size, faults, restarted = [], 0, Faults(), False
            known[key] = fingerprint
            if since and not since <= (began or 0) <= time.time() + _CLOCK_SLACK_SECONDS:
                faults.skipped["came with the folder"] += 1
                continue
            conversation = Conversation(session, parent, title, project, faults)
            for message in connection.execute(_MESSAGES.format(is_summary), (session,)):
                faults.attempt(conversation.add, message)
            updates.append(conversation.finish(cost))
            size += int(length)
    yield faults.batch(updates, msgspec.json.encode(known), size, restarted)
