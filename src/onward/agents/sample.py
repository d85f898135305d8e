"""Enough of a file to tell who wrote it, whatever its name."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from onward.agents.files import MIB, lines_in, opened
from onward.agents.shapes import as_object

_RECORDS = 200
_LINES_PAST_THE_HEAD = 2


class Sample:
    def __init__(self, path: str) -> None:
        self.path = path
        with opened(path) as file:
            self.head = file.read(8 * MIB).removeprefix(codecs.BOM_UTF8)
            """Its first 8 MiB, without a byte-order mark."""
            self._is_cut = bool(file.read(1))

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Its first JSON objects: one to a line, those of a list, or the one that it is."""
        whole = as_object(b'{"all": %s}' % self.head).get("all")
        found = whole if isinstance(whole, list) else [whole] if whole else self._lines()
        return [record for each in islice(found, _RECORDS) if (record := as_object(each))]

    def _lines(self) -> Iterator[bytes]:
        """A log may open with a line that is longer than the head, such as a prompt's images."""
        *ended, rest = self.head.split(b"\n", _RECORDS)
        if not (self.head.startswith(b"{") and self._is_cut):
            yield from (*ended, rest)
            return
        with opened(self.path) as file:
            yield from islice(lines_in(file), len(ended) + _LINES_PAST_THE_HEAD)

    @cached_property
    def tables(self) -> set[str]:
        """Empty unless it is an SQLite file."""
        if not self.head.startswith(b"SQLite format 3\0"):
            return set()
        from onward.agents import databases

        with databases.reading(self.path) as connection:
            return databases.tables(connection)
