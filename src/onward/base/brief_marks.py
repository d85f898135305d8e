"""The lines by which Onward knows its own brief when it comes back in a log."""

import re

OPENING = "# Onward brief"
CLOSING = "(End of Onward brief.)"
HANDOFF = "## Unfinished work:"


def split_brief(text: str) -> tuple[str, str]:
    """The brief inside a text, if any, and the words around it."""
    if OPENING not in text or not (start := re.search(rf"{OPENING}: .{{0,200}}\r?\n", text)):
        return "", text
    closing = text.find(CLOSING, start.start())
    end = len(text) if closing < 0 else closing + len(CLOSING)
    return text[start.start() : end], (text[: start.start()] + text[end:]).strip()


def handed_off_session(text: str) -> str | None:
    found = re.search(rf"(?m)^{HANDOFF} (\S+)", text) if OPENING in text else None
    return found[1] if found else None
