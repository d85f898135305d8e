"""Tools that change nothing."""

from typing import Annotated, Any, ClassVar

from msgspec import field

from onward.base import times
from onward.base.errors import UsageError
from onward.base.paging import Page
from onward.brief.layout import code
from onward.docs.documents import Document
from onward.history.conversation import Conversation
from onward.lessons.model import Lesson
from onward.mcp.replies import RECORD, facts, lines
from onward.mcp.tool import Call, TextPage, Tool, about, one_of
from onward.memory.memories import MemoryDetail
from onward.memory.vocabulary import TYPES
from onward.present import changes
from onward.provenance import targets
from onward.search.results import KINDS
from onward.snapshots.capture import Snapshot

_LARGEST_BUDGET = 5_000
_LISTS = ("memories", "lessons", "sessions", "snapshots", "projects", "sources")
_SESSIONS = ("sessions", "session", "history")

Time = Annotated[str, about("2h, tuesday, last week, Feb 3")]


class Context(Tool, kw_only=True):
    """Get the brief: where work in this project stopped in any agent, with requests, failing
    command, files, plan, decisions and todos. Call it when resuming work without one.
    """

    name: ClassVar = "context"
    session: Annotated[str, about("A session's ref; default: the latest")] = ""
    budget: Annotated[int, about("Size limit in tokens")] | None = None
    full: Annotated[bool, about("Whole handoff even if finished")] = False
    task: Annotated[str, about("Only earlier work on this task")] = field(default="", name="for")
    checkpoint: Annotated[bool, about("Only say if this session is too long")] = False

    def run(self, call: Call) -> str:
        if self.task:
            recall = call.onward.context_for(self.task, self.session or call.session)
            return recall.text or "Nothing bears on it closely. `search` looks further."
        if self.checkpoint:
            found = call.onward.checkpoint(self.session or call.session)
            return facts(call.onward.short_ref(found.session), found.advice)
        budget = self.budget and min(self.budget, _LARGEST_BUDGET)
        return call.onward.context(self.session or None, budget=budget, full=self.full).text


class Search(Tool, kw_only=True):
    """Search memories, docs and every agent's past sessions. Use it before asking what may have
    been answered, or debugging an error that may have been seen.
    """

    name: ClassVar = "search"
    needs_project: ClassVar = False
    query: Annotated[str, about('Plain words, a path, an error or a "phrase"')]
    kind: Annotated[str, one_of(KINDS)] = ""
    type: Annotated[str, about("Only memories of this type")] = ""
    agent: str = ""
    session: str = ""
    branch: str = ""
    since: Time = ""
    until: str = ""
    exact: Annotated[bool, about("Match a substring")] = False
    keyword: Annotated[bool, about("Words only, not meaning")] = False
    risk_aware: bool = False
    all_projects: bool = False
    team: Annotated[bool, about("Add colleagues' work")] = False
    limit: int = 8
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        everywhere = call.everywhere(self.all_projects)
        page = call.onward.search(**self.given(all_projects=everywhere, cursor=cursor))
        notice = page.notice and f"Note: {page.notice}"
        if not page.items:
            can_widen = call.onward.reach.is_wide and not everywhere
            wider = ", or all_projects=true" if can_widen else ""
            return lines(f"Nothing found. Try other words{wider}.", notice), None
        hits = (call.replies.hit(hit, everywhere) for hit in page.items)
        return lines(RECORD, *hits, notice), page.next_cursor


class Read(Tool, kw_only=True):
    """Open any ref: a message with its exchange, a session, memory, lesson, snapshot or doc."""

    name: ClassVar = "read"
    needs_project: ClassVar = False
    ref: str
    tools: Annotated[bool, about("With commands, edits and their output")] = False
    limit: int = 100
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        replies = call.replies
        match found := call.onward.show(**self.given(cursor=cursor)):
            case Conversation():
                return replies.conversation(found), found.next_cursor
            case MemoryDetail():
                return replies.memory_in_full(found), None
            case Lesson():
                return replies.lesson_in_full(found), None
            case Document():
                return lines(facts(found.ref, found.branch), found.content), None
            case Snapshot():
                return lines(replies.snapshot(found), *map(replies.todo, found.todos)), None


class List(Tool, kw_only=True):
    """List memories and todos (the default), or another kind. Lessons are this project's working
    commands, the user's rules, and fixes for errors.
    """

    name: ClassVar = "list"
    needs_project: ClassVar = False
    kind: Annotated[str, one_of(_LISTS)] = ""
    type: Annotated[str, one_of(TYPES)] = ""
    status: Annotated[str, about("Default: open ones. Or all")] = ""
    error: Annotated[str, about("Only lessons that match this output")] = ""
    tag: str = ""
    stale: bool = False
    agent: str = ""
    branch: str = ""
    since: str = ""
    until: str = ""
    all_projects: bool = False
    team: Annotated[bool, about("Add colleagues' sessions")] = False
    limit: int = 20
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        page = self._listing(call, {"limit": self.limit, "cursor": cursor})
        reach = call.onward.reach
        is_cut = self.kind.lower() in ("projects", "sources") and not reach.is_wide
        listed = lines(*page.items) or "There are none."
        return lines(listed, is_cut and call.has_project and reach.limits), page.next_cursor

    def _listing(self, call: Call, paging: dict[str, Any]) -> Page[str]:
        onward, replies = call.onward, call.replies
        everywhere = call.everywhere(self.all_projects)
        page: Page[Any]
        kind = self.kind.lower() or (self.error and "lessons")
        if self.branch or self.since or self.until or self.team:
            if kind not in ("", *_SESSIONS) or self.type or self.tag or self.status or self.stale:
                raise UsageError(
                    "branch, since, until and team apply only to sessions. Try `search`."
                )
            kind = "sessions"
        match kind:
            case "lessons" | "lesson":
                page = onward.lessons(self.error or None, all_projects=everywhere, **paging)
                shown = [replies.lesson(each, everywhere) for each in page.items]
                shown = shown and [RECORD, *shown]
            case "" | "memory" | "memories":
                page = onward.memories(
                    **self.given(
                        "kind",
                        "tag",
                        "error",
                        "team",
                        tags=self.tag,
                        all_projects=everywhere,
                        **paging,
                    )
                )
                shown = list(map(replies.memory, page.items))
            case _ if kind in _SESSIONS:
                others = "kind", "type", "status", "error", "tag", "stale"
                page = onward.sessions(**self.given(*others, all_projects=everywhere, **paging))
                shown = [replies.session(each, everywhere) for each in page.items]
            case "snapshots" | "snapshot":
                page = onward.snapshots(all_projects=everywhere, **paging)
                shown = list(map(replies.snapshot, page.items))
            case "projects":
                page = onward.projects(**paging)
                shown = [
                    facts(
                        each.project,
                        f"{each.sessions} sessions",
                        each.updated_at and times.local(each.updated_at),
                    )
                    for each in page.items
                ]
            case "sources":
                page = onward.sources(agent=self.agent or None, **paging)
                shown = [
                    facts(each.source, each.state, f"{each.messages} messages", each.warning)
                    for each in page.items
                ]
            case _:
                raise UsageError(f"Unknown kind {self.kind!r}. Choose from: {', '.join(_LISTS)}.")
        return Page(shown, page.next_cursor)


class ExplainFile(Tool, kw_only=True):
    """Find which sessions wrote a file, PATH:LINE or commit, why, and related memories."""

    name: ClassVar = "explain_file"
    path: str
    limit: int = 8
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        target = targets.parse(self.path, call.onward.root, call.onward.folder)
        path = call.inside_project(target.path)
        if target.lines:
            path += ":{}-{}".format(*target.lines)
        elif target.may_be_commit and ".." not in self.path and self.path[:1] != "~":
            path = self.path
        found = call.onward.explain(path, limit=self.limit, cursor=cursor)
        commit = found.commit
        entries = [
            *map(call.replies.memory, found.memories),
            *map(call.replies.file_session, found.items),
        ]
        heading = commit and f"Commit {commit.hash[:7]} {code(commit.subject)}"
        if not entries:
            return lines(heading, changes.untouched(found)), None
        text = lines(RECORD, heading, *entries, found.note)
        return text, found.next_cursor


class Replay(Tool, kw_only=True):
    """List what was asked, done, committed and left open, by day. Default: since the last
    snapshot.
    """

    name: ClassVar = "replay"
    since: Time = ""
    until: str = ""
    snapshot: str = ""
    diff: bool = False
    all_projects: bool = False
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        found = call.onward.replay(**self.given("cursor"))
        return call.replies.replay(found, self.all_projects), None
