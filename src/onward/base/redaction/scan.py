"""Running every rule over a text."""

import binascii
from collections.abc import Iterator

from onward.base.redaction import commands, names, pairs, private_keys, shapes
from onward.base.redaction.sieve import Sieve
from onward.base.redaction.values import Found, Span

_RUN_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+/-"
_RUN_MARKS = bytes(byte in _RUN_LETTERS for byte in range(256))
_RUN = b"\1" * 20
_SHORTEST_WRAPPED = 36
_BEFORE_A_RUN = 50
_SIEVE = Sieve((*shapes.HINTS, *commands.HINTS, *names.HINTS, "cookie"))


def _long_runs(narrow: bytes) -> list[Span]:
    """Each stretch that could be a token. Most text has few or none."""
    marks = narrow.translate(_RUN_MARKS) + b"\0"
    runs, end = [], 0
    while (start := marks.find(_RUN, end)) >= 0:
        runs.append((start, end := marks.find(0, start)))
    return runs


def _around(narrow: bytes, runs: list[Span]) -> str:
    """The runs, with what leads up to each."""
    return b" ".join({narrow[max(0, at - _BEFORE_A_RUN) : end] for at, end in runs}).decode()


def _wrapped(text: str, runs: list[Span]) -> Iterator[Found]:
    """Base64 of text that holds a credential, as in a kubeconfig."""
    for start, end in runs:
        start += text[start] in "+-"
        if end - start < _SHORTEST_WRAPPED:
            continue
        try:
            inner = binascii.a2b_base64(text[start : end - (end - start) % 4], strict_mode=True)
            inside = inner.decode("ascii")
        except ValueError:
            continue
        if "PRIVATE KEY-" in inside:
            yield (start, private_keys.end_of_body(text, start)), "private-key"
        elif found := next(find(inside), None):
            yield (start, end + text[end : end + 2].count("=")), found[1]


def find(text: str) -> Iterator[Found]:
    # This one letter grows when lowered, which would shift every later offset.
    lowered = text.replace("İ", "I").lower()
    narrow = text.encode("ascii", "replace")
    runs = _long_runs(narrow)
    if near := _around(narrow, runs):
        yield from private_keys.find(text, near)
        yield from _wrapped(text, runs)
    hints = _SIEVE.hints_in(lowered)
    yield from shapes.find(text, lowered, near, hints)
    yield from commands.find(text, hints)
    yield from pairs.find(text, lowered, hints)
