"""Local homes, backups and restoring."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.home.location import AnyPath, absolute

if TYPE_CHECKING:
    from onward.portable.backup import Backup
    from onward.portable.local_home import Initialised
    from onward.portable.restore import Restored


class HomeMethods(Base):
    def init(self, path: AnyPath | None = None, *, local: bool = False) -> "Initialised":
        """Register a folder as a project. With `local`, later instances use a home inside it."""
        from onward.portable.local_home import make_local_home, register

        folder = absolute(path or self._caller.folder, self._caller.cwd)
        return (
            make_local_home(self._caller, folder) if local else register(self._caller.home, folder)
        )

    def backup(self, path: AnyPath | None = None, *, overwrite: bool = False) -> "Backup":
        """Write the whole home to a zip file.

        If `path` is a folder, the file is named after the current time. The default folder is
        `~/onward-backups`. Inside a worktree, git is told to ignore the file.
        """
        from onward.portable.backup import back_up_for

        self._catch_up()
        return back_up_for(self._caller, path, overwrite)

    def restore(
        self, path: AnyPath, *, overwrite: bool = False, with_forgotten: bool = False
    ) -> "Restored":
        """Replace the home with a backup, or with the latest backup in a folder.

        The home's previous data is kept aside. Excluded projects stay excluded, and stricter
        privacy settings stay in force. What you have forgotten since the backup stays erased,
        unless you pass `with_forgotten`.
        """
        from onward.portable.restore import restore

        self._caller.close()
        warnings, self._caller = self.warnings, self._caller.reopened()
        self._caller.warn(*warnings)
        return restore(self._caller, absolute(path, self._caller.cwd), overwrite, with_forgotten)
