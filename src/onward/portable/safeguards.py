"""What a restore must not undo: erasures, exclusions and narrower settings.

They are applied to the unpacked backup, before it takes the home's place.
"""

import os
from collections.abc import Callable
from contextlib import closing

import msgspec
from msgspec import Struct, structs

from onward.base.errors import EXPECTED, UNREADABLE, explained
from onward.history import records
from onward.history.discovery import checked_config
from onward.history.sessions import Sessions
from onward.home import config, erasures, guards, hidden, ledger
from onward.home.caller import Caller
from onward.home.config import Config, SyncSettings
from onward.home.config_edits import change
from onward.home.database import files_of
from onward.home.folder import Home
from onward.home.ledger import UNMASKED, key_of
from onward.home.migrations import history as history_db
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.privacy import erasure, secrets
from onward.privacy.erasure import sessions_of
from onward.snapshots.store import SnapshotStore


class Kept(Struct):
    """How the restored home differs from the backup."""

    forgotten: int = 0
    """Items in the backup that were erased since, and stay erased."""
    hidden: int = 0
    """Those that were hidden since."""
    excluded: list[str] = []
    """Projects that were excluded since."""
    settings: list[str] = []
    """Those that keep the home's value, by their names in `config.toml`."""
    sync_stopped: bool = False


def carry_over(current: Caller, folder: str, taken_at: int, revive: bool) -> Kept:
    with closing(current.at(folder, folder)) as staged:
        carrier = _Carrier(current, staged, taken_at)
        steps: dict[str, Callable[[], None]] = {
            "exclusions": carrier.exclusions,
            "settings": carrier.settings,
            "masked secrets": carrier.masks,
        }
        if not revive:
            steps["forgotten memories"] = carrier.forgotten_memories
            steps["forgotten sessions"] = carrier.forgotten_sessions
            steps["hidden items"] = carrier.hidden_items
            steps["erased projects"] = carrier.erased_projects
        before = _every_item(staged.home)
        for name, step in steps.items():
            try:
                step()
            except EXPECTED as error:
                # A restore is the cure for a damaged home, so only that may be passed over.
                if explained(error).code not in UNREADABLE:
                    raise
                current.warn(
                    f"The home's {name} could not be read, and are as the backup has them."
                )
        carrier.kept.forgotten = len(before - _every_item(staged.home))
    return carrier.kept


def keys_in(folder: str) -> set[str]:
    """Sync's keys of all that an unpacked backup holds."""
    with closing(Home(folder)) as opened:
        keys = {each.memory for each in MemoryStore.of(opened).current(None, STATUSES)}
        return keys | set(map(key_of, Sessions.of(opened).distinct("ref")))


def revive(home: str, keys: set[str]) -> None:
    """The guards and the remote's tombstones would erase what was brought back."""
    for name in ("history.db", "memory.db"):
        guards.discard(os.path.join(home, name))
    with erasures.changing(home) as record:
        record.revived, record.unsent = keys, set()


def _every_item(home: Home) -> set[str]:
    return {
        *Sessions.of(home).distinct("ref"),
        *(each.memory for each in MemoryStore.of(home).current(None, STATUSES)),
    }


class _Carrier:
    def __init__(self, current: Caller, staged: Caller, taken_at: int) -> None:
        self._current, self._staged, self._taken_at = current, staged, taken_at
        self._had_history = bool(files_of(current.home.path, history_db.SCHEMA))
        self.kept = Kept()

    def exclusions(self) -> None:
        now, then = self._current.home.projects, self._staged.home.projects
        for project in sorted(now.excluded()):
            if then.canonical(project) not in then.excluded():
                self.kept.excluded.append(project)
            for name in now.names(project):
                # The backup may be older than a merge, and know it by another name.
                if (
                    name == project
                    or then.places(name)
                    or name in self._staged.home.project_names()
                ):
                    then.set_excluded(name, True)

    def _tombstones(self, database: str, table: str, read: Callable[[Home], list[str]]) -> set[str]:
        """Those of a damaged database are in its guard."""
        try:
            return set(read(self._current.home))
        except EXPECTED as error:
            rows = guards.copied(os.path.join(self._current.home.path, database)).get(table)
            if not rows or explained(error).code not in UNREADABLE:
                raise
            return {row["ref"] for row in rows}

    def forgotten_memories(self) -> None:
        store = MemoryStore.of(self._staged.home)
        gone = self._tombstones(
            "memory.db", "forgotten_memories", lambda home: MemoryStore.of(home).tombstones()
        )
        if new := sorted(gone - set(store.tombstones())):
            erasure.forget_memories(self._staged, new)
            with store.db.writing():
                for ref in new:
                    store.forget(ref)

    def forgotten_sessions(self) -> None:
        gone = self._tombstones(
            "history.db", "forgotten", lambda home: records.tombstones(home.history)
        )
        if new := sorted(gone - set(records.tombstones(self._staged.home.history))):
            erasure.forget_sessions(self._staged, new)

    def hidden_items(self) -> None:
        db = MemoryStore.of(self._staged.home).db
        known = hidden.read(db)
        for ref, at in hidden.read(MemoryStore.of(self._current.home).db).items():
            hidden.add(db, ref, at)
        self.kept.hidden = len((hidden.read(db).keys() - known) & _every_item(self._staged.home))

    def erased_projects(self) -> None:
        current, staged = self._current, self._staged
        erased = erasures.load(current.home.path).projects
        for project in (name for name, at in erased.items() if at >= self._taken_at):
            names = current.home.projects.names(project)
            if gone := set(sessions_of(staged.home, names)) - set(sessions_of(current.home, names)):
                erasure.forget_sessions(staged, sorted(gone), block=False)
        # Homes from before `erasures.json` show an erased project only by its missing sessions.
        for project in current.home.projects.excluded() - erased.keys():
            names = current.home.projects.names(project)
            is_emptied = Sessions.of(current.home).distinct("project").isdisjoint(names)
            if is_emptied and self._had_history and (refs := sessions_of(staged.home, names)):
                erasure.forget_sessions(staged, refs, block=False)

    def masks(self) -> None:
        if erasures.load(self._current.home.path).masked_at >= self._taken_at:
            secrets.audit(self._staged, fix=True)
            for now, then in (
                (self._current.home.history, self._staged.home.history),
                (SnapshotStore.of(self._current.home).db, SnapshotStore.of(self._staged.home).db),
            ):
                marks = ledger.read(now).items()
                ledger.note(then, {name: mark for name, mark in marks if mark.endswith(UNMASKED)})

    def settings(self) -> None:
        if not os.path.exists(os.path.join(self._current.home.path, config.FILE_NAME)):
            return
        now, then = checked_config(self._current.home), checked_config(self._staged.home)
        changes = _narrower(now, then) | _differences("hub", now.hub, then.hub)
        if now.sync.remote or now.sync.machine or os.path.isdir(f"{self._current.home.path}/sync"):
            changes |= _differences("sync", _narrower_sync(now.sync, then.sync), then.sync)
            self.kept.sync_stopped = bool(then.sync.remote and not now.sync.remote)
        if changes:
            change(self._staged.home.path, changes)
        self.kept.settings = sorted(changes)


def _differences(table: str, now: Struct, then: Struct) -> dict[str, object]:
    earlier = msgspec.to_builtins(then)
    later = msgspec.to_builtins(now).items()
    return {f"{table}.{name}": value for name, value in later if value != earlier[name]}


def _narrower_sync(now: SyncSettings, then: SyncSettings) -> SyncSettings:
    if not then.remote:
        return now
    return structs.replace(
        now,
        history=now.history and then.history,
        auto=now.auto and then.auto,
        only=[each for each in now.only if each in then.only] or now.only or then.only,
    )


def _narrower(now: Config, then: Config) -> dict[str, object]:
    changes: dict[str, object] = {}
    if then.mcp.all_projects and not now.mcp.all_projects:
        changes["mcp.all_projects"] = False
    if then.daemon.on_demand != now.daemon.on_demand:
        changes["daemon.on_demand"] = now.daemon.on_demand
    if then.discover and not now.discover:
        changes["discover"] = False
    for name, settings in now.agents.items():
        earlier = then.agents.get(name, config.AgentSettings())
        if earlier.enabled and not settings.enabled:
            changes[f"agents.{name}.enabled"] = False
    for name, earlier in then.agents.items():
        folders = now.agents.get(name, config.AgentSettings()).folders
        if set(earlier.folders) - set(folders):
            changes[f"agents.{name}.folders"] = folders
    if then.embedding.allow_remote or now.embedding.provider == "none":
        changes |= _differences("embedding", now.embedding, then.embedding)
    return changes
