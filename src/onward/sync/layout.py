"""The remote's files, as docs/sync.md describes them."""

import re
from collections.abc import Iterable
from functools import cached_property

import msgspec
from msgspec import Struct

from onward.base.hashes import stable_id

MARKER = "onward-sync.json"
VERSION = 2
DOCS_BRANCHES = "onward-docs"
# Hosts warn at 50 MB and refuse at 100.
FILE_BYTES = 4_000_000
MEMORIES, SNAPSHOTS, SESSIONS, FORGOTTEN = "memories", "snapshots", "sessions", "forgotten"
ALIASES, DOCS, MACHINE = "aliases", "docs", "machine"
RECORD = "record.json"
_PATH = re.compile(r"machines/([0-9a-f]{8})/([a-z]+)/[0-9a-f]{2}/([0-9a-fms-]{8,32})/([\w.-]+)")


class Marker(Struct):
    version: int
    format: str = "onward-sync"


class Machine(Struct):
    name: str


class SetOfDocs(Struct):
    project: str
    name: str
    trunk: str
    key: str | None = None


class Item(Struct, dict=True):
    """One machine's folder for one thing, such as a memory."""

    machine: str
    kind: str
    key: str
    files: dict[str, str] = {}
    """The git object of each, in the order of their names."""

    @cached_property
    def folder(self) -> str:
        return f"machines/{self.machine}/{self.kind}/{self.key[-2:]}/{self.key}"

    @cached_property
    def version(self) -> str:
        return stable_id(self.files)


def items_in(tree: dict[str, str]) -> dict[str, Item]:
    """By folder. Any other file is left alone."""
    found: dict[str, Item] = {}
    for path, blob in tree.items():
        if parts := _PATH.fullmatch(path):
            item = Item(parts[1], parts[2], parts[3])
            if path.startswith(item.folder):
                found.setdefault(item.folder, item).files[parts[4]] = blob
    return found


def lines(records: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)
