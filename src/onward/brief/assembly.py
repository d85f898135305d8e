"""The brief: what the next agent should know before it starts."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct, json

from onward.base import deadline, times
from onward.base.errors import EXPECTED, OnwardError, UsageError
from onward.base.text import clean, counted, one_line, printable
from onward.brief import priorities
from onward.brief.choice import Choice, Chosen
from onward.brief.handoff import Handoff, Record
from onward.brief.latest import recent_sessions
from onward.brief.layout import Layout, code, listing
from onward.brief.lesson_text import learnt, offer_lessons
from onward.brief.memory_text import MemoryText
from onward.brief.other_sessions import offer_other_sessions
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.config import DEFAULT_BUDGET, UNFINISHED_BUDGET
from onward.lessons.model import Lesson
from onward.memory.memories import Memories
from onward.words.gist import BYTES_PER_TOKEN
from onward.words.sentences import size

# Hosts keep only a preview of a reply of over 10,000 bytes, and it has a line for the user too.
_MOST_HOOK_BYTES = 9_000
# A hook leaves the rest to its work in the background.
_LEARNING_SECONDS = 0.4
_RESOLVED = "Its work is no longer open: it was resolved, committed or taken over since."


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


def fits_a_hook(brief: Brief) -> bool:
    return len(json.encode(brief.text)) <= _MOST_HOOK_BYTES


def for_a_hook(brief: Brief, made: Callable[[int], Brief]) -> Brief:
    """Made again with less room while its escapes take it over what hosts accept."""
    budget = brief.tokens
    while not fits_a_hook(brief):
        brief = made(budget := budget * 4 // 5)
    return brief


def build_brief(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    session: str | None = None,
    budget: int | None = None,
    full: bool = False,
) -> Brief:
    if budget is not None and budget < 1:
        raise UsageError("The budget must be at least 1 token.")
    caller.unread.clear()
    project = (session and sessions.resolve(session).session.project) or caller.place.project
    lessons = learnt(caller, project, caller.catch_up_seconds)
    with sessions.db.reading():
        if session:
            named = sessions.resolve(session)
            chosen = Chosen(named, is_open=named.session.ended != "completed")
        else:
            chosen = Choice(caller, sessions).when_asked()
        return _assemble(caller, sessions, memories, project, chosen, lessons, budget, full)


def brief_at_start(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    starting: str,
    budget: int | None,
    has_brief: bool,
    is_cleared: bool = False,
    asked: tuple[str, int] | None = None,
) -> Brief:
    """For the session with this ref. One that is resumed hears only of work done since.

    `asked` is a session that `continue` printed a command for, and when. The command's prompt
    would have the agent read a second brief, unless this one is about that session.
    """
    lessons = learnt(caller, caller.place.project, _LEARNING_SECONDS)
    with sessions.db.reading():
        own, left_at = sessions.get(starting), 0
        if own and sessions.last(own, "reply"):
            left_at = times.from_log(own.session.updated_at) or 0
        elif own and own.started_by == "brief":
            # Its log shows that its first prompt holds a brief, or points to one.
            left_at, has_brief = times.now(), True
        choice = Choice(caller, sessions, leave_out=starting, even_if_asking=True)
        named = sessions.get(asked[0]) if asked and not left_at else None
        if named and asked and choice.is_as_it_was(named, asked[1]):
            chosen = Chosen(named, is_open=True)
        else:
            chosen = choice.at_start(own, left_at, is_cleared)
        return _assemble(
            caller,
            sessions,
            memories,
            caller.place.project,
            chosen,
            lessons,
            budget,
            known_until=left_at if has_brief else 0,
            starting=starting,
        )


def recap(
    caller: Caller, sessions: Sessions, memories: Memories, compacted: str, budget: int
) -> Brief:
    """What the session with this ref has just lost from its context."""
    lessons = learnt(caller, caller.place.project, _LEARNING_SECONDS)
    with sessions.db.reading():
        own = sessions.part_in(caller.home.projects.names(caller.place.project), compacted)
        return _assemble(
            caller,
            sessions,
            memories,
            caller.place.project,
            Chosen(own),
            lessons,
            budget,
            is_own=True,
        )


def _assemble(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    project: str,
    chosen: Chosen,
    lessons: list[Lesson],
    budget: int | None,
    full: bool = False,
    is_own: bool = False,
    known_until: int = 0,
    starting: str | None = None,
) -> Brief:
    budget = budget or (UNFINISHED_BUDGET if chosen.is_open else DEFAULT_BUDGET)
    layout = Layout(budget)
    handoff = None
    told = []
    if lead := chosen.lead:
        # Late, as a start with no session to tell of needs none of the modules behind it.
        from onward.brief.handoff_text import HandoffText, why_it_stopped

        record = Record(caller, sessions, lead)
        handoff = record.handoff()
        text = HandoffText(layout, record, handoff)
        if is_own:
            text.as_recap()
        elif full or chosen.is_open:
            text.in_full()
        else:
            text.finished()
            if handoff.ended != "completed":
                layout.offer(layout.section(), priorities.NOTHING_KNOWN.worded(_RESOLVED))
        about = "this session before compaction" if is_own else why_it_stopped(lead)
        told.append(about if is_own else f"{about} ({one_line(handoff.title, 50)})")
    remembered = MemoryText(caller, memories, layout, project, known_until)
    remembered.saved_handoff(handoff, starting)
    offer_other_sessions(sessions, layout, chosen)
    if chosen.elsewhere and not lead:
        told.append(f"{counted(len(chosen.elsewhere), 'session')} on other branches")
    remembered.facts()
    if not known_until:
        offer_lessons(layout, lessons, handoff.session if handoff else None, remembered.contents)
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
    from onward.brief.handoff_text import HandoffText

    latest = (
        [sessions.resolve(session)]
        if session
        else recent_sessions(caller, sessions, even_if_asking=True)
    )
    if not latest:
        raise OnwardError(
            "not_found",
            "This project has no session to build a handoff from. Write the note yourself.",
        )
    layout, record = Layout(), Record(caller, sessions, latest[0])
    HandoffText(layout, record, record.handoff(), for_later=True).in_full()
    return (
        record.session.ref,
        record.session.title,
        clean(layout.body(DEFAULT_BUDGET * BYTES_PER_TOKEN)),
    )


def _docs(caller: Caller, layout: Layout, project: str) -> None:
    from onward.docs.documents import Documents

    is_here = project == caller.place.project
    documents = Documents.of(caller, None if is_here else caller.home.projects.main_place(project))
    section = layout.section("## Docs (`onward docs load`, or `docs_read`)")
    for docs in sorted(documents.sets, key=lambda each: each is not documents.active):
        view, branch = documents.view(docs)
        lead = f"- {code(documents.label(docs))}, on branch {code(branch or 'HEAD')}"
        part = priorities.ACTIVE_DOCS if docs is documents.active else priorities.OTHER_DOCS
        layout.offer(section, part.sized(partial(listing, lead, view.names(), empty="no files")))
