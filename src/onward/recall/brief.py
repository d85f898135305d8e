"""The brief: what the next agent should know before it starts."""

from msgspec import Struct

from onward.base import times
from onward.base.errors import UsageError
from onward.base.text import counted, one_line, printable
from onward.history.sessions import Stored
from onward.recall.gist import size
from onward.recall.handoff import Handoff, Record, recent_sessions
from onward.recall.handoff_text import HandoffText, why_it_stopped
from onward.recall.layout import BYTES_PER_TOKEN, Layout, code
from onward.stores import Stores

DEFAULT_BUDGET = 1_000
_STILL_OF_INTEREST = 2 * times.DAY


class Brief(Struct):
    text: str
    tokens: int
    project: str
    handoff: Handoff | None
    behind: int
    """How many changed logs were not read in time."""


def build_brief(
    stores: Stores, session: str | None = None, budget: int = DEFAULT_BUDGET, full: bool = False
) -> Brief:
    if budget < 1:
        raise UsageError("The budget must be at least 1 token.")
    with stores.history.reading():
        latest = [stores.sessions.resolve(session)] if session else recent_sessions(stores)
        project = (session and latest[0].session.project) or stores.place.project
        layout = Layout(one_line(printable(project.rpartition("/")[2] or project), 60))
        if stores.behind:
            note = f"{counted(stores.behind, 'log')} not read in time: this may be outdated."
            layout.offer(layout.section(), [(11, note)])
        handoff = None
        if latest:
            record = Record(stores, latest[0])
            handoff = record.handoff()
            text = HandoffText(layout, record, handoff)
            if full or handoff.ended != "completed":
                text.in_full()
            else:
                text.finished()
            _also_unfinished(stores, layout, latest)
        else:
            layout.offer(layout.section(), [(0, "No agent has worked in this folder yet.")])
    fitted = layout.fit(budget)
    return Brief(fitted, -(-size(fitted) // BYTES_PER_TOKEN), project, handoff, stores.behind)


def _also_unfinished(stores: Stores, layout: Layout, latest: list[Stored]) -> None:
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
            opener = f"`onward context --session {stores.sessions.short(session.ref)}`"
            layout.offer(section, [(37 + len(section.entries) * 10, f"{line} {opener}")])
