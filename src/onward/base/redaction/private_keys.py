"""Private keys, whatever stands before their lines and whichever of their ends is missing."""

import re
from collections.abc import Iterator

from onward.base.redaction.values import Found, is_generated

_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_FIRST_LINE = rf"-----? ?BEGIN {_LABEL}|Private-Lines: \d+"
_LAST_LINE = rf"-----? ?END {_LABEL}"
# How PKCS #1, PKCS #8, SEC 1 and OpenSSH keys begin. No certificate or public key does.
_OPENING = (
    r"M(?:II[\w+/]{3}IBA(?:AK|DAN)|HcCAQEE|IG[\w+/]AgE(?:AMB|BBD)|C4CAQAwBQYDK2V)"
    r"|b3BlbnNzaC1rZXktdjE"
)
_OPENING_HINTS = ("MI", "CAQ", "b3BlbnNz")
_LINE = r"[A-Za-z0-9+/]{20,}+={0,2}"
_SHORT_LINE = r"(?<![\w+/])[A-Za-z0-9+/]{2,19}+={0,2}(?=[\"',]{0,2}(?:\r?\n|\\n|$))"
_BREAK = r"\\n[\"',+ \\]{0,6}\r?\n|\n|\\n"
# Room for a path and a line number, or for a log's time and source.
_LONGEST_PREFIX = 240
_LONGEST_KEY = 24_000


def _is_body(line: str) -> bool:
    return (is_generated(line) and not line.islower()) or "AAAAAAAA" in line


def _next_line(text: str, at: int, most_breaks: int) -> re.Match[str] | None:
    lines = re.compile(_LINE)
    for found in lines.finditer(text, at, at + _LONGEST_PREFIX * most_breaks + 20):
        if len(re.findall(_BREAK, text[at : found.start()])) > most_breaks:
            break
        if _is_body(found[0]):
            return lines.match(text, found.start())
    return None


def end_of_body(text: str, start: int, most_breaks: int = 1) -> int:
    """Where the lines of base64 that follow `start` end, with the key's last line if any."""
    end = start
    while line := _next_line(text, end, most_breaks):
        end, most_breaks = line.end(), 1
    if end == start:
        return start
    after = text[end : end + 3 * _LONGEST_PREFIX]
    last = re.search(_LAST_LINE, after)
    if last and len(re.findall(_BREAK, after[: last.start()])) <= 3:
        return end + last.end()
    short = re.search(_SHORT_LINE, "\n".join(after.split("\n")[:2]))
    return end + short.end() if short and short[0].endswith("=") else end


def find(text: str, near: str) -> Iterator[Found]:
    is_labelled = "PRIVATE KEY" in text or "Private-Lines" in text
    if not (is_labelled or any(hint in near for hint in _OPENING_HINTS)):
        return
    done = 0
    for mark in re.finditer(f"({_FIRST_LINE})|({_LAST_LINE})|{_OPENING}", text):
        if mark.start() < done:
            continue
        if mark[2]:
            start, end = _start_of_body(text, done, mark.start()), mark.end()
            is_key = start < mark.start()
        else:
            # An encrypted key has headers and a blank line before its body.
            body = mark.end() if mark[1] else mark.start()
            has_headers = re.search("Proc-Type:|Version:|Comment:", text[body : body + 300])
            start, end = mark.start(), end_of_body(text, body, 5 if has_headers else 2)
            is_key = end > body
        done = max(end, mark.end())
        if is_key:
            yield (start, end), "private-key"


def _start_of_body(text: str, earliest: int, end: int) -> int:
    start, most_breaks = end, 3
    lines = re.compile(_LINE).finditer(text, max(earliest, end - _LONGEST_KEY), end)
    for line in reversed([each for each in lines if _is_body(each[0])]):
        if len(re.findall(_BREAK, text[line.end() : start])) > most_breaks:
            break
        start, most_breaks = line.start() + line[0].startswith("+"), 1
    return start
