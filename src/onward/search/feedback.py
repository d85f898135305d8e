"""Labelling search hits, and moving down those that have misled."""

from collections import Counter

from msgspec import structs

from onward.base import refs, times
from onward.base.errors import UsageError
from onward.base.hashes import stable_id
from onward.base.text import clean, one_line
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories
from onward.memory.revision import new_id
from onward.memory.vocabulary import choice
from onward.search.labels import FeedbackStore, Label
from onward.search.lookup import kind_of

OF_A_HIT = ("helpful", "unhelpful", "stale", "incorrect", "superseded")
OF_A_CHECKPOINT = ("started_new_session", "saved_handoff", "continued", "dismissed")
_LEAST_LABELS = 3
_LONGEST_TEXT = 2_000


class Feedback(Label):
    reliability: float
    """Of what it labels, from all its labels."""


def _reliability(helpful: int, labels: int) -> float:
    """From 1 towards the share of helpful labels, the further the more there are."""
    if labels < _LEAST_LABELS:
        return 1.0
    trust = labels / (labels + 5)
    return round(1 - trust + trust * (helpful + 1) / (labels + 2), 4)


def reliabilities(feedback: FeedbackStore) -> dict[str, float]:
    labels = [each for each in feedback.all() if each.outcome in OF_A_HIT]
    helpful = Counter(each.ref for each in labels if each.outcome == "helpful")
    counts = Counter(each.ref for each in labels)
    return {ref: _reliability(helpful[ref], count) for ref, count in counts.items()}


def shown(feedback: FeedbackStore, labels: list[Label]) -> list[Feedback]:
    known = reliabilities(feedback)
    return [
        Feedback(**structs.asdict(each), reliability=known.get(each.ref, 1.0)) for each in labels
    ]


def _hit_named(caller: Caller, sessions: Sessions, memories: Memories, typed: str) -> str:
    match kind_of(caller.home, typed):
        case "memory":
            return memories.resolve(typed)[1].memory
        case "doc":
            from onward.docs.documents import Documents

            return Documents.of(caller).open(typed).ref
        case "session" if number := sessions.split(typed)[1]:
            stored = sessions.resolve(typed)
            if sessions.messages(stored, [stored.number(number)]):
                return f"{stored.session.ref}/{number}"
    raise UsageError(
        f"{one_line(typed, 80)} is not a message, memory or doc. Give a search hit's ref."
    )


def _whole_session(
    caller: Caller, sessions: Sessions, feedback: FeedbackStore, typed: str, outcome: str
) -> str | None:
    """A session is no hit, but it can be dismissed, and calling it helpful takes that back."""
    if kind_of(caller.home, typed) != "session" or sessions.split(typed)[1] is not None:
        return None
    ref = sessions.resolve(typed).session.ref
    was_dismissed = any((each.ref, each.outcome) == (ref, "dismissed") for each in feedback.all())
    return ref if outcome == "dismissed" or (outcome == "helpful" and was_dismissed) else None


def label(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    feedback: FeedbackStore,
    typed: str,
    outcome: str,
    query: str | None,
    note: str | None,
) -> Feedback:
    """A lesson's ref must be whole, and known to exist."""
    outcome = choice("outcome", outcome, OF_A_HIT + OF_A_CHECKPOINT, {})
    if outcome in OF_A_CHECKPOINT and outcome != "dismissed":
        ref = sessions.resolve(typed).session.ref
    elif refs.is_lesson(typed):
        ref = typed
    elif session := _whole_session(caller, sessions, feedback, typed, outcome):
        ref = session
    else:
        ref = _hit_named(caller, sessions, memories, typed)
    query, note = (clean(text, _LONGEST_TEXT) if text else None for text in (query, note))
    key = stable_id(ref, query.lower().split()) if query else new_id()
    feedback.put(made := Label(key, ref, outcome, times.iso(times.now()), query, note))
    return shown(feedback, [made])[0]
