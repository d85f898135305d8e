"""Making foreign text safe to store, print and fit."""

import re
from typing import Any, TypeVar, cast

from msgspec import Struct, structs

from onward.base.errors import OnwardError
from onward.base.redaction import redact

Value = TypeVar("Value")

_SURROGATE = "[\ud800-\udfff]"
_ESCAPE_CODE = r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[@-~]?)"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_INLINE_DATA = r";base64,[A-Za-z0-9+/=]{200,}"
# Longer than a PEM key, so that a secret lying across a cut is still seen whole.
_CUT_MARGIN = 3_500
GLANCE = 8_000
"""How much of a tool's text is shown among other messages."""


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which JSON and file names allow and UTF-8 does not."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return re.sub(_SURROGATE, "\ufffd", text)
    return text


def decoded(data: bytes, what: str, code: str = "not_utf8") -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OnwardError(code, f"{what} is not UTF-8. Save it as UTF-8 and try again.") from None


def plain(text: str) -> str:
    """Valid Unicode without NUL or terminal escape codes."""
    if "\x1b" in text:
        text = re.sub(_ESCAPE_CODE, "", text)
    return valid_unicode(text.replace("\x00", ""))


def clean(text: str, limit: int | None = None) -> str:
    """The one gate for logged text on its way to disk: plain, without binary data or secrets.

    Text longer than `limit` keeps its head and tail, with a mark between them.
    """
    dropped = 0
    if limit is not None and len(text) > limit + 2 * _CUT_MARGIN + 1:
        side = limit // 2 + _CUT_MARGIN
        dropped = len(text) - 2 * side - 1
        text = f"{text[:side]}\n{text[-side:]}"
    if ";base64," in text:
        text = re.sub(_INLINE_DATA, ";base64,[binary data dropped]", text)
    text = redact(plain(text))
    if limit is None or (len(text) <= limit and not dropped):
        return text
    half = min(limit, len(text)) // 2
    dropped += len(text) - 2 * half
    return f"{text[:half]}\n[… {dropped:,} characters cut …]\n{text[len(text) - half :]}"


def cleaned(value: Value) -> Value:
    """Any record with each of its strings passed through `clean`."""
    found: Any = value
    if isinstance(found, str):
        found = clean(found)
    elif isinstance(found, list | tuple):
        found = type(found)(map(cleaned, found))
    elif isinstance(found, dict):
        found = {name: cleaned(each) for name, each in found.items()}
    elif isinstance(found, Struct):
        found = structs.replace(found, **{k: cleaned(v) for k, v in structs.asdict(found).items()})
    return cast(Value, found)


def printable(text: str) -> str:
    """Text that cannot move the cursor, retitle the window or reverse the line."""
    return re.sub(_CONTROL, "", plain(text))


def one_line(text: str, width: int) -> str:
    """The start of the text on a single line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width and len(text) <= width * 8:
        return line
    start = line[: width - 1]
    at_word = start.rpartition(" ")[0]
    return (at_word if len(at_word) > width * 0.7 else start) + "…"


def ends(text: str, length: int = GLANCE) -> str:
    """For a glance at a stored text: its start and end, with a mark that says what lies between."""
    half = length // 2
    if len(text) <= length + length // 8:
        return text
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} more characters …]\n{text[-half:]}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
