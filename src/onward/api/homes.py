"""Local homes, backups and restoring."""

import os
from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.git.checkout import real
from onward.home.location import AnyPath, absolute, default_home, local_homes

if TYPE_CHECKING:
    from onward.portable.backup import Backup
    from onward.portable.local_home import Initialised
    from onward.portable.restore import Restored


class HomeMethods(Base):
    def init(self, path: AnyPath | None = None, *, local: bool = False) -> "Initialised":
        """Register a folder as a project. With `local`, later instances use a home inside it."""
        from onward.portable.local_home import make_local_home, register

        folder = absolute(path or self._caller.folder, self._caller.cwd)
        return make_local_home(self._caller, folder) if local else register(self._caller, folder)

    def backup(self, path: AnyPath | None = None, *, overwrite: bool = False) -> "Backup":
        """Write the whole home to a zip file. In a folder, it is named for the time.

        The default folder is `~/onward-backups`. Inside a worktree, git is told to ignore the file.
        """
        from onward.portable.backup import back_up

        self._catch_up()
        path = path or "~/onward-backups/"
        target = absolute(path, self._caller.cwd)
        if os.fspath(path).endswith(("/", os.sep)):
            os.makedirs(target, mode=0o700, exist_ok=True)
        done = back_up(self._caller.home.path, target, overwrite)
        if self._caller.home.shared_path == default_home():
            self._caller.warnings += [
                f"{home} is another home, and not in this backup. --home chooses it."
                for home in (default_home(), *local_homes())
                if real(home) != real(self._caller.home.path)
            ]
        return done

    def restore(
        self, path: AnyPath, *, overwrite: bool = False, with_forgotten: bool = False
    ) -> "Restored":
        """Make the home what a backup holds, or a folder's latest. What it held is kept aside.

        Exclusions and narrower settings stay, and so do erasures, unless `with_forgotten`.
        """
        from onward.portable.restore import restore

        self._caller.close()
        self._caller = self._caller.reopened()
        return restore(self._caller, absolute(path, self._caller.cwd), overwrite, with_forgotten)
