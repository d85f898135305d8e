"""Bringing what older rules let through up to today's, in steps that survive being stopped."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from onward.base.errors import EXPECTED
from onward.base.text import cleaned
from onward.history import index, secrets
from onward.home import rechecks
from onward.home.caller import Caller
from onward.home.database import Database, Schema
from onward.home.migrations import history, memory
from onward.home.rechecks import FOUND, MASKED, THE_REST, TOLD, WAITING
from onward.memory.store import MemoryStore
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.privacy.secrets import in_docs, rules_in
from onward.search.semantic.erasure import erase_vectors
from onward.snapshots.store import SnapshotStore

Resend = Callable[[Caller, set[str]], None]


def recheck(caller: Caller, goes_on: Callable[[], bool], resend: Resend) -> None:
    """`resend` is given the refs of what was masked, before they are struck off."""
    home = caller.home
    history_db, memory_db = home.history, home.memory[0]
    for ref in rechecks.having(history_db, WAITING):
        if not goes_on():
            return
        # Looked through without the lock, which only the rare session with a credential needs.
        has_secret = secrets.holds_one(history_db, ref)
        with history_db.writing():
            if has_secret:
                secrets.mask(history_db, ref)
            rechecks.note(history_db, ref, MASKED if has_secret else None)
    _mask_snapshots(SnapshotStore(memory_db))
    _find_typed(caller)
    in_kept_copies(caller, lambda kept: recheck(kept, goes_on, lambda *_: None))
    _mask_backups(caller, goes_on)
    if not goes_on():
        return
    sessions, snapshots = rechecks.having(history_db, MASKED), rechecks.having(memory_db, MASKED)
    if sessions or snapshots:
        resend(caller, {*sessions, *snapshots})
    # Also when nothing was found: a log that was read again may have left old text in free pages.
    is_clear = [_compact(history_db, True), _compact(memory_db, False)]
    note_erased(caller, erase_vectors(caller, sessions, []))
    for db, refs in ((history_db, sessions), (memory_db, snapshots)):
        with db.writing():
            for ref in refs + [THE_REST] * all(is_clear):
                rechecks.note(db, ref, None)


def _compact(db: Database, has_index: bool) -> bool:
    if has_index:
        db.run("INSERT INTO search (search) VALUES ('optimize')")
    db.run("VACUUM")
    return not db.value("PRAGMA wal_checkpoint(TRUNCATE)")


def _mask_snapshots(store: SnapshotStore) -> None:
    for state in store.newest(None):
        if rules_in(state):
            with store.db.writing():
                store.overwrite(cleaned(state))
                rechecks.note(store.db, state.ref, MASKED)


def _mask_old_snapshots(db: Database) -> None:
    """By their JSON, whose shape depends on the version of the file."""
    for ref, body in db.rows("SELECT ref, body FROM snapshots"):
        if (after := cleaned(before := msgspec.json.decode(body))) != before:
            sql = "UPDATE snapshots SET body = ? WHERE ref = ?"
            db.run(sql, msgspec.json.encode(after).decode(), ref)
    if db.value("SELECT 1 FROM sqlite_schema WHERE name = 'snapshot_files'"):
        for path in db.column("SELECT DISTINCT path FROM snapshot_files"):
            if (masked := cleaned(path)) != path:
                db.run("UPDATE snapshot_files SET path = ? WHERE path = ?", masked, path)


def _find_typed(caller: Caller) -> None:
    store = MemoryStore.of(caller.home)
    found = {each.memory for each in store.every_revision() if rules_in(each)}
    found |= in_docs(caller, fix=False).keys()
    with store.db.writing():
        for ref in {*rechecks.having(store.db, WAITING), *found} - {
            *rechecks.having(store.db, TOLD)
        }:
            rechecks.note(store.db, ref, FOUND if ref in found else None)


def _backups(home: str, schema: Schema) -> Iterator[Schema]:
    """Each as the version that wrote it, so that opening it upgrades nothing."""
    for version in range(1, len(schema.migrations)):
        if Path(home, name := f"{schema.file_name}.v{version}.backup").exists():
            yield schema._replace(file_name=name, migrations=schema.migrations[:version])


def _mask_backups(caller: Caller, goes_on: Callable[[], bool]) -> None:
    """They are the way back from an upgrade, so they are masked and not deleted."""
    for current in (history.SCHEMA, memory.SCHEMA):
        for schema in _backups(caller.home.path, current):
            try:
                with closing(Database(caller.home.path, schema)) as db:
                    if current is history.SCHEMA:
                        _mask_old_history(db, goes_on)
                    else:
                        _mask_old_snapshots(db)
                    if goes_on():
                        db.run("VACUUM")
            except EXPECTED:
                caller.warn(f"{schema.file_name} could not be masked. It can be deleted.")


def _mask_old_history(db: Database, goes_on: Callable[[], bool]) -> None:
    for ref in db.column("SELECT ref FROM sessions"):
        if goes_on() and secrets.holds_one(db, ref):
            with db.writing():
                index.discard(db)
                secrets.mask_text(db, ref)
