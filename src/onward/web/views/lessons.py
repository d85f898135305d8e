"""What was learnt, and what hooks added to which session."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from starlette.responses import Response

from onward.api import Onward
from onward.base import refs
from onward.base.errors import OnwardError, UsageError
from onward.history.model import Session
from onward.web.visit import Visit


class Item(NamedTuple):
    """What an addition named."""

    kind: str
    text: str | None
    """None if it is gone."""


def show(visit: Visit) -> Response:
    return visit.page("lessons", reviews=visit.onward.review_lessons())


def one(visit: Visit) -> Response:
    """Where a lesson's ref opens."""
    lesson = visit.onward.lesson(visit.ref, dismissed=True)
    if moved := visit.moved_to(lesson.project):
        return moved
    return visit.page("lessons", reviews=visit.onward.review_lessons(lesson.ref))


def additions(visit: Visit) -> Response:
    onward = visit.onward
    page = onward.additions(session=visit.get("session"), cursor=visit.get("cursor"))
    session_of = cache(partial(_session, onward))
    return visit.page(
        "additions",
        page=page,
        session_of=session_of,
        item_of=cache(partial(_item, onward, session_of)),
        dismissed=onward.dismissals(),
    )


def _session(onward: Onward, ref: str) -> Session | None:
    """A session may be given something before its log is read, or have no log."""
    try:
        return onward.session(ref)
    except OnwardError:
        return None


def _item(onward: Onward, session_of: Callable[[str], Session | None], ref: str) -> Item:
    kind = refs.kind_of(ref)
    if kind == "session":
        session = session_of(refs.split_message(ref)[0])
        return Item(kind, (session.title or "Untitled") if session else None)
    try:
        if kind == "lesson":
            return Item(kind, onward.lesson(ref, dismissed=True).text)
        return Item(kind, onward.memory(ref).title if kind == "memory" else ref.partition(":")[2])
    except OnwardError:
        return Item(kind, None)


def act(visit: Visit) -> Response:
    onward, ref, action = visit.onward, visit.get("ref") or "", visit.get("action")
    if action == "keep" and refs.is_lesson(ref):
        onward.remember(source=ref)
    elif action == "dismiss" and refs.is_lesson(ref):
        onward.dismiss(ref)
    elif action in ("dismiss", "undo"):
        onward.feedback(ref, "dismissed" if action == "dismiss" else "helpful")
    else:
        raise UsageError("There is no such action.")
    # A rule that a memory now says is no lesson any more, so its own page is gone.
    return visit.done(visit.url("/lessons") if action == "keep" else visit.again())
