"""Erasing sessions for good."""

from onward.base import times
from onward.base.refs import trunk
from onward.history import index, sources, usage
from onward.history.schema import NUMBER_BITS
from onward.history.writer import erase_messages
from onward.home.database import Database


def forget(db: Database, refs: list[str], *, block: bool = True) -> list[str]:
    """Erase sessions, their sides and subagents, and their copies in forks. Returns the refs.

    With `block`, a tombstone keeps each from being read again. Follow with `scrub`.
    """
    erased = []
    with db.writing():
        waiting = list(refs)
        while waiting:
            ref = waiting.pop(0)
            if block:
                db.run("INSERT OR IGNORE INTO forgotten (ref, at) VALUES (?, ?)", ref, times.now())
            for (session,) in db.rows("SELECT id FROM sessions WHERE ref = ?", ref):
                _erase(db, session)
                erased.append(ref)
                waiting += db.column("SELECT ref FROM sessions WHERE parent = ?", ref)
                _erase_copies(db, ref)
            sql = "SELECT ref FROM sessions WHERE ref > ?1 || '~' AND ref < ?1 || '~g'"
            waiting += [side for side in db.column(sql, ref) if trunk(side) == ref]
    return erased


def drop(db: Database, refs: list[str]) -> None:
    """Remove just these sessions, and leave no tombstone."""
    for ref in refs:
        for session in db.column("SELECT id FROM sessions WHERE ref = ?", ref):
            _erase(db, session)


def _erase(db: Database, session: int) -> None:
    sources.drop_bookmark(db, session)
    erase_messages(db, session)
    index.remove(db, session)
    db.run("DELETE FROM sessions WHERE id = ?", session)


def _erase_copies(db: Database, original: str) -> None:
    sql = "SELECT id, inherited FROM sessions WHERE forked_from = ? AND inherited"
    for session, inherited in db.rows(sql, original):
        sources.drop_bookmark(db, session)
        usage.erase_copied(db, session, inherited)
        erase_messages(db, session, inherited)
        index.refill(db, session)
        sql = "UPDATE sessions SET plan = '[]' WHERE id = ? AND plan_number <= inherited"
        db.run(sql, session)


def scrub(db: Database) -> bool:
    """Leave nothing of what was erased in the files. False if a reader put part of that off."""
    db.run("INSERT INTO search (search) VALUES ('optimize')")
    return db.scrub()


def sessions_holding(db: Database, text: str) -> list[str]:
    sql = f"""SELECT ref FROM sessions WHERE id IN
        (SELECT id >> {NUMBER_BITS} FROM messages WHERE instr(text, ?))"""
    return db.column(sql, text)
