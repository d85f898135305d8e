"""Pieces of pattern for how values and lines are written."""

import re
from functools import cache

from onward.base.redaction.values import Span

compiled = cache(re.compile)
"""Late, so that a hook pays only for the patterns that it needs."""

QUOTE = r"(?:\\{0,7}[\"'`]|&quot;)"
BREAK = (
    r"[ \t]{0,40}+(?:\r?\n|(?:\\r)?\\{1,4}n)"
    # What a diff, `grep -n`, `cat -n`, a log, a comment or a quotation puts before a line.
    r"(?:[\w./-]{1,200}?[:-]\d{1,7}[:-]|\d{4}-\d\d-\d\dT[\d:.]{8,20}Z|[\w-]{1,60} {1,20}\|"
    r"|[\w/-]{1,200}+\.[a-z]{1,10}-| {0,8}\d{1,7}[:\t→|-])?(?:[-+>#]{1,3}|//)?[ \t>]{0,80}+"
)
SPACE = rf"(?:[ \t]{{1,40}}+(?:[\\`^]{BREAK})?)"
"""Between the words of a command, which may go on in the next line."""
_QUOTED = rf"(?:[bru@]|\[ ?)?({QUOTE}|[“«「])((?:(?!\1)[^\n”»」]){{1,4000}}+)(?:\1|[”»」])"
_BARE = r"(?:(?!\\{1,4}[nr\"])[^\s\"'`\u3000-\u9fff\uff00-\uffef]){1,4000}+"
_NEXT_FIELD = r"[&;,][A-Za-z_][\w .-]{0,30}+[=:]|</"


def value_at(text: str, at: int, is_whole_word: bool = False) -> tuple[Span, bool] | None:
    """The place of the value that starts here, and whether it is in quotes.

    `is_whole_word` is for a shell or a .env file, where only a space ends a value.
    """
    if quoted := compiled(_QUOTED).match(text, at):
        return quoted.span(2), True
    if not (bare := compiled(_BARE).match(text, at)):
        return None
    value = compiled(_NEXT_FIELD).split(bare[0], 1)[0]
    if not is_whole_word:
        value = compiled(r",(?!\w)|[)\]}>][,;.)\]}({:]").split(value, 1)[0]
    value = value.rstrip(",;.:)]}\\|").removesuffix("**")
    return (at, at + len(value)), False
