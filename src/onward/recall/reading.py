"""Opening a session or one of its messages, page by page."""

from msgspec import Struct

from onward.base import refs
from onward.base.errors import OnwardError
from onward.base.paging import Pager
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Message, Session
from onward.stores import Stores

# In a long exchange, this many messages before the one asked for, so that it is on the first page.
_LEAD_IN = 15


class Conversation(Struct):
    """A page of messages, with the session they are from."""

    items: list[Message]
    next_cursor: str | None
    session: Session
    subagents: list[str]


def read_session(
    stores: Stores, typed: str, tools: bool, limit: int, cursor: str | None
) -> Conversation:
    sessions = stores.sessions
    with stores.history.reading():
        stored = sessions.resolve(typed)
        session = stored.session
        number = sessions.split(typed)[1]
        pager = Pager((session.ref, number, tools), limit, cursor)
        if number is None:
            # Copied turns are read in the session they came from, if that is here.
            first = stored.inherited + 1 if sessions.get(session.forked_from) else 1
            numbers = sessions.numbers(stored, first, MAX_NUMBER, tools)
        else:
            if not (opened := sessions.messages(stored, [number])):
                message = f"{session.ref} has no message {number}. Its last is {session.messages}."
                raise OnwardError("not_found", message)
            wanted = {number, *(each.number for each in sessions.results(stored, opened[0]))}
            if opened[0].call:
                wanted.add(refs.split_message(opened[0].call)[1] or number)
            first, last = sessions.exchange(stored, number)
            numbers = sorted({*sessions.numbers(stored, first, last, tools), *wanted})
            if (position := numbers.index(number)) > _LEAD_IN:
                numbers = [numbers[0], *numbers[position - _LEAD_IN + 1 :]]
        page = pager.page(numbers, int)
        subagents = [child.session.ref for child in sessions.children(session.ref)]
        return Conversation(
            sessions.messages(stored, page.items), page.next_cursor, session, subagents
        )
