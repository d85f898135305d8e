"""Syncing with other machines. From a project with a local home, this acts on the default one."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from onward.api.base import Home
from onward.home.config import SyncSettings
from onward.stores import Stores

if TYPE_CHECKING:
    from onward.sync.cycle import Synced
    from onward.sync.settings import SyncStatus


class SyncMethods(Home):
    @contextmanager
    def _synced_home(self) -> Iterator[Stores]:
        if not self._stores.is_local:
            yield self._current()
            return
        with closing(Stores(self._stores.shared_home, self._stores.cwd)) as default:
            default.catch_up()
            yield default
        self.warnings.extend(
            ["This project has a local home, which is not synced.", *default.warnings]
        )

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
        """Choose the remote, which must be private, and what travels. Nothing is sent yet."""
        from onward.sync.settings import set_up

        projects = [only] if isinstance(only, str) else list(only)
        wanted = SyncSettings(str(remote), machine or "", history, projects, auto)
        with self._synced_home() as stores:
            return set_up(stores, wanted, dry_run, may_ask)

    def sync(self, *, may_ask: bool = False) -> "Synced":
        """With `may_ask`, git can ask for credentials on the terminal."""
        from onward.sync.cycle import sync

        with self._synced_home() as stores:
            return sync(stores, may_ask)

    def sync_status(self) -> "SyncStatus":
        """It does not use the network."""
        from onward.sync.settings import status

        with self._synced_home() as stores:
            return status(stores)

    def stop_sync(self) -> "SyncStatus":
        from onward.sync.settings import turn_off

        with self._synced_home() as stores:
            return turn_off(stores)
