"""A line that holds more than one record, because a crash cut off the first or its newline."""

import json
import re
from contextlib import suppress
from itertools import islice

from onward.agents.shapes import as_object

_OPENING = re.compile(r'\{\s*"[^"\\]{1,60}"\s*:')
_MOST_TRIED = 2_000


def records_in(line: bytes) -> list[bytes]:
    """The whole records and the torn pieces in a line, in order."""
    if as_object(line):
        return [line]
    text = line.decode("utf-8-sig", "replace").strip()
    decoder, first = json.JSONDecoder(strict=False), _OPENING.match(text)
    pieces, done = [], 0
    for opening in islice(_OPENING.finditer(text), _MOST_TRIED):
        if (start := opening.start()) < done:
            continue
        with suppress(ValueError, RecursionError):
            record, end = decoder.raw_decode(text, start)
            # What stands where a value belongs may be only a part of the torn record.
            is_value = text[max(0, start - 2) : start].rstrip().endswith((":", ",", "["))
            is_record = "timestamp" in record or (first and first[0] == opening[0] != '{"type":')
            if text[end : end + 1] in ("", "{") and (is_record or not is_value):
                pieces += [text[done:start], text[start:end]]
                done = end
    return [each.encode() for each in (*pieces, text[done:]) if each] if pieces else [line]
