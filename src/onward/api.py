"""The Python interface. Results' attributes are the JSON fields of the matching command."""

from typing import Self

from msgspec import Struct

from onward.agents.registry import agent_name
from onward.base import refs
from onward.base.errors import UsageError
from onward.base.home import AnyPath, absolute
from onward.base.paging import Page, Pager
from onward.base.query import Query
from onward.base.times import When
from onward.history import forgetting, sources
from onward.history.ingest import IngestReport, Progress, ingest
from onward.history.sessions import Session
from onward.history.sources import Source
from onward.recall import overview
from onward.recall.brief import DEFAULT_BUDGET, Brief, build_brief
from onward.recall.explain import Explanation, explain
from onward.recall.overview import Project, Status
from onward.recall.reading import Conversation, read_session
from onward.recall.search import Hit, search
from onward.stores import CATCH_UP_SECONDS, Stores


class Forgotten(Struct):
    forgotten: list[str]


class Onward:
    """One home, seen from one folder. Use it from one thread, and close it or use `with`.

    Reads first catch up on changed logs for at most about `catch_up_seconds`, and leave what they
    have to say about that in `warnings`. Without `discover`, only logs given to `ingest` are read.
    Failures that a user can mend raise `OnwardError`.
    """

    def __init__(
        self,
        home: AnyPath | None = None,
        cwd: AnyPath | None = None,
        *,
        project: AnyPath | None = None,
        catch_up_seconds: float = CATCH_UP_SECONDS,
        discover: bool = True,
    ) -> None:
        self._stores = Stores(home, cwd, project, catch_up_seconds, discover)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stores.close()

    @property
    def home(self) -> str:
        return self._stores.home

    @property
    def project(self) -> str:
        return self._stores.place.project

    @property
    def warnings(self) -> list[str]:
        return self._stores.warnings

    def _current(self) -> Stores:
        self._stores.catch_up()
        return self._stores

    def short_ref(self, ref: str) -> str:
        """The ref as it is printed for people. It can be typed back."""
        return self._stores.sessions.short(ref)

    def context(
        self, session: str | None = None, *, budget: int = DEFAULT_BUDGET, full: bool = False
    ) -> Brief:
        """The brief for this worktree, or for one session. `full` details a finished one too."""
        return build_brief(self._current(), session, budget, full)

    def search(
        self,
        query: str,
        *,
        exact: bool = False,
        agent: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Page[Hit]:
        """Any string is a query. `exact` finds it as a substring, in any letter case."""
        stores = self._current()
        scope = stores.scope(all_projects, agent, source, since, until)
        question = ("search", query, exact, scope.projects, agent, source, since, until)
        return search(stores, Query(query, exact), scope, Pager(question, limit, cursor))

    def sessions(
        self,
        *,
        subagents: bool = False,
        agent: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Page[Session]:
        """Newest first, with each subagent after its parent."""
        stores = self._current()
        scope = stores.scope(all_projects, agent, source, since, until)
        pager = Pager(
            ("sessions", subagents, scope.projects, agent, source, since, until), limit, cursor
        )
        with stores.history.reading():
            page = pager.page(stores.sessions.listed(scope, subagents), int)
            return Page(
                [stores.sessions.by_id(each).session for each in page.items], page.next_cursor
            )

    def session(self, ref: str) -> Session:
        return self._current().sessions.resolve(ref).session

    def show(
        self, ref: str, *, tools: bool = False, limit: int = 100, cursor: str | None = None
    ) -> Conversation:
        """A session's messages or, for a message's ref, the exchange that it is part of."""
        return read_session(self._current(), ref, tools, limit, cursor)

    def explain(
        self,
        path: AnyPath,
        *,
        all_projects: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Explanation:
        """The sessions that changed a file or folder, then those that only read it."""
        pager = Pager(("explain", str(path), all_projects), limit, cursor)
        return explain(self._current(), str(path), all_projects, pager)

    def forget(self, ref: str) -> Forgotten:
        """Erase a session and its subagents for good. The agent's own log is left alone."""
        if refs.split_message(refs.tidy(ref))[1] is not None:
            raise UsageError(f"{ref} is one message, and only a whole session can be forgotten.")
        return self._forget_sessions([self.session(ref).ref], block=True)

    def _forget_sessions(self, sessions: list[str], block: bool) -> Forgotten:
        erased = forgetting.forget(self._stores.history, sessions, block=block)
        if not forgetting.scrub(self._stores.history):
            self.warnings.append("The text leaves the write-ahead log when other readers finish.")
        return Forgotten(erased)

    def ingest(
        self,
        path: AnyPath | None = None,
        *,
        agent: str | None = None,
        rebuild: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read every changed log, or the file or folder at `path`, however long that takes."""
        stores = self._stores
        file = absolute(path, stores.cwd) if path else None
        return ingest(
            stores.history,
            stores.projects,
            stores.find_logs,
            path=file,
            agent=agent,
            rebuild=rebuild,
            progress=progress,
        )

    def sources(
        self, *, agent: str | None = None, limit: int = 1_000, cursor: str | None = None
    ) -> Page[Source]:
        """Every log in the home, whatever its project."""
        pager = Pager(("sources", agent), limit, cursor)
        found = sources.listing(self._current().history)
        chosen = [each for each in found if not agent or each.agent == agent_name(agent)]
        return pager.page(chosen, lambda source: source.source)

    def status(self) -> Status:
        return overview.status(self._current())

    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> Page[Project]:
        pager = Pager("projects", limit, cursor)
        return pager.page(overview.list_projects(self._current()), lambda each: each.project)

    def _project_named(self, name: str | None) -> str:
        stores = self._stores
        return (stores.find_project(name) if name else stores.place).project

    def _described(self, project: str) -> Project:
        return overview.describe_project(self._stores, project)

    def merge_projects(self, source: str, into: str) -> Project:
        """Make all that is filed under one project, now and later, part of another."""
        stores = self._current()
        target = self._project_named(into)
        stores.projects.merge(self._project_named(source), target)
        return self._described(target)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> Project:
        """Stop reading a project's logs. With `forget`, erase the sessions already read too."""
        stores = self._stores
        project = self._project_named(name)
        stores.projects.set_excluded(project, True)
        if forget:
            sessions = stores.sessions.refs_in(stores.projects.names(project))
            self._forget_sessions(sessions, block=False)
        return self._described(project)

    def include_project(self, name: str | None = None) -> Project:
        project = self._project_named(name)
        self._stores.projects.set_excluded(project, False)
        sources.reread_excluded(self._stores.history)
        self._stores.catch_up()
        return self._described(project)
