"""Briefs, search and reading."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from onward.api.lessons import LessonMethods
from onward.base import refs
from onward.base.paging import Page, Pager
from onward.base.times import When
from onward.history.conversation import (
    Conversation,
    Stretch,
    read_session,
    read_stretch,
    session_page,
)
from onward.history.model import Filter, Session
from onward.home.location import AnyPath
from onward.memory.memories import MemoryDetail, Selection
from onward.search.lookup import kind_of, show
from onward.search.results import Method, Results, search
from onward.search.scope import scope_of
from onward.words.query import Query, sample_of

if TYPE_CHECKING:
    from onward.brief.assembly import Brief
    from onward.brief.checkpoint import Checkpoint
    from onward.docs.documents import Document
    from onward.lessons.ledger import Added
    from onward.lessons.model import Lesson
    from onward.lessons.preview import Recall
    from onward.provenance.explanation import Explanation
    from onward.provenance.timeline import Event
    from onward.search.feedback import Feedback
    from onward.snapshots.capture import Snapshot


class SearchMethods(LessonMethods):
    def context(
        self, session: str | None = None, *, budget: int | None = None, full: bool = False
    ) -> "Brief":
        """Return the brief for this worktree, or for one session.

        A finished session is only summarised, unless you pass `full`. `budget` is the brief's size
        in tokens: by default 2,000 for unfinished work, and 1,000 otherwise.
        """
        from onward.brief.assembly import build_brief

        self._catch_up()
        sessions = self._sessions_with(session, for_brief=True)
        return build_brief(self._caller, sessions, self._memories, session, budget, full)

    def context_for(self, prompt: str, session: str | None = None) -> "Recall":
        """Return the earlier work, memories or docs that a hook would add to this prompt, if any.

        With `session`, the prompt is treated as typed in that session, so the session's own work
        and what it was already given are left out.
        """
        from onward.lessons.preview import preview

        self._catch_up()
        return preview(self._caller, prompt, session)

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
        branch: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
        team: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Results:
        """Search history, memories and docs, and return the best hits first.

        Any string is a valid query. `exact` looks for it as a substring, in any letter case. If
        search by meaning is set up, it is used too, unless you pass `keyword`. `risk_aware` ranks
        lower the hits that feedback has called misleading.

        `type`, `status`, `tags` and `importance` filter memories, as in `memories`. `session`
        searches only that session, its subagents and the memories that it saved.

        `team` adds hits from the hub, each with its `owner`. If the hub fails, you get the local
        hits and a warning.
        """
        ask_team = None
        if team:
            from onward.hub.search import ask

            ask_team = partial(ask, self._caller)
        self._catch_up()
        filters = source, since, until, branch
        scope = scope_of(self._caller, self._sessions, all_projects, agent, *filters)
        wanted = Selection(type, status, tags, importance, agent, session)
        method = Method(keyword, fusion, threshold, risk_aware)
        stores = self._caller, self._sessions, self._memories, self._feedback
        asked = Query(query, exact)
        return search(*stores, asked, scope, kind, wanted, method, filters, limit, cursor, ask_team)

    def feedback(
        self, ref: str, outcome: str, *, query: str | None = None, note: str | None = None
    ) -> "Feedback":
        """Record whether a hit was useful, or what you did about a session's checkpoint.

        This replaces earlier feedback on the same ref and `query`. Hooks do not bring up an item
        whose outcome is `dismissed`, until you mark it as `helpful`.
        """
        from onward.search import feedback

        self._catch_up()
        if refs.is_lesson(ref):
            from onward.lessons import catalogue

            ref = catalogue.resolve(self._caller, ref, dismissed_too=True).ref
        return feedback.label(
            self._caller, self._sessions, self._memories, self._feedback, ref, outcome, query, note
        )

    def labels(self, *, limit: int = 50, cursor: str | None = None) -> "Page[Feedback]":
        """List all feedback in the home, newest first."""
        from onward.search import feedback

        labels = feedback.shown(self._feedback, self._feedback.all())
        return Pager("labels", limit, cursor, grows=True).page(labels, lambda each: each.id)

    def additions(
        self,
        *,
        session: str | None = None,
        all_projects: bool = False,
        limit: int = 50,
        cursor: str | None = None,
    ) -> "Page[Added]":
        """List what hooks added to sessions, with its refs and cost in tokens, newest first."""
        from onward.lessons import ledger

        pager = Pager(("additions", session, all_projects), limit, cursor, grows=True)
        return pager.page(ledger.listed(self._caller, session, all_projects), lambda each: each.id)

    def checkpoint(self, session: str | None = None) -> "Checkpoint":
        """Report whether a session has grown long enough to hand off.

        The default is the session that runs this code, or else the latest one.
        """
        from onward.brief.checkpoint import checkpoint

        self._catch_up()
        return checkpoint(self._caller, self._sessions, self._feedback, session)

    def sample_query(self) -> str | None:
        """Words from a recent session's title that `search` finds among all projects."""
        titles = [session.title for session in self.sessions(all_projects=True).items]
        finds = partial(self.search, keyword=True, all_projects=True, limit=1)
        return next((each for each in map(sample_of, titles) if each and finds(each).items), None)

    def sessions(
        self,
        *,
        subagents: bool = False,
        agent: str | None = None,
        source: str | None = None,
        branch: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
        team: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Page[Session]:
        """List sessions, newest first.

        `subagents` lists each subagent after its parent. `team` adds colleagues' sessions from the
        hub.
        """
        self._catch_up()
        filters = source, since, until, branch
        scope = scope_of(self._caller, self._sessions, all_projects, agent, *filters)
        question = "sessions", subagents, scope.projects, agent, filters
        pager = Pager((*question, "team") if team else question, limit, cursor, grows=True)
        if team:
            from onward.hub.listing import team_page

            return team_page(self._caller, self._sessions, scope, subagents, pager)
        return session_page(self._sessions, scope, subagents, pager)

    def session(self, ref: str) -> Session:
        """The session that a ref names, without its messages."""
        self._catch_up()
        return self._sessions_with(ref).resolve(ref).session

    def show(
        self, ref: str, *, tools: bool = False, limit: int = 100, cursor: str | None = None
    ) -> "Conversation | MemoryDetail | Snapshot | Document | Lesson":
        """Open the session, message, memory, snapshot, doc or lesson that a ref names.

        A message comes with the exchange that it is part of, and `tools` adds tool calls. A hidden
        item opens with a warning. A ref that is unknown here is looked for on the team's hub.
        """
        if refs.is_lesson(ref):
            return self.lesson(ref)
        if self.has_hub and kind_of(self._caller.home, ref) == "session":
            self._catch_up()
            if not self._sessions.knows(ref):
                return read_session(self._sessions_with(ref), ref, tools, limit, cursor)
        try:
            return show(self._caller, ref, tools, limit, cursor)
        except refs.UnknownRefError:
            if found := self._memory_on_hub(ref):
                return found
            raise

    def conversation(
        self, ref: str, *, tools: bool = False, limit: int = 100, cursor: str | None = None
    ) -> Conversation:
        """A page of a session's messages. `tools` adds tool calls and injected context."""
        self._catch_up()
        return read_session(self._sessions_with(ref), ref, tools, limit, cursor)

    def stretch(self, ref: str, *, first: int | None = None, limit: int = 100) -> Stretch:
        """Messages by number, for a reader that moves both ways through a session."""
        self._catch_up()
        return read_stretch(self._sessions_with(ref), ref, first, Pager(None, limit, None).limit)

    def markdown(self, session: str) -> str:
        """A whole session as Markdown."""
        from onward.portable.markdown import whole_session

        self._catch_up()
        return whole_session(self._sessions_with(session, for_brief=True), session)

    def timeline(self, *, limit: int = 50, cursor: str | None = None) -> "Page[Event]":
        """This project's sessions, snapshots and commits, newest first."""
        from onward.provenance.timeline import events

        pager = Pager(("timeline", self.project), limit, cursor, grows=True)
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
        """Find the sessions behind a file, a folder, `PATH:LINE`, `PATH:FROM-TO` or a commit.

        For a file, those that changed it come before those that only read it. For a line or a
        commit, the likeliest comes first.
        """
        from onward.provenance.explain import explain

        pager = Pager(("explain", str(path), all_projects), limit, cursor)
        self._catch_up()
        return explain(self._caller, self._sessions, self._memories, str(path), all_projects, pager)
