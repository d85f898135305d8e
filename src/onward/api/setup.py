"""Wiring Onward into agents, starting them, and looking after the home."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from onward.api.base import Home
from onward.home import config

if TYPE_CHECKING:
    from threading import Event

    from onward.daemon.service import Service
    from onward.setup.doctor import Diagnosis
    from onward.setup.installer import Setup
    from onward.setup.launch import Launch
    from onward.setup.settings import Settings


class HostingMethods(Home):
    def setup(
        self,
        agents: Iterable[str] = (),
        *,
        hooks_only: bool = False,
        remove: bool = False,
        dry_run: bool = False,
        project: str | None = None,
    ) -> "Setup":
        """Wire these agents, or all that are installed. A file that is refused stops no other.

        A host with no working folder, such as Claude Desktop, is given `project` as its own.
        """
        from onward.setup.installer import PARTS, Installer

        installer = Installer(self._stores.shared_home, ["hooks"] if hooks_only else PARTS, remove)
        place = self._stores.find_project(project) if project else None
        names = [agents] if isinstance(agents, str) else agents
        return installer.run(names, dry_run, (place.worktree or place.project) if place else None)

    def all_projects_allowed(self) -> bool | None:
        """Whether agents may look beyond their own project. None until the user has answered."""
        return config.load(self._stores.shared_home).mcp.all_projects

    def allow_all_projects(self, allowed: bool) -> None:
        from onward.home.config_edits import change

        change(self._stores.shared_home, {"mcp.all_projects": allowed})
        vars(self._stores).pop("config", None)

    def continuation(self, agent: str, session: str | None = None) -> "Launch":
        """The command that has an agent carry on. Nothing is started."""
        from onward.setup.launch import launch_for

        return launch_for(self._current(), agent, session)

    def settings(self) -> "Settings":
        from onward.setup import settings

        return settings.current(self._stores)

    def configure(self, changes: Mapping[str, object]) -> None:
        """Set keys such as `embedding.model` in `config.toml`. None restores a default."""
        from onward.home.config_edits import change

        change(self.home, changes)
        vars(self._stores).pop("config", None)

    def doctor(self, *, fix: bool = False, secrets: bool = False) -> "Diagnosis":
        """`fix` rebuilds what is derived and, with `secrets`, masks what today's rules find."""
        from onward.setup.doctor import diagnose

        return diagnose(self._stores, fix, secrets)

    def catch_up(self, stop: "Event", report: Callable[[str], None] = lambda _: None) -> None:
        """Do the daemon's work once, or until `stop` is set. Any thread may call this."""
        from onward.daemon.loop import work_off

        work_off(self._stores.reopened, stop, report)

    def daemon(
        self, stop: "Event", report: Callable[[str], None] = lambda _: None, *, rescan: float = 300
    ) -> None:
        """Read logs as they change, and all of them every `rescan` seconds, until `stop` is set."""
        from onward.daemon import loop

        loop.run(self._stores.reopened, stop, report, rescan)

    def install_daemon(self) -> "Service":
        from onward.daemon import service

        return service.install(self._stores.shared_home)

    def uninstall_daemon(self) -> "Service":
        from onward.daemon import service

        return service.uninstall()
