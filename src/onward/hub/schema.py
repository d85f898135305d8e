"""Which version a hub's schema has, and bringing it up to this one."""

from typing import Any

from psycopg import Connection, sql

from onward.base.errors import OnwardError
from onward.hub.migrations import MIGRATIONS

_LOCK = 0x4F4E5748


def version(db: Connection[Any]) -> int:
    """0 for a database that is no hub."""
    [(is_hub,)] = db.execute("SELECT to_regclass('onward.migrations') IS NOT NULL")
    if not is_hub:
        return 0
    [(found,)] = db.execute("SELECT coalesce(max(version), 0) FROM onward.migrations")
    return int(found)


def check(found: int, url: str) -> None:
    known = len(MIGRATIONS)
    if not found:
        message = f"The database at {url} is not a hub yet. Its owner runs `onward hub init URL`."
        raise OnwardError("hub_not_initialised", message)
    versions = f"The hub's schema is version {found}, and this Onward uses version {known}."
    if found > known:
        raise OnwardError("hub_newer_schema", f"{versions} The hub is newer, so upgrade Onward.")
    if found < known:
        advice = "The hub's owner migrates it with `onward hub init URL`."
        raise OnwardError("hub_older_schema", f"{versions} {advice}")


def migrate(db: Connection[Any], url: str) -> None:
    """All or nothing."""
    with db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        if (found := version(db)) > len(MIGRATIONS):
            check(found, url)
        for number, statements in enumerate(MIGRATIONS[found:], found + 1):
            db.execute(statements)
            db.execute("INSERT INTO onward.migrations (version) VALUES (%s)", [number])
        _drop_default_privileges(db)


def _drop_default_privileges(db: Connection[Any]) -> None:
    """A database may be set to give roles everything on what is new, more than policies bind."""
    holders = db.execute(
        """SELECT DISTINCT rolname FROM pg_namespace
        JOIN pg_class ON relnamespace = pg_namespace.oid, aclexplode(relacl || nspacl)
        JOIN pg_roles ON pg_roles.oid = grantee
        WHERE nspname = 'onward' AND grantee != nspowner"""
    )
    roles = [sql.SQL("PUBLIC"), *(sql.Identifier(name) for (name,) in holders)]
    revoke = """REVOKE TRUNCATE, TRIGGER, REFERENCES ON ALL TABLES IN SCHEMA onward FROM {0};
        REVOKE CREATE ON SCHEMA onward FROM {0}"""
    db.execute(sql.SQL(revoke).format(sql.SQL(", ").join(roles)))
