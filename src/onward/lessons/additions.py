"""What a hook adds at a prompt or after a failure: its frame, and what must not be added."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from onward.base import refs
from onward.base.brief_marks import RECALL_CLOSING, RECALL_OPENING, defused
from onward.base.text import printable
from onward.home.folder import Home
from onward.search.labels import FeedbackStore, Label

MOST_BYTES = 1_200
"""Of all that a hook adds at once, with its frame: 300 tokens."""
DISMISSED = "dismissed"


class Addition(NamedTuple):
    ref: str
    """In full: a session, a message, a memory, a doc or a lesson."""
    text: str
    """Plain lines that name the ref. The frame quotes them."""


def _quoted(addition: Addition) -> str:
    lines = defused(printable(addition.text)).splitlines()
    return "".join(f"> {line.rstrip()}\n" for line in lines if line.strip())


def framed(additions: Iterable[Addition]) -> str:
    """As a quotation that none of their lines can leave. Empty if there are none."""
    body = ">\n".join(map(_quoted, additions))
    return f"{RECALL_OPENING}\n{defused(body)}{RECALL_CLOSING}\n" if body else ""


def fitted(additions: Iterable[Addition]) -> list[Addition]:
    """Those that have room in one frame. Only a first that is too long by itself is cut."""
    kept: list[Addition] = []
    for each in additions:
        while not kept and (over := len(framed([each]).encode()) - MOST_BYTES) > 0:
            end = f"… ({each.ref[:200]})"
            room = len(each.text.encode()) - min(over, len(each.text) // 2) - len(end.encode())
            each = Addition(each.ref, each.text.encode()[:room].decode(errors="ignore") + end)
        if len(framed([*kept, each]).encode()) <= MOST_BYTES:
            kept.append(each)
    return kept


def verdicts(home: Home) -> dict[str, Label]:
    """For each ref, the latest feedback that dismissed it or took that back."""
    labels = reversed(FeedbackStore.of(home).all())
    return {each.ref: each for each in labels if each.outcome in (DISMISSED, "helpful")}


def dismissed(home: Home) -> set[str]:
    """The refs that `feedback` dismissed, and has not called helpful since."""
    return {ref for ref, label in verdicts(home).items() if label.outcome == DISMISSED}


def is_among(ref: str, others: Collection[str]) -> bool:
    """A session's ref stands for its messages too."""
    is_message = refs.kind_of(ref) == "session" and "/" in ref
    return ref in others or (is_message and refs.split_message(ref)[0] in others)
