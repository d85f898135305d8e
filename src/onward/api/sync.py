"""Syncing with other machines. From a project with a local home, this acts on the default one."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.history.discovery import catch_up
from onward.home.caller import Caller
from onward.home.config import SyncSettings

if TYPE_CHECKING:
    from onward.sync.cycle import Synced
    from onward.sync.settings import SyncStatus


class SyncMethods(Base):
    @contextmanager
    def _synced_home(self) -> Iterator[Caller]:
        if not self._caller.home.is_local:
            self._catch_up()
            yield self._caller
            return
        with closing(self._caller.at(self._caller.home.shared_path, self._caller.cwd)) as default:
            catch_up(default)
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
        with self._synced_home() as caller:
            return set_up(caller, wanted, dry_run, may_ask)

    def sync(self, *, may_ask: bool = False) -> "Synced":
        """With `may_ask`, git can ask for credentials on the terminal."""
        from onward.sync.cycle import sync

        with self._synced_home() as caller:
            return sync(caller, may_ask)

    def sync_status(self) -> "SyncStatus":
        """It does not use the network."""
        from onward.sync.settings import status

        with self._synced_home() as caller:
            return status(caller)

    def stop_sync(self) -> "SyncStatus":
        from onward.sync.settings import turn_off

        with self._synced_home() as caller:
            return turn_off(caller)
