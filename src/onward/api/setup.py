"""Wiring Onward into agents, starting them, and looking after the home."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.home import config

if TYPE_CHECKING:
    from threading import Event

    from onward.daemon.life import DaemonStatus
    from onward.daemon.service import Service
    from onward.setup.doctor import Diagnosis
    from onward.setup.installer import Setup
    from onward.setup.launch import Launch
    from onward.setup.settings import Settings
    from onward.setup.wired import WiringState


class SetupMethods(Base):
    def setup(
        self,
        agents: Iterable[str] = (),
        *,
        hooks_only: bool = False,
        remove: bool = False,
        dry_run: bool = False,
        project: str | None = None,
    ) -> "Setup":
        """Add Onward to the settings of these agents, or of all that are installed.

        `remove` takes it out again, and `dry_run` only reports the changes. If one settings file
        cannot be changed, the others still are. An agent with no working folder, such as Claude
        Desktop, is given `project` as its project.
        """
        from onward.setup.installer import PARTS, Installer

        installer = Installer(
            self._caller.home.shared_path, ["hooks"] if hooks_only else PARTS, remove
        )
        place = self._caller.find_project(project) if project else None
        names = [agents] if isinstance(agents, str) else agents
        return installer.run(names, dry_run, (place.worktree or place.project) if place else None)

    def wiring(self) -> "list[WiringState]":
        """How far each agent that `setup` knows is wired."""
        from onward.setup import wired

        return list(wired.states(self._caller.home.shared_path))

    def all_projects_allowed(self) -> bool | None:
        """Whether agents may look beyond their own project. None until the user has answered."""
        return config.load(self._caller.home.shared_path).mcp.all_projects

    def allow_all_projects(self, allowed: bool) -> None:
        """Set whether agents may look beyond their own project."""
        self._caller.home.configure({"mcp.all_projects": allowed}, shared=True)

    def continuation(
        self, agent: str, session: str | None = None, *, budget: int | None = None
    ) -> "Launch":
        """Return the command that starts an agent with the brief. The command is not run."""
        from onward.setup.launch import launch_for

        self._catch_up()
        sessions = self._sessions_with(session, for_brief=True)
        return launch_for(self._caller, sessions, agent, session, budget)

    def settings(self) -> "Settings":
        """The settings in force, with what is known of each agent."""
        from onward.setup import settings

        return settings.current(self._caller)

    def configure(self, changes: Mapping[str, object]) -> None:
        """Set keys such as `embedding.model` in `config.toml`. None restores a default."""
        self._caller.home.configure(changes)

    def doctor(self, *, fix: bool = False, secrets: bool = False) -> "Diagnosis":
        """Check the home and the agents' wiring, and report what is wrong.

        `fix` rebuilds derived data, such as the search index. `secrets` looks for credentials in
        stored text, and together with `fix` masks them.
        """
        from onward.setup.doctor import diagnose

        return diagnose(self._caller, fix, secrets)

    def catch_up(self, stop: "Event", report: Callable[[str], None] = lambda _: None) -> None:
        """Do the daemon's work once, or until `stop` is set. Any thread may call this."""
        from onward.daemon.loop import work_off

        work_off(self._caller.reopened, stop, report)

    def daemon(
        self,
        stop: "Event",
        report: Callable[[str], None] = lambda _: None,
        *,
        rescan: float = 300,
        on_demand: bool = False,
    ) -> None:
        """Run the daemon in this process until `stop` is set.

        It reads logs as they change, and checks all of them every `rescan` seconds. `report` is
        called with each of its messages. With `on_demand`, it also ends when it is idle, when the
        settings forbid it, or when Onward is upgraded.
        """
        from onward.daemon import loop

        loop.run(self._caller.reopened, stop, report, rescan, on_demand)

    def daemon_status(self) -> "DaemonStatus":
        """Report whether this home's daemon is running, and whether hooks may start it."""
        from onward.daemon import life

        return life.status(life.served_from(self._caller.home))

    def stop_daemon(self) -> "DaemonStatus":
        """Stop this home's daemon, whoever started it, and wait until it has ended."""
        from onward.daemon import life

        return life.stop(life.served_from(self._caller.home))

    def daemon_allowed(self) -> bool | None:
        """Whether hooks may start the daemon. None until the user has answered."""
        return config.load(self._caller.home.shared_path).daemon.on_demand

    def allow_daemon(self, allowed: bool) -> None:
        """Set whether hooks may start the daemon."""
        self._caller.home.configure({"daemon.on_demand": allowed}, shared=True)

    def install_daemon(self) -> "Service":
        """Have the system start the daemon at login."""
        from onward.daemon import service

        home = self._caller.home
        return service.install(home.shared_path, home.config.embedding.api_key_env)

    def uninstall_daemon(self) -> "Service":
        """Stop the daemon, and remove its service."""
        from onward.daemon import service

        return service.uninstall()
