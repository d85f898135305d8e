"""The refs of memories and sessions that are hidden. They outlast any reading of the logs."""

import re

import msgspec

from onward.base import times
from onward.home import guards
from onward.home.database import Database


def key(ref: str, project: str | None) -> str:
    """A shared file is hidden in one project, since clones of a template hold the same ones."""
    return f"{ref} {project}" if project else ref


def parts(its_key: str) -> tuple[str, str | None]:
    found = re.fullmatch(r"(m-\w+) (.+)", its_key, re.DOTALL)
    return (found[1], found[2]) if found else (its_key, None)


def read(db: Database) -> dict[str, int]:
    """By key, when each was hidden."""
    return dict(db.rows("SELECT ref, at FROM hidden"))


def add(db: Database, ref: str, at: int | None = None) -> None:
    db.run("INSERT OR IGNORE INTO hidden (ref, at) VALUES (?, ?)", ref, at or times.now())


def remove(db: Database, ref: str) -> bool:
    with db.writing():
        if was_hidden := bool(db.value("DELETE FROM hidden WHERE ref = ? RETURNING 1", ref)):
            guards.save(db)
    return was_hidden


def below(history: Database, parents: list[str]) -> list[str]:
    """The refs of their sides and subagents at any depth, within reach or not."""
    sql = """WITH RECURSIVE family (ref) AS (SELECT value FROM json_each(?)
        UNION SELECT sessions.ref FROM sessions JOIN family ON parent = family.ref
            OR sessions.ref > family.ref || '~' AND sessions.ref < family.ref || '~g')
        SELECT ref FROM family"""
    return history.column(sql, msgspec.json.encode(parents).decode())
