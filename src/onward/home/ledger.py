"""What a database has taken from the sync remote. It is kept inside that database, so one that is
restored or replaced takes everything again.
"""

import hashlib

from onward.home.database import Database

UNMASKED = "unmasked"
"""Marks what is on the remote with a secret that this home has since masked."""


def read(db: Database) -> dict[str, str]:
    return dict(db.rows("SELECT name, version FROM synced"))


def note(db: Database, versions: dict[str, str]) -> None:
    if versions:
        with db.writing():
            sql = "INSERT OR REPLACE INTO synced (name, version) VALUES (?, ?)"
            db.run_many(sql, versions.items())


def key_of(name: str) -> str:
    """Safe in a path, and silent about what was forgotten."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]
