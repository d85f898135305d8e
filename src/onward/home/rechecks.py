"""What was stored under older rules for credentials, and how far today's have got with it."""

from onward.base.text import counted
from onward.home.database import Database
from onward.home.folder import Home

WAITING = "waiting"
MASKED = "masked"
"""But the vectors, the remote and the file's free pages may still hold it."""
FOUND = "found"
"""In what a person typed, which stays as it is and is masked where it is shown."""
TOLD = "told"
THE_REST = ""
"""The ref of all that has no row of its own. It is the last to go."""
_NAMED = 5


def having(db: Database, *states: str) -> list[str]:
    rows = db.rows("SELECT ref, state FROM rechecks WHERE ref != ?", THE_REST)
    return [ref for ref, state in rows if state in states]


def holds(db: Database, ref: str) -> bool:
    return bool(db.value("SELECT 1 FROM rechecks WHERE ref = ?", ref))


def note(db: Database, ref: str, state: str | None) -> None:
    """None says that nothing is left to do."""
    if state:
        db.put("rechecks", {"ref": ref, "state": state}, on_conflict="REPLACE")
    else:
        db.run("DELETE FROM rechecks WHERE ref = ?", ref)


def is_due(home: Home) -> bool:
    return any(db.writable and holds(db, THE_REST) for db in (home.history, home.memory[0]))


def notice(home: Home) -> str | None:
    """For the person, once: which of the things that they typed hold a credential."""
    db = home.memory[0]
    if not (db.writable and (refs := having(db, FOUND))):
        return None
    with db.writing():
        for ref in refs:
            note(db, ref, TOLD)
    more = f" and {counted(len(refs) - _NAMED, 'other')}" if len(refs) > _NAMED else ""
    return (
        f"There seems to be a credential in {', '.join(refs[:_NAMED])}{more}. It is masked when"
        " shown, but still stored. `onward doctor --secrets --fix` removes it."
    )
