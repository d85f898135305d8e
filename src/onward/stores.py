"""One home's stores, opened when first needed, and the project that a caller stands in."""

import os
from collections.abc import Iterable
from functools import cached_property

from onward.agents.contract import Agent
from onward.agents.registry import agent_name, agents
from onward.base import projects, times
from onward.base.database import PATIENCE_SECONDS, Database, Schema
from onward.base.errors import OnwardError, UsageError
from onward.base.home import AnyPath, absolute, find_home
from onward.base.projects import Place, Projects
from onward.base.text import counted, valid_unicode
from onward.history import schema
from onward.history.ingest import catch_up
from onward.history.sessions import Filter, Sessions

CATCH_UP_SECONDS = 3.0
_PROJECT_VARIABLES = ("ONWARD_PROJECT", "MEMORY_PROJECT", "CONTEXTPOCKET_PROJECT")


class Stores:
    def __init__(
        self,
        home: AnyPath | None = None,
        cwd: AnyPath | None = None,
        project: AnyPath | None = None,
        catch_up_seconds: float = CATCH_UP_SECONDS,
        discover: bool = True,
    ) -> None:
        self.cwd = absolute(cwd) if cwd else _working_folder()
        self.home = find_home(home)
        self.catch_up_seconds = catch_up_seconds
        self.patience = PATIENCE_SECONDS
        self.behind = 0
        """How many changed logs the last read had no time for."""
        self.warnings: list[str] = []
        from_environment = filter(None, map(os.environ.get, _PROJECT_VARIABLES))
        self._project = os.fspath(project) if project else next(from_environment, None)
        self._discover = discover
        self._opened: list[Database] = []

    def _open(self, its_schema: Schema) -> Database:
        self._opened.append(Database(self.home, its_schema, self.patience))
        return self._opened[-1]

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()

    @cached_property
    def projects(self) -> Projects:
        return Projects(self._open(projects.SCHEMA))

    @cached_property
    def history(self) -> Database:
        return self._open(schema.SCHEMA)

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions(self.history, self.projects)

    @property
    def place(self) -> Place:
        return self.find_project(self._project) if self._project else self.projects.locate(self.cwd)

    def find_project(self, name: str) -> Place:
        return self.projects.find(name, self.cwd, self.project_names)

    def project_names(self) -> set[str]:
        return self.sessions.distinct("project")

    def find_logs(self, agent: Agent) -> Iterable[str]:
        return agent.find() if self._discover else ()

    def catch_up(self) -> None:
        tally = catch_up(self.history, self.projects, self.find_logs, self.catch_up_seconds)
        self.behind = tally.behind
        self.warnings = tally.warnings
        if tally.behind:
            self.warnings.append(
                f"{counted(tally.behind, 'changed log')} not read yet, so this may be incomplete."
                " `onward ingest` catches up."
            )

    def scope(
        self,
        all_projects: bool = False,
        agent: str | None = None,
        source: str | None = None,
        since: times.When | None = None,
        until: times.When | None = None,
    ) -> Filter:
        return Filter(
            None if all_projects else tuple(self.projects.names(self.place.project)),
            self._known_agent(agent) if agent else None,
            self._known_source(source) if source else None,
            times.from_person(since) if since else None,
            times.from_person(until, end_of_day=True) if until else None,
        )

    def _known_agent(self, typed: str) -> str:
        known = agents().keys() | self.sessions.distinct("agent")
        for name in (typed, agent_name(typed)):
            if name in known:
                return name
        raise UsageError(f"Unknown agent {typed!r}. Choose from: {', '.join(sorted(known))}.")

    def _known_source(self, typed: str) -> str:
        for name in map(valid_unicode, (typed, absolute(typed, self.cwd))):
            is_on_disk = os.path.isabs(name) and os.path.exists(name)
            if is_on_disk or self.sessions.listed(Filter(source=name), subagents=True):
                return name
        raise OnwardError("not_found", f"No source is called {typed}. See `onward sources`.")

    def root_of(self, folder: str | None) -> str | None:
        """The top of the worktree that a logged folder was in, as the log spells it."""
        known = self.projects.known(folder)
        return known.root if known else folder


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise OnwardError("no_folder", "The current folder no longer exists.") from None
