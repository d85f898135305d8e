"""Onward's own export: one versioned JSON object."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError
from onward.history import records
from onward.history.records import PortableSession
from onward.memory.revision import Revision
from onward.portable.bundle import Bundle, Folder
from onward.snapshots.store import State

FORMAT = "onward-export"
VERSION = 1


class Head(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    exported_at: str = ""
    revisions: list[Revision] = []
    snapshots: list[State] = []
    folders: list[Folder] = []
    forgotten_sessions: list[str] = []


class _File(Head, kw_only=True):
    sessions: list[msgspec.Raw] = []


class _Version(Struct):
    version: int


def encoded(head: Head, sessions: Iterator[PortableSession]) -> Iterator[bytes]:
    """The file in pieces, so that only one session is in memory at a time."""
    head.exported_at = times.iso(times.now())
    yield msgspec.json.format(msgspec.json.encode(head), indent=1).removesuffix(b"\n}")
    yield b',\n "sessions": ['
    for position, session in enumerate(sessions):
        yield (b",\n  " if position else b"\n  ") + msgspec.json.encode(session)
    yield b"\n ]\n}\n"


def read(data: bytes) -> Bundle:
    if (version := msgspec.json.decode(data, type=_Version).version) > VERSION:
        message = f"This export is of version {version}, from a newer Onward. Upgrade to import it."
        raise OnwardError("newer_export", message)
    file = msgspec.json.decode(data, type=_File)
    sessions = (
        records.prepare(msgspec.json.decode(each, type=PortableSession)) for each in file.sessions
    )
    return Bundle(file.revisions, file.snapshots, sessions, file.folders, file.forgotten_sessions)
