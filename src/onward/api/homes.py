"""Local homes, backups and restoring."""

import os
from typing import TYPE_CHECKING

from onward.api.base import Home
from onward.git.checkout import real
from onward.home.location import AnyPath, absolute, default_home, local_homes

if TYPE_CHECKING:
    from onward.portable.backup import Backup
    from onward.portable.local_home import Initialised
    from onward.portable.restore import Restored


class HomeMethods(Home):
    def init(self, path: AnyPath | None = None, *, local: bool = False) -> "Initialised":
        """Register a folder as a project. With `local`, later instances use a home inside it."""
        from onward.portable.local_home import make_local_home, register

        folder = absolute(path or self._stores.folder, self._stores.cwd)
        return make_local_home(folder) if local else register(self._stores, folder)

    def backup(self, path: AnyPath | None = None, *, overwrite: bool = False) -> "Backup":
        """Write the whole home to a zip file. In a folder, it is named for the time.

        The default folder is `~/onward-backups`. Inside a worktree, git is told to ignore the file.
        """
        from onward.portable.backup import back_up

        stores = self._current()
        path = path or "~/onward-backups/"
        target = absolute(path, stores.cwd)
        if os.fspath(path).endswith(("/", os.sep)):
            os.makedirs(target, mode=0o700, exist_ok=True)
        done = back_up(stores.home, target, overwrite)
        if stores.shared_home == default_home():
            stores.warnings += [
                f"{home} is another home, and not in this backup. --home chooses it."
                for home in (default_home(), *local_homes())
                if real(home) != real(stores.home)
            ]
        return done

    def restore(
        self, path: AnyPath, *, overwrite: bool = False, with_forgotten: bool = False
    ) -> "Restored":
        """Make the home what a backup holds, or a folder's latest. What it held is kept aside.

        Exclusions and narrower settings stay, and so do erasures, unless `with_forgotten`.
        """
        from onward.portable.restore import restore

        self._stores.close()
        self._stores = stores = self._stores.reopened()
        return restore(stores, absolute(path, stores.cwd), overwrite, with_forgotten)
