"""The brief: what the next agent should know before it starts."""

from functools import partial

from msgspec import Struct

from onward.base import deadline, times
from onward.base.errors import EXPECTED, OnwardError, UsageError
from onward.base.text import clean, counted, one_line, printable
from onward.brief import priorities
from onward.brief.handoff import Handoff, Record
from onward.brief.handoff_text import HandoffText, why_it_stopped
from onward.brief.latest import recent_sessions
from onward.brief.layout import Layout, code, inline, listing
from onward.brief.memory_text import MemoryText
from onward.history.sessions import Sessions, Stored
from onward.home.caller import Caller
from onward.home.config import DEFAULT_BUDGET
from onward.memory.memories import Memories
from onward.words.gist import BYTES_PER_TOKEN, size

_RECAP_BUDGET = 1_500
_STILL_OF_INTEREST = 2 * times.DAY


class Brief(Struct):
    text: str
    tokens: int
    project: str
    handoff: Handoff | None
    left_out: int
    """How many memories did not fit."""
    behind: int
    """How many changed logs were not read in time."""
    is_empty: bool
    summary: str
    """What it holds, in one line."""


def build_brief(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    session: str | None = None,
    budget: int = DEFAULT_BUDGET,
    full: bool = False,
) -> Brief:
    if budget < 1:
        raise UsageError("The budget must be at least 1 token.")
    caller.unread.clear()
    with sessions.db.reading():
        latest = [sessions.resolve(session)] if session else recent_sessions(caller, sessions)
        project = (session and latest[0].session.project) or caller.place.project
        return _assemble(caller, sessions, memories, project, latest, budget, full)


def brief_at_start(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    starting: str,
    budget: int,
    has_brief: bool,
) -> Brief:
    """For the session with this ref. One that is resumed hears only of work done since."""
    known_until = 0
    with sessions.db.reading():
        latest = recent_sessions(caller, sessions, leave_out=starting, even_if_asking=True)
        if (own := sessions.get(starting)) and sessions.last(own, "reply"):
            left_at = own.session.updated_at or ""
            latest = [each for each in latest if (each.session.updated_at or "") > left_at]
            known_until = (times.from_log(left_at) or 0) if has_brief else 0
        return _assemble(
            caller,
            sessions,
            memories,
            caller.place.project,
            latest,
            budget,
            known_until=known_until,
            starting=starting,
        )


def recap(
    caller: Caller, sessions: Sessions, memories: Memories, compacted: str, budget: int
) -> Brief:
    """What the session with this ref has just lost from its context."""
    with sessions.db.reading():
        own = sessions.part_in(caller.home.projects.names(caller.place.project), compacted)
        budget = max(budget, _RECAP_BUDGET)
        return _assemble(
            caller,
            sessions,
            memories,
            caller.place.project,
            [own] if own else [],
            budget,
            is_own=True,
        )


def _assemble(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    project: str,
    latest: list[Stored],
    budget: int,
    full: bool = False,
    is_own: bool = False,
    known_until: int = 0,
    starting: str | None = None,
) -> Brief:
    layout = Layout(budget)
    handoff = None
    told = []
    if latest:
        record = Record(caller, sessions, latest[0])
        handoff = record.handoff()
        text = HandoffText(layout, record, handoff)
        if is_own:
            text.as_recap()
        elif full or handoff.ended != "completed":
            text.in_full()
        else:
            text.finished()
        about = "this session before compaction" if is_own else why_it_stopped(latest[0])
        told.append(about if is_own else f"{about} ({one_line(handoff.title, 50)})")
    remembered = MemoryText(caller, memories, layout, project, known_until)
    remembered.saved_handoff(handoff, starting)
    if latest:
        _also_unfinished(sessions, layout, latest)
    remembered.facts()
    if not known_until and caller.home.has_docs:
        with deadline.optional("docs", caller.unread):
            try:
                _docs(caller, layout, project)
            except EXPECTED:
                caller.unread.append("docs")
    is_empty = layout.is_empty
    if is_empty and not caller.unread:
        layout.offer(
            layout.section(),
            priorities.NOTHING_KNOWN.worded("No agent has worked here, and nothing is remembered."),
        )
    if caller.behind:
        note = f"{counted(caller.behind, 'log')} not read in time: this may be outdated."
        layout.offer(layout.section(), priorities.LOGS_NOT_READ.worded(note))
    if caller.unread:
        note = f"Not read, and so left out: {', '.join(caller.unread)}."
        layout.offer(layout.section(), priorities.LOGS_NOT_READ.worded(note))
    fitted = layout.fit(one_line(printable(project.rpartition("/")[2] or project), 60), budget)
    tokens = -(-size(fitted) // BYTES_PER_TOKEN)
    if remembered.shown:
        told.append(counted(remembered.shown, "memory", "memories"))
    summary = printable(f"Onward: {'; '.join([*told, f'{tokens:,} tokens'])}.")
    return Brief(
        fitted, tokens, project, handoff, layout.left_out, caller.behind, is_empty, summary
    )


def handoff_from_log(
    caller: Caller, sessions: Sessions, session: str | None
) -> tuple[str, str, str]:
    """The ref of the latest or the given session, a title, and its handoff as a memory's text."""
    latest = (
        [sessions.resolve(session)]
        if session
        else recent_sessions(caller, sessions, even_if_asking=True)
    )
    if not latest:
        raise OnwardError("not_found", "No session here to build a handoff from. Give its text.")
    layout, record = Layout(), Record(caller, sessions, latest[0])
    HandoffText(layout, record, record.handoff(), for_later=True).in_full()
    return (
        record.session.ref,
        record.session.title,
        clean(layout.body(DEFAULT_BUDGET * BYTES_PER_TOKEN)),
    )


def _also_unfinished(sessions: Sessions, layout: Layout, latest: list[Stored]) -> None:
    """A quick question in between must not hide the work that was cut off before it."""
    section = layout.section("## Also cut off here")
    taken_over = [each.continues or each.session.forked_from for each in latest]
    newest = times.from_log(latest[0].session.updated_at) or 0
    for stored in latest[1:]:
        session = stored.session
        is_recent = newest - (times.from_log(session.updated_at) or 0) < _STILL_OF_INTEREST
        is_open = session.ended != "completed" and stored.end_detail != "interrupted"
        if is_recent and is_open and not session.ref.startswith(tuple(filter(None, taken_over))):
            line = f"- {code(session.title, 70)}: {why_it_stopped(stored)}."
            opener = f"`onward context --session {inline(sessions.short(session.ref))}`"
            part = priorities.ALSO_CUT_OFF.nth(len(section.entries))
            layout.offer(section, part.worded(f"{line} {opener}"))


def _docs(caller: Caller, layout: Layout, project: str) -> None:
    from onward.docs.documents import Documents

    is_here = project == caller.place.project
    documents = Documents(caller, None if is_here else caller.home.projects.main_place(project))
    section = layout.section("## Docs (`onward docs load`, or `docs_read`)")
    for docs in sorted(documents.sets, key=lambda each: each is not documents.active):
        view, branch = documents.view(docs)
        lead = f"- {code(documents.label(docs))}, on branch {code(branch or 'HEAD')}"
        part = priorities.ACTIVE_DOCS if docs is documents.active else priorities.OTHER_DOCS
        layout.offer(section, part.sized(partial(listing, lead, view.names(), empty="no files")))
