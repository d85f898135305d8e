"""One home's stores, opened when first needed, and the project that a caller stands in."""

import os
from collections.abc import Iterable
from functools import cached_property

from onward.agents.contract import Agent
from onward.agents.plugins import plugins
from onward.agents.registry import agent_name, agents
from onward.base import refs, times
from onward.base.errors import EXPECTED, OnwardError, UsageError, explained
from onward.base.text import clean, counted, valid_unicode
from onward.git.checkout import owning_folder
from onward.history.ingest import catch_up
from onward.history.sessions import Filter, Sessions
from onward.home import config
from onward.home.config import AgentSettings, Config
from onward.home.database import BUSY_TIMEOUT_SECONDS, Database, Schema, files_of
from onward.home.location import (
    AnyPath,
    absolute,
    choose_home,
    default_home,
    named_home,
    receipts_of_lost_home,
)
from onward.home.migrations import history as history_db
from onward.home.migrations import memory as memory_db
from onward.home.migrations import projects as projects_db
from onward.home.migrations import vectors as vectors_db
from onward.home.projects import Place, Projects
from onward.home.reach import AgentReach, Reach
from onward.memory import hidden
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.search import labels
from onward.snapshots.store import SnapshotStore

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
        self.catch_up_seconds = catch_up_seconds
        self.timeout = BUSY_TIMEOUT_SECONDS
        self.behind = 0
        """How many changed logs the last read had no time for."""
        self.made_progress = False
        self.warnings: list[str] = []
        self.mentioned_logs: dict[str, str] = {}
        """By agent, a log that a hook named, which may lie where none is looked for."""
        from_environment = filter(None, map(os.environ.get, _PROJECT_VARIABLES))
        self._project = os.fspath(project) if project else next(from_environment, None)
        self._discover = discover
        self._given_home = home
        self._opened: list[Database] = []
        self.reach = Reach(self._hidden_refs)
        self._visited: Place | None = None
        named_folder = absolute(self._project or ".", self.cwd)
        self.folder = owning_folder(named_folder if os.path.isdir(named_folder) else self.cwd)
        self.home, local = choose_home(home, self.folder)
        self.is_local = self.home == local
        self._standing_warnings = []
        if local and not self.is_local:
            self._standing_warnings = [
                f"{local} was not made by you here, so it is not used. See `onward init --local`."
            ]
        elif not local and not named_home(home) and receipts_of_lost_home(self.folder):
            self._standing_warnings = [
                "This project's local home is gone, so this is what ~/.onward had before it."
                " Put it back, or carry on here with `onward project include`."
            ]
        self.warnings += self._standing_warnings

    def reopened(self) -> "Stores":
        """The same home with connections of its own, for another thread or a changed config."""
        return Stores(
            self._given_home, self.cwd, self._project, self.catch_up_seconds, self._discover
        )

    def confine(self, project: str | None) -> None:
        """Keep to what an agent that works here may see, and turn to the project that it names."""
        self.reach.check_person()
        try:
            own = self.place
        except OnwardError as error:
            if error.code != "ambiguous_project":
                raise
            raise OnwardError(error.code, "`--project` fits more than one project.") from None
        # What `setup` was told holds for the projects with a home of their own too.
        is_wide = bool(config.load(self.shared_home).mcp.all_projects)
        file = os.path.join(self.shared_home, config.FILE_NAME)
        self.reach = AgentReach(self._hidden_refs, self.projects, own, is_wide, file)
        self._visited = own
        if project:
            self._visited = self.find_project(project)
            self.folder = self._visited.path or self.folder

    def hidden_at(self) -> dict[str, int]:
        return {
            ref: at for store in self.memory_stores for ref, at in hidden.read(store.db).items()
        }

    def _hidden_refs(self) -> set[str]:
        items = list(map(hidden.parts, self.hidden_at()))
        found = {hidden.key(ref, name and self.projects.canonical(name)) for ref, name in items}
        sessions = [ref for ref, _ in items if refs.kind_of(ref) == "session"]
        return found.union(self.sessions.below(sessions) if sessions else ())

    def warn(self, *warnings: str) -> None:
        """Each is said once."""
        self.warnings += [each for each in dict.fromkeys(warnings) if each not in self.warnings]

    def _open(self, its_schema: Schema, home: str | None = None) -> Database:
        self._opened.append(Database(home or self.home, its_schema, self.timeout))
        self._opened[-1].show_only(self._shows)
        return self._opened[-1]

    def _shows(self, project: str | None, ref: str | None) -> bool:
        """Not `reach.shows` itself, since `confine` replaces the reach after stores are open."""
        return self.reach.shows(project, ref)

    def _check_change(self, project: str | None) -> None:
        self.reach.check_change(project)

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()

    @cached_property
    def config(self) -> Config:
        loaded = config.load(self.home)
        loaded.agents = {agent_name(name): each for name, each in loaded.agents.items()}
        if unknown := loaded.agents.keys() - agents().keys():
            message = f"Unknown agent {min(unknown)!r}. Choose from: {', '.join(agents())}."
            raise OnwardError("invalid_config", f"{self.home}/{config.FILE_NAME}: {message}")
        return loaded

    @cached_property
    def projects(self) -> Projects:
        return Projects(self._open(projects_db.SCHEMA), self.folder if self.is_local else None)

    @cached_property
    def history(self) -> Database:
        return self._open(history_db.SCHEMA)

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions(self.history, self.projects)

    @cached_property
    def memory_stores(self) -> list[MemoryStore]:
        """This home's first, and last the one for global memories: a local home has none."""
        homes = [self.home, default_home()] if self.is_local else [self.home]
        return [
            MemoryStore(self._open(memory_db.SCHEMA, home), self._check_change) for home in homes
        ]

    @property
    def shared_home(self) -> str:
        """For what serves every project, and so is never in one project's local home."""
        return default_home() if self.is_local else self.home

    @property
    def has_docs(self) -> bool:
        """Asked first, so that a home without docs never pays for loading their code."""
        return os.path.isdir(os.path.join(self.home, "docs"))

    @cached_property
    def vectors(self) -> Database:
        return self._open(vectors_db.SCHEMA)

    def erase_vectors(self, sessions: list[str], memories: list[str]) -> bool:
        """Call once these refs are forgotten. False if a reader put part of it off."""
        from onward.search.passages import unforked
        from onward.search.semantic import store

        if not store.exists(self.home):
            return True
        kept = unforked(self.history, sessions)
        try:
            return store.erase(self.vectors, kept, memories)
        except EXPECTED as error:
            if explained(error).code != "damaged":
                raise
        self.discard_vectors()
        self.warnings.append("vectors.db was damaged, and is emptied. `onward embed` refills it.")
        return True

    def discard_vectors(self) -> None:
        if opened := vars(self).pop("vectors", None):
            opened.close()
        for file in files_of(self.home, vectors_db.SCHEMA):
            os.remove(file)

    @cached_property
    def snapshots(self) -> SnapshotStore:
        return SnapshotStore(self.memory_stores[0].db)

    @cached_property
    def feedback(self) -> labels.FeedbackStore:
        return labels.FeedbackStore(self.memory_stores[0].db)

    def short_ref(self, ref: str) -> str:
        match refs.kind_of(ref):
            case "memory":
                others = [each for store in self.memory_stores for each in store.neighbours(ref)]
                return refs.shortened(ref, others)
            case "doc":
                return ref
            case "snapshot":
                return refs.shortened(ref, self.snapshots.neighbours(ref))
        return self.sessions.short(ref)

    def kind_of(self, typed: str) -> str:
        """What a ref names. Bare digits are a session's, unless only a memory has them."""
        ref = refs.tidy(typed).lower()
        is_bare = ref.isalnum() and not self.sessions.matching(ref)
        if is_bare and any(store.matching(f"m-{ref}") for store in self.memory_stores):
            return "memory"
        return refs.kind_of(ref)

    @property
    def place(self) -> Place:
        place = self._located()
        return self._located() if self.follow_checkouts(place.project) else place

    def _located(self) -> Place:
        if visited := self._visited:
            return visited._replace(project=self.projects.canonical(visited.project))
        return (
            self.find_project(self._project) if self._project else self.projects.locate(self.folder)
        )

    def follow_checkouts(self, project: str | None = None) -> bool:
        """Re-file what was written in checkouts whose remote has changed. True if any had."""
        self.projects.look_again(project)
        if not (self.projects.db.writable and self.projects.unsettled()):
            return False
        from onward.privacy.departures import settle

        settle(self)
        return True

    def find_project(self, name: str, may_be_new: bool = False) -> Place:
        if isinstance(self.reach, AgentReach):
            return self.reach.find(name, self.cwd, self.project_names)
        try:
            return self.projects.find(name, self.cwd, self.project_names)
        except OnwardError as error:
            if may_be_new and error.code == "not_found":
                return Place("", clean(name), "", "")
            raise

    def project_names(self) -> set[str]:
        remembered = self.memory_stores[0].projects().keys() | self.snapshots.projects()
        return self.sessions.distinct("project") | remembered

    def _settings(self, agent: Agent) -> AgentSettings:
        return self.config.agents.get(agent.name, AgentSettings())

    def _discovers(self, agent: Agent) -> bool:
        return self._discover and self.config.discover and self._settings(agent).enabled

    def log_folders(self, agent: Agent) -> list[str]:
        settings = self._settings(agent)
        named = [absolute(folder, self.home) for folder in settings.folders if settings.enabled]
        added = [each for folder in named for each in agent.log_folders_in(folder)]
        return agent.log_folders() + added if self._discovers(agent) else added

    def find_logs(self, agent: Agent) -> Iterable[str] | None:
        if not self._settings(agent).enabled:
            return None
        found = [log for folder in self.log_folders(agent) for log in agent.logs_in(folder)]
        if self._discovers(agent) and type(agent).logs_in_project is not Agent.logs_in_project:
            roots = {self.place.worktree, *self.projects.worktrees()} - {""}
            found += [log for root in sorted(roots) for log in agent.logs_in_project(root)]
        mentioned = self.mentioned_logs.get(agent.name, "")
        if self._discovers(agent) and os.path.isabs(mentioned) and mentioned.endswith(".jsonl"):
            found.append(mentioned)
        return found

    def catch_up(self) -> None:
        tally = catch_up(self.history, self.projects, self.find_logs, self.catch_up_seconds)
        self.behind, self.made_progress = tally.behind, bool(tally.logs or tally.messages)
        self.reach.refresh()
        if tally.warnings and self.reach.is_confined:
            # They name logs, which may be any project's.
            tally.warnings = [
                "A log could not be read. The user can see why with `onward sources`."
            ]
        self.warnings = self._standing_warnings + plugins().problems + tally.warnings
        self.follow_checkouts()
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
        if all_projects:
            self.reach.check_wide()
        return Filter(
            None if all_projects else tuple(self.projects.names(self.place.project)),
            self._known_agent(agent) if agent else None,
            self._known_source(source) if source else None,
            times.from_person(since) if since else None,
            times.from_person(until, end_of_day=True) if until else None,
        )

    def _known_agent(self, typed: str) -> str:
        known = agents().keys() | self.sessions.distinct("agent")
        if agent_name(typed) not in known:
            known |= {
                each.agent for each in self.memory_stores[0].current(None, STATUSES) if each.agent
            }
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
