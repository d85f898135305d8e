"""The text of a tool's result, as the log and a hook both get it."""

import re

from onward.base.brief_marks import without_recall

_UNTRUSTED = re.compile(r"(?s)\s*<untrusted_context>\n?(.*)</untrusted_context>\s*")
# Anchored to the end, since a command may print such lines too.
_TRAILER = re.compile(
    r"(?:\nExit Code: (?P<status>\S+))?(?:\nSignal: (?P<signal>\S+))?"
    r"(?:\nBackground PIDs: .*)?(?P<group>\nProcess Group PGID: .*)?\Z"
)
_TRAILER_WIDTH = 400
_NOT_FINISHED = re.compile(r"Command (?:moved to background|is running|was (?:\w+ )?cancelled)")


def unwrapped(text: str) -> str:
    wrapped = _UNTRUSTED.fullmatch(text := without_recall(text))
    return wrapped[1] if wrapped else text


def command_outcome(text: str, failed: bool) -> tuple[str, int | None]:
    """A command that fails is logged as a success, and only its text has the status."""
    trailer = _TRAILER.search(text, max(0, len(text) - _TRAILER_WIDTH))
    assert trailer is not None
    text = text.removesuffix(trailer["group"] or "").removeprefix("Output: ")
    if stated := trailer["status"]:
        return text, int(stated) if re.fullmatch(r"-?\d{1,10}", stated) else None
    return text, None if failed or trailer["signal"] or _NOT_FINISHED.match(text) else 0
