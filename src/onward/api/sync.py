"""Syncing with other machines.

In a project that has a local home, these methods act on the default home.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.home.config import SyncSettings
from onward.sync.choice import synced_home

if TYPE_CHECKING:
    from onward.sync.cycle import Synced
    from onward.sync.settings import SyncStatus


class SyncMethods(Base):
    def init_sync(
        self,
        remote: str,
        *,
        history: bool = False,
        only: str | Iterable[str] = (),
        machine: str | None = None,
        auto: bool = False,
        dry_run: bool = False,
        may_ask: bool = False,
    ) -> "SyncStatus":
        """Set up sync through a git remote, which must be private. Nothing is sent yet.

        `history` also syncs sessions, `only` limits sync to the named projects, and `auto` has the
        daemon sync by itself.
        """
        from onward.sync.settings import set_up

        projects = [only] if isinstance(only, str) else list(only)
        wanted = SyncSettings(str(remote), machine or "", history, projects, auto)
        with synced_home(self._caller) as caller:
            return set_up(caller, wanted, dry_run, may_ask)

    def sync(self, *, may_ask: bool = False) -> "Synced":
        """Exchange changes with your other machines through the remote.

        With `may_ask`, git can ask for credentials on the terminal.
        """
        from onward.sync.cycle import sync

        with synced_home(self._caller) as caller:
            return sync(caller, may_ask)

    def sync_status(self) -> "SyncStatus":
        """Report how sync is set up and when it last ran, without using the network."""
        from onward.sync.settings import status

        with synced_home(self._caller) as caller:
            return status(caller)

    def stop_sync(self) -> "SyncStatus":
        """Stop syncing. What is on the remote stays there."""
        from onward.sync.settings import turn_off

        with synced_home(self._caller) as caller:
            return turn_off(caller)
