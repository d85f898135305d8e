"""What was stored under older rules for credentials, and how far today's have got with it."""

from onward.home.database import Database

WAITING = "waiting"
MASKED = "masked"
"""But the vectors, the remote and the file's free pages may still hold it."""
FOUND = "found"
"""In what a person typed, which stays as it is and is masked where it is shown."""
TOLD = "told"
THE_REST = ""
"""The ref of all that has no row of its own. It is the last to go."""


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
