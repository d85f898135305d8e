"""Opening a session or one of its messages, page by page."""

from msgspec import Struct

from onward.base import refs, times
from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.history.model import Filter, Message, Session, Stored
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions

# In a long exchange, this many messages before the one asked for, so that it is on the first page.
_LEAD_IN = 15
# A page ends with the message that takes it past this many characters.
_PAGE_TEXT = 8_000_000


class Conversation(Struct):
    """A page of messages, with the session they are from."""

    items: list[Message]
    next_cursor: str | None
    session: Session
    subagents: list[str]


class Stretch(Struct):
    """Consecutive messages of every role, each call with all of its output."""

    items: list[Message]
    session: Session
    subagents: list[Session]
    first: int
    last: int
    start: int
    """The number of the session's first own message."""
    started_after: dict[str, int]
    """For each subagent's ref, the number of the message that it follows."""


def read_stretch(sessions: Sessions, typed: str, first: int | None, count: int) -> Stretch:
    """From `first` on, or else from a little before the message that the ref names."""
    with sessions.db.reading():
        stored = sessions.resolve(typed)
        session, label = stored.session, sessions.split(typed)[1]
        start = stored.inherited + 1 if sessions.get(session.forked_from) else 1
        if first is None and label is not None:
            number = _call_or_own_number(stored, _message(sessions, stored, label))
            start = min(start, number)
            first = max(sessions.exchange(stored, number)[0], number - count // 2)
        first = min(max(start, first or 0), max(start, session.messages))
        last = min(first + count - 1, session.messages)
        shown = [
            each for each in sessions.messages(stored, range(first, last + 1)) if not each.call
        ]
        calls = (each for each in shown if each.role == "tool" and each.kind != "result")
        output = [result for call in calls for result in sessions.results(stored, call)]
        children = [child.session for child in sessions.children(session.ref, with_tokens=True)]
        began = {child.ref: times.from_log(child.started_at) or 0 for child in children}
        after = {ref: max(start, sessions.number_at(stored, at)) for ref, at in began.items()}
    items = sorted(shown + output, key=lambda each: each.number)
    return Stretch(items, session, children, first, last, start, after)


def _message(sessions: Sessions, stored: Stored, label: int) -> Message:
    for message in sessions.messages(stored, [stored.number(label)]):
        return message
    session = stored.session
    reason = f"{session.ref} has no message {label}. Its last is {stored.label(session.messages)}."
    raise OnwardError("not_found", reason)


def _call_or_own_number(stored: Stored, message: Message) -> int:
    return stored.number(refs.split_message(message.call or message.ref)[1] or 0)


def read_session(
    sessions: Sessions, typed: str, tools: bool, limit: int, cursor: str | None
) -> Conversation:
    with sessions.db.reading():
        stored = sessions.resolve(typed)
        session = stored.session
        label = sessions.split(typed)[1]
        pager = Pager((session.ref, label, tools), limit, cursor)
        if label is None:
            # Copied turns are read in the session they came from, if that is here.
            first = stored.inherited + 1 if sessions.get(session.forked_from) else 1
            numbers = sessions.numbers(stored, first, MAX_NUMBER, tools)
        else:
            opened = _message(sessions, stored, label)
            number = opened.number
            wanted = {number, _call_or_own_number(stored, opened)}
            wanted |= {each.number for each in sessions.results(stored, opened)}
            first, last = sessions.exchange(stored, number)
            numbers = sorted({*sessions.numbers(stored, first, last, tools), *wanted})
            if (position := numbers.index(number)) > _LEAD_IN:
                numbers = [numbers[0], *numbers[position - _LEAD_IN + 1 :]]
        items = _as_many_as_fit(sessions, stored, pager.page(numbers, int).items)
        pager.limit = len(items) or pager.limit
        subagents = [child.session.ref for child in sessions.children(session.ref)]
        return Conversation(items, pager.page(numbers, int).next_cursor, session, subagents)


def _as_many_as_fit(sessions: Sessions, stored: Stored, numbers: list[int]) -> list[Message]:
    items: list[Message] = []
    room = _PAGE_TEXT
    for number in numbers:
        for message in sessions.messages(stored, [number]):
            items.append(message)
            room -= len(message.text)
        if room < 0:
            break
    return items


def session_page(sessions: Sessions, scope: Filter, subagents: bool, pager: Pager) -> Page[Session]:
    with sessions.db.reading():
        page = pager.page(sessions.listed(scope, subagents), int)
        return Page([sessions.by_id(each).session for each in page.items], page.next_cursor)
