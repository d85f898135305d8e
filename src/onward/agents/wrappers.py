"""Telling a person's words from the tagged text that an agent's program puts around them."""

import re
from collections.abc import Container

_OPENING_TAG = re.compile(r"\s*<([A-Za-z][\w-]{0,60})(?: [^<>\n]{0,500})?>")


def unwrap(text: str, tags: Container[str]) -> tuple[str, str]:
    """Split a text into its injected blocks, at either end, and the words between them."""
    start = 0
    while (opening := _OPENING_TAG.match(text, start)) and opening[1] in tags:
        closing = text.find(f"</{opening[1]}>", opening.end())
        start = len(text) if closing < 0 else closing + len(opening[1]) + 3
    end = len(text.rstrip())
    while end > start and text[end - 1] == ">":
        tag = text[text.rfind("</", start, end) + 2 : end - 1]
        if tag not in tags or (opens := text.rfind(f"<{tag}>", start, end)) < 0:
            break
        end = opens
        while end > start and text[end - 1].isspace():
            end -= 1
    return (text[:start] + text[max(start, end) :]).strip(), text[start:end].strip()


def tagged(text: str, tag: str) -> str | None:
    """What the first `<tag>` holds."""
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip() if opened else None


def is_one_block(text: str) -> bool:
    """Whether the whole text is inside one tag, of whatever name."""
    opening = _OPENING_TAG.match(text)
    return bool(opening and text.rstrip().endswith(f"</{opening[1]}>"))
