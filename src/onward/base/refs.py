"""Refs: the names by which everything is opened, in full or by any unique prefix."""

import re
from collections.abc import Iterable, Sequence

from onward.base.errors import OnwardError
from onward.base.text import one_line, plain

AFTER_EVERY_PREFIX = "\U0010ffff"
_SHORT = 8
LESSON_LENGTH = 14
_KINDS = {"m-": "memory", "s-": "snapshot", "l-": "lesson"}


class UnknownRefError(OnwardError):
    def __init__(self, what: str, typed: str, why: str = "") -> None:
        super().__init__(
            "not_found", f"No {what} has the ref {one_line(typed, 80)!r}. {why}".strip()
        )


def tidy(typed: str) -> str:
    """A ref without what gets copied along with it."""
    return plain(typed).strip().strip("`'\"()[]<>,.…")


def kind_of(ref: str) -> str:
    if ref.startswith("doc:"):
        return "doc"
    return "session" if ":" in ref else _KINDS.get(ref[:2], "session")


def is_lesson(typed: str) -> bool:
    return kind_of(tidy(typed).lower()) == "lesson"


def split_message(ref: str) -> tuple[str, int | None]:
    found = re.fullmatch(r"(.+)/([0-9]{1,7})", ref)
    return (found[1], int(found[2])) if found else (ref, None)


def trunk(session: str) -> str:
    """The ref or native id of the session that this one is a side of, or else its own."""
    return re.sub(r"~[0-9a-f]{8}\Z", "", session) if "~" in session else session


def moved(native_id: str, number: int) -> str:
    """The id of the part of a session that went on in another repository."""
    return f"cd{number}-{native_id}"


def unmoved(session: str) -> str:
    """The ref or native id by which its agent knows a session that may be such a part."""
    return re.sub(r"(^|:)cd[0-9]{1,4}-(?=.)", r"\1", session, count=1)


def shortened(ref: str, others: Iterable[str | None]) -> str:
    """A prefix that tells a ref from its neighbours in sort order, with room for more to come."""
    start = re.match(r"[ms]-|[^:]*:(?:agent-|cd[0-9]{1,4}-|rollout-|ses_|session_|task-)?", ref)
    length = (start.end() if start else 0) + _SHORT
    # A version 7 UUID starts with its time, so all that are made within a minute share 8 digits.
    if re.match(r"-[0-9a-f]{4}-7", ref[length:]) and ref[length - _SHORT : length].startswith("01"):
        length += 5
    shared = max((_shared_length(ref, each) for each in others if each), default=0)
    length = max(length, shared + 2) if shared >= length else length
    short = ref[:length]
    return short if short[-1:].isalnum() and len(ref) - length > 4 else _to_letter(ref, length)


def _shared_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def _to_letter(ref: str, length: int) -> str:
    rest = re.match(r"[\W_]*.|", ref[length:])
    return ref[: length + len(rest[0])] if rest and len(ref) - length > 4 else ref


def only_match(typed: str, matches: Sequence[str], what: str) -> str:
    if typed in matches:
        return typed
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise UnknownRefError(what, typed)
    some = ", ".join(matches[:5])
    raise OnwardError(
        "ambiguous_ref", f"{typed} fits more than one {what}: {some}. Type more of it."
    )
