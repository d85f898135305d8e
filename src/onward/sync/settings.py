"""Turning sync on and off, and saying how it stands."""

import os
import platform

from msgspec import Struct, structs

from onward.base import paths
from onward.base.errors import OnwardError, UsageError
from onward.base.text import clean, one_line
from onward.git.checkout import normal_remote
from onward.home.config import SyncSettings
from onward.home.config_edits import change
from onward.home.location import absolute
from onward.stores import Stores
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


def status(stores: Stores, known: state.State | None = None) -> SyncStatus:
    settings, known = stores.config.sync, known or state.load(stores.home)
    exchange = Exchange(stores, known.machine(stores.home), layout.items_in(known.files))
    sets = travelling_sets(exchange).values()
    pending = Sender(exchange).amounts
    pending.docs = sum(at not in known.docs for each in sets for at in each.shared.refs().values())
    names = {*exchange.memories.projects(), *stores.snapshots.projects()}
    names |= {each.record.project for each in sets}
    names |= stores.sessions.distinct("project") if settings.history else set()
    projects = sorted(set(map(stores.projects.canonical, filter(exchange.scope.covers, names))))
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


def _project_named(stores: Stores, typed: str) -> str:
    """A new machine may name one by its remote before it has seen it."""
    place = stores.find_project(typed, may_be_new=not paths.is_absolute(typed) and "/" in typed)
    if place.path or place.project in stores.project_names():
        return place.project
    return normal_remote(typed) if ":" in typed else place.project


def set_up(stores: Stores, wanted: SyncSettings, dry_run: bool, may_ask: bool) -> SyncStatus:
    remote, before = wanted.remote.strip(), stores.config.sync
    if not remote or remote.startswith("-"):
        raise UsageError("Give a git remote: a URL, or the path of a bare repository.")
    if ":" not in remote or os.path.exists(absolute(remote, stores.cwd)):
        remote = absolute(remote, stores.cwd)
    if not stores.projects.may_hold(""):
        raise OnwardError("local_home", "A project's local home is never synced.")
    refuse_project_remote(stores, remote)
    name = wanted.machine or before.machine or platform.node().removesuffix(".local") or "unnamed"
    stores.config.sync = settings = structs.replace(
        wanted,
        remote=remote,
        machine=one_line(clean(name), 60),
        only=[_project_named(stores, each) for each in wanted.only],
    )
    known = state.load(stores.home)
    if remote != before.remote:
        known = state.State(known.seed)
    try:
        planned = status(stores, known)
    finally:
        stores.config.sync = before
    if not dry_run:
        if complaint := mirror.talk(remote, "ls-remote", "--", remote, "HEAD", may_ask=may_ask):
            raise mirror.unreachable(remote, complaint)
        if remote != before.remote:
            mirror.discard_mirror(stores.home)
        state.save(stores.home, known)
        names = ("remote", "machine", "history", "only", "auto")
        change(stores.home, {f"sync.{name}": getattr(settings, name) for name in names})
        stores.config.sync = settings
    return planned


def turn_off(stores: Stores) -> SyncStatus:
    change(stores.home, {"sync.remote": None})
    stores.config.sync.remote = ""
    mirror.discard_mirror(stores.home)
    return status(stores)
