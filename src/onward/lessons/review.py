"""Lessons as a person judges them: with the words of their evidence, and what became of each."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.text import one_line
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.lessons.catalogue import learnt
from onward.lessons.fixes import is_notable
from onward.lessons.model import KINDS, Lesson
from onward.memory.memories import Memory

_LONGEST_QUOTE = 300


class Evidence(Struct):
    ref: str
    agent: str
    title: str | None
    """Its session's."""
    at: str | None
    text: str
    """The start of the message, on one line."""


class Review(Struct):
    lesson: Lesson
    evidence: list[Evidence]
    dismissed: bool
    memory: str | None
    """The ref of the memory in force that says the same."""


def reviews(caller: Caller, memories: Sequence[Memory], only: str | None) -> list[Review]:
    """With `only`, the lesson of that whole ref, even if it is too minor to be listed."""
    catch_up(caller)
    [library] = learnt(caller, [caller.place.project], KINDS)
    sessions = Sessions.of(caller.home)
    kept = {each.content: each.ref for each in memories}
    return [
        Review(
            library.lesson(kind, found),
            list(_quoted(sessions, found.evidence)),
            library.is_dismissed(kind, found),
            kept.get(found.text),
        )
        for kind in KINDS
        for found in library.findings(kind, dismissed_too=True)
        if (
            only in library.refs(kind, found)
            if only
            else is_notable(found) or library.is_dismissed(kind, found)
        )
    ]


def _quoted(sessions: Sessions, evidence: list[str]) -> Iterator[Evidence]:
    for ref in evidence:
        try:
            stored = sessions.resolve(ref)
        except OnwardError:
            # It was erased a moment ago.
            continue
        agent, title = stored.session.agent, stored.session.title
        for message in sessions.messages(stored, [stored.number(sessions.split(ref)[1] or 0)]):
            text = one_line(message.text, _LONGEST_QUOTE)
            yield Evidence(ref, agent, title, message.at, text)
