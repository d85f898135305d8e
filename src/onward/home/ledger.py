"""What a database has taken from the sync remote. It is kept inside that database, so one that is
restored or replaced takes everything again.
"""

from onward.home.database import Database


def read(db: Database) -> dict[str, str]:
    return dict(db.rows("SELECT name, version FROM synced"))


def note(db: Database, versions: dict[str, str]) -> None:
    if versions:
        with db.writing():
            sql = "INSERT OR REPLACE INTO synced (name, version) VALUES (?, ?)"
            db.run_many(sql, versions.items())
