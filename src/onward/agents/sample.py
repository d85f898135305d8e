"""Enough of a file to tell who wrote it, whatever its name."""

import codecs
from functools import cached_property
from typing import Any

from onward.agents.jsonl import BATCH_BYTES, as_object, opened

_RECORDS = 200


class Sample:
    def __init__(self, path: str) -> None:
        self.path = path
        with opened(path) as file:
            self.head = file.read(BATCH_BYTES).removeprefix(codecs.BOM_UTF8)
            """Its first 8 MiB, without a byte-order mark."""

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Its first JSON objects: one to a line, those of a list, or the one that it is."""
        whole = as_object(b'{"all": %s}' % self.head).get("all")
        found = whole if isinstance(whole, list) else [whole] if whole else self.head.splitlines()
        return [record for each in found[:_RECORDS] if (record := as_object(each))]

    @cached_property
    def tables(self) -> set[str]:
        """Empty unless it is an SQLite file."""
        if not self.head.startswith(b"SQLite format 3\0"):
            return set()
        from onward.agents import databases

        with databases.reading(self.path) as connection:
            return databases.tables(connection)
