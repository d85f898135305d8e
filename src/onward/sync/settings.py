"""Turning sync on and off, and saying how it stands."""

import os
import platform

from msgspec import Struct, structs

from onward.base import paths
from onward.base.errors import OnwardError, UsageError
from onward.base.text import clean, one_line
from onward.git.checkout import normal_remote
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.config import SyncSettings
from onward.home.config_edits import change
from onward.home.location import absolute
from onward.snapshots.store import SnapshotStore
from onward.sync import layout, mirror, state
from onward.sync.docs import travelling_sets
from onward.sync.exchange import Amounts, Exchange
from onward.sync.known_remotes import refuse_project_remote
from onward.sync.sender import Sender


class SyncStatus(Struct):
    remote: str | None
    """None if sync is not set up."""
    machine: str
    history: bool
    only: list[str]
    auto: bool
    projects: list[str]
    """Those here that travel."""
    pending: Amounts
    """What the remote lacked when it was last seen."""
    synced_at: str | None
    error: str | None
    """Why the last sync failed."""
    unpurged: str | None
    """Why the remote's history still holds erased text."""
    machines: list[str]
    unreadable: list[str]
    """Folders on the remote that were skipped."""


def status(caller: Caller, known: state.State | None = None) -> SyncStatus:
    settings, known = caller.home.config.sync, known or state.load(caller.home.path)
    exchange = Exchange(caller, known.machine(caller.home.path), layout.items_in(known.files))
    sets = travelling_sets(exchange).values()
    pending = Sender(exchange).amounts
    pending.docs = sum(at not in known.docs for each in sets for at in each.shared.refs().values())
    names = {*exchange.memories.projects(), *SnapshotStore.of(caller.home).projects()}
    names |= {each.record.project for each in sets}
    names |= Sessions.of(caller.home).distinct("project") if settings.history else set()
    projects = sorted(
        set(map(caller.home.projects.canonical, filter(exchange.scope.covers, names)))
    )
    return SyncStatus(
        remote=clean(settings.remote) or None,
        machine=settings.machine,
        history=settings.history,
        only=settings.only,
        auto=settings.auto,
        projects=projects if settings.remote else [],
        pending=pending if settings.remote else Amounts(),
        synced_at=known.synced_at,
        error=known.error,
        unpurged=known.unpurged if settings.remote else None,
        machines=sorted(set(known.machines)),
        unreadable=[folder for folder, item in exchange.items.items() if exchange.is_bad(item)],
    )


def _project_named(caller: Caller, typed: str) -> str:
    """A new machine may name one by its remote before it has seen it."""
    place = caller.find_project(typed, may_be_new=not paths.is_absolute(typed) and "/" in typed)
    if place.path or place.project in caller.home.project_names():
        return place.project
    return normal_remote(typed) if ":" in typed else place.project


def set_up(caller: Caller, wanted: SyncSettings, dry_run: bool, may_ask: bool) -> SyncStatus:
    remote, before = wanted.remote.strip(), caller.home.config.sync
    if not remote or remote.startswith("-"):
        raise UsageError("Give a git remote: a URL, or the path of a bare repository.")
    if ":" not in remote or os.path.exists(absolute(remote, caller.cwd)):
        remote = absolute(remote, caller.cwd)
    if not caller.home.projects.may_hold(""):
        raise OnwardError("local_home", "A project's local home is never synced.")
    refuse_project_remote(caller, remote)
    name = wanted.machine or before.machine or platform.node().removesuffix(".local") or "unnamed"
    caller.home.config.sync = settings = structs.replace(
        wanted,
        remote=remote,
        machine=one_line(clean(name), 60),
        only=[_project_named(caller, each) for each in wanted.only],
    )
    known = state.load(caller.home.path)
    if remote != before.remote:
        known = state.State(known.seed)
    try:
        planned = status(caller, known)
    finally:
        caller.home.config.sync = before
    if not dry_run:
        if complaint := mirror.talk(remote, "ls-remote", "--", remote, "HEAD", may_ask=may_ask):
            raise mirror.unreachable(remote, complaint)
        if remote != before.remote:
            mirror.discard_mirror(caller.home.path)
        state.save(caller.home.path, known)
        names = ("remote", "machine", "history", "only", "auto")
        change(caller.home.path, {f"sync.{name}": getattr(settings, name) for name in names})
        caller.home.config.sync = settings
    return planned


def turn_off(caller: Caller) -> SyncStatus:
    change(caller.home.path, {"sync.remote": None})
    caller.home.config.sync.remote = ""
    mirror.discard_mirror(caller.home.path)
    return status(caller)
