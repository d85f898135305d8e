"""Labelling search hits, and moving down those that have misled."""

from collections import Counter

from msgspec import structs

from onward.base import times
from onward.base.errors import UsageError
from onward.base.hashes import stable_id
from onward.base.text import clean, one_line
from onward.memory.memories import Memories
from onward.memory.revision import new_id
from onward.memory.vocabulary import choice
from onward.search.labels import Label
from onward.stores import Stores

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


def reliabilities(stores: Stores) -> dict[str, float]:
    labels = [each for each in stores.feedback.all() if each.outcome in OF_A_HIT]
    helpful = Counter(each.ref for each in labels if each.outcome == "helpful")
    counts = Counter(each.ref for each in labels)
    return {ref: _reliability(helpful[ref], count) for ref, count in counts.items()}


def shown(stores: Stores, labels: list[Label]) -> list[Feedback]:
    known = reliabilities(stores)
    return [
        Feedback(**structs.asdict(each), reliability=known.get(each.ref, 1.0)) for each in labels
    ]


def _hit_named(stores: Stores, typed: str) -> str:
    match stores.kind_of(typed):
        case "memory":
            return Memories(stores).resolve(typed)[1].memory
        case "doc":
            from onward.docs.documents import Documents

            return Documents(stores).open(typed).ref
        case "session" if number := stores.sessions.split(typed)[1]:
            stored = stores.sessions.resolve(typed)
            if stores.sessions.messages(stored, [number]):
                return f"{stored.session.ref}/{number}"
    raise UsageError(f"{one_line(typed, 80)} is no message, memory or doc. Give a hit's own ref.")


def label(
    stores: Stores, typed: str, outcome: str, query: str | None, note: str | None
) -> Feedback:
    outcome = choice("outcome", outcome, OF_A_HIT + OF_A_CHECKPOINT, {})
    is_hit = outcome in OF_A_HIT
    ref = _hit_named(stores, typed) if is_hit else stores.sessions.resolve(typed).session.ref
    query, note = (clean(text, _LONGEST_TEXT) if text else None for text in (query, note))
    key = stable_id(ref, query.lower().split()) if query else new_id()
    stores.feedback.put(made := Label(key, ref, outcome, times.iso(times.now()), query, note))
    return shown(stores, [made])[0]
