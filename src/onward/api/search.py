"""Briefs, search and reading."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import structs

from onward.api.base import Base
from onward.base.paging import Page, Pager
from onward.base.refs import UnknownRefError
from onward.base.times import When
from onward.history.conversation import Conversation, Stretch, read_session, read_stretch
from onward.history.sessions import Filter, Session
from onward.home.config import DEFAULT_BUDGET
from onward.home.location import AnyPath
from onward.memory.memories import MemoryDetail, Selection
from onward.memory.revision import tidy_tags
from onward.search.lookup import kind_of
from onward.search.results import Method, Results, search
from onward.search.scope import scope_of
from onward.snapshots import capture
from onward.snapshots.capture import Snapshot
from onward.words.query import Query

if TYPE_CHECKING:
    from onward.brief.assembly import Brief
    from onward.brief.checkpoint import Checkpoint
    from onward.docs.documents import Document
    from onward.provenance.explain import Explanation
    from onward.provenance.timeline import Event
    from onward.search.feedback import Feedback


class FindingMethods(Base):
    def context(
        self, session: str | None = None, *, budget: int = DEFAULT_BUDGET, full: bool = False
    ) -> "Brief":
        """The brief for this worktree, or for one session. `full` details a finished one too."""
        from onward.brief.assembly import build_brief

        self._catch_up()
        return build_brief(self._caller, self._sessions, self._memories, session, budget, full)

    def search(
        self,
        query: str,
        *,
        exact: bool = False,
        keyword: bool = False,
        threshold: float | None = None,
        fusion: str | None = None,
        risk_aware: bool = False,
        kind: str | None = None,
        type: str | None = None,
        status: str | None = None,
        tags: str | Iterable[str] = (),
        importance: int | None = None,
        session: str | None = None,
        agent: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Results:
        """Any string is a query. `exact` finds it as a substring, in any letter case.

        Meaning counts too where there is a model, unless `keyword` is set.
        `risk_aware` moves down the hits that `feedback` was told had misled.
        `type`, `status`, `tags` and `importance` choose among memories, as in `memories`.
        `session` keeps to one session of any project, its subagents and the memories it saved.
        """
        self._catch_up()
        scope = scope_of(self._caller, self._sessions, all_projects, agent, source, since, until)
        if session:
            session = self._sessions.resolve(session).session.ref
            scope = structs.replace(scope, projects=None, session=session)
        wanted = Selection(type, status, tidy_tags(tags), importance, agent, session)
        question = ("search", query, exact, kind, wanted, scope.projects, source, since, until)
        method = Method(keyword, fusion, threshold, risk_aware)
        pager = Pager((question, method), limit, cursor)
        return search(
            self._caller,
            self._sessions,
            self._memories,
            self._feedback,
            Query(query, exact),
            scope,
            kind,
            wanted,
            pager,
            method,
        )

    def feedback(
        self, ref: str, outcome: str, *, query: str | None = None, note: str | None = None
    ) -> "Feedback":
        """Label a hit, or answer a session's checkpoint. It replaces one for the same `query`."""
        from onward.search import feedback

        self._catch_up()
        return feedback.label(
            self._caller, self._sessions, self._memories, self._feedback, ref, outcome, query, note
        )

    def labels(self, *, limit: int = 50, cursor: str | None = None) -> "Page[Feedback]":
        """All feedback in the home, newest first."""
        from onward.search import feedback

        labels = feedback.shown(self._feedback, self._feedback.all())
        return Pager("labels", limit, cursor).page(labels, lambda each: each.id)

    def checkpoint(self, session: str | None = None) -> "Checkpoint":
        """Whether the running session, else the latest, is long enough to hand off."""
        from onward.brief.checkpoint import checkpoint

        self._catch_up()
        return checkpoint(self._caller, self._sessions, self._feedback, session)

    def sample_query(self) -> str | None:
        """Words from a recent session's title that `search` finds among all projects."""
        for session in self.sessions(all_projects=True).items:
            words = [term for term in Query(session.title).terms if term.isalpha()]
            query = " ".join([word for word in words if len(word) > 3][:3] or words[:1])
            if query and self.search(query, keyword=True, all_projects=True, limit=1).items:
                return query
        return None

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
        self._catch_up()
        scope = scope_of(self._caller, self._sessions, all_projects, agent, source, since, until)
        pager = Pager(
            ("sessions", subagents, scope.projects, agent, source, since, until), limit, cursor
        )
        with self._caller.home.history.reading():
            page = pager.page(self._sessions.listed(scope, subagents), int)
            return Page(
                [self._sessions.by_id(each).session for each in page.items], page.next_cursor
            )

    def session(self, ref: str) -> Session:
        self._catch_up()
        return self._sessions.resolve(ref).session

    def show(
        self, ref: str, *, tools: bool = False, limit: int = 100, cursor: str | None = None
    ) -> "Conversation | MemoryDetail | Snapshot | Document":
        """Whatever a ref names. For a message, that is the exchange which it is part of.

        A person can open what is hidden, and is told that it is.
        """
        try:
            return self._shown(ref, tools, limit, cursor)
        except UnknownRefError:
            with self._caller.home.reach.hidden_too():
                found = self._shown(ref, tools, limit, cursor)
        self._caller.warn("This is hidden. See `onward hidden`.")
        return found

    def _shown(
        self, ref: str, tools: bool, limit: int, cursor: str | None
    ) -> "Conversation | MemoryDetail | Snapshot | Document":
        match kind_of(self._caller.home, ref):
            case "memory":
                return self._memories.detail(ref)
            case "doc":
                from onward.docs.documents import Documents

                return Documents(self._caller).open(ref)
            case "snapshot":
                return capture.shown(self._caller, self._memories, self._snapshots.resolve(ref))
        return self.conversation(ref, tools=tools, limit=limit, cursor=cursor)

    def conversation(
        self, ref: str, *, tools: bool = False, limit: int = 100, cursor: str | None = None
    ) -> Conversation:
        self._catch_up()
        return read_session(self._sessions, ref, tools, limit, cursor)

    def stretch(self, ref: str, *, first: int | None = None, limit: int = 100) -> Stretch:
        """Messages by number, for a reader that moves both ways through a session."""
        self._catch_up()
        return read_stretch(self._sessions, ref, first, Pager(None, limit, None).limit)

    def markdown(self, session: str) -> str:
        from onward.history import records
        from onward.portable.markdown import session_as_markdown

        self._catch_up()
        with self._caller.home.history.reading():
            whole = records.dump(self._caller.home.history, self._sessions.resolve(session).id)
        return "".join(session_as_markdown(whole))

    def timeline(self, *, limit: int = 50, cursor: str | None = None) -> "Page[Event]":
        """This project's sessions, snapshots and commits, newest first."""
        from onward.provenance.timeline import events

        pager = Pager(("timeline", self.project), limit, cursor)
        self._catch_up()
        return pager.page(
            events(self._caller, self._sessions, self._snapshots, pager.needed),
            lambda each: each.ref,
        )

    def activity(self) -> dict[str, dict[str, int]]:
        """By local date and then by agent, how many of this project's sessions ended then."""
        self._catch_up()
        return self._sessions.activity(Filter(self._caller.projects_in_scope()))

    def explain(
        self,
        path: AnyPath,
        *,
        all_projects: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> "Explanation":
        """The sessions that changed a file or folder, then those that only read it."""
        from onward.provenance.explain import explain

        pager = Pager(("explain", str(path), all_projects), limit, cursor)
        self._catch_up()
        return explain(self._caller, self._sessions, self._memories, str(path), all_projects, pager)
