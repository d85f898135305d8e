"""Closing a session's work by hand. It is kept as a label, which travels and is backed up."""

from msgspec import Struct

from onward.base import times
from onward.base.hashes import stable_id
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.home.folder import Home
from onward.search.labels import REOPENED, RESOLVED, FeedbackStore, Label


class Resolution(Struct):
    ref: str
    title: str
    status: str
    """`resolved` or `active`."""


def _label_id(ref: str) -> str:
    return stable_id(ref, "resolution")


def set_resolved(
    home: Home, sessions: Sessions, feedback: FeedbackStore, typed: str, resolved: bool
) -> Resolution:
    session = sessions.resolve(typed).session
    home.reach.check_change(session.project)
    # It must take over even from one that a machine with a fast clock wrote.
    earlier = feedback.get(key := _label_id(session.ref))
    at = max(times.now(), (times.from_log(earlier and earlier.at) or 0) + 1)
    outcome = RESOLVED if resolved else REOPENED
    feedback.put(Label(key, session.ref, outcome, times.iso(at), None, session.updated_at))
    return Resolution(session.ref, session.title, "resolved" if resolved else "active")


def is_resolved(feedback: FeedbackStore, stored: Stored) -> bool:
    """Only as far as it had got then, by its own clock."""
    label = feedback.get(_label_id(stored.session.ref))
    if label is None or label.outcome != RESOLVED:
        return False
    return (stored.session.updated_at or "") <= (label.note or "")
