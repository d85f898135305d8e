"""Onward's own export: one versioned JSON object."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from onward.base import times
from onward.base.errors import OnwardError
from onward.history import records
from onward.history.records import PortableSession
from onward.memory.revision import Revision
from onward.portable.bundle import Bundle, Folder
from onward.portable.packed_docs import PackedDocs
from onward.search.label_projects import FiledLabel
from onward.snapshots.file_lists import Uncommitted, in_order
from onward.snapshots.store import State

FORMAT = "onward-export"
VERSION = 2


class Taken(State, frozen=True, kw_only=True, omit_defaults=True):
    """A snapshot as it is written."""

    gone: tuple[Uncommitted, ...] | None = None
    """If given, it has the files of its worktree's snapshot before, less these, plus `files`."""


def as_changes(states: list[State]) -> list[Taken]:
    last: dict[tuple[str | None, str], set[Uncommitted]] = {}
    written = []
    for state in states:
        before, now = last.get((state.machine, state.worktree)), set(state.files)
        last[state.machine, state.worktree] = now
        each = Taken(**structs.asdict(state))
        if before:
            each = structs.replace(each, files=in_order(now - before), gone=in_order(before - now))
        written.append(each)
    return written


def _whole(written: list[Taken]) -> Iterator[State]:
    last: dict[tuple[str | None, str], set[Uncommitted]] = {}
    for each in written:
        fields, key = structs.asdict(each), (each.machine, each.worktree)
        gone = fields.pop("gone")
        last[key] = (set() if gone is None else last.get(key, set()) - {*gone}) | {*each.files}
        yield structs.replace(State(**fields), files=tuple(last[key]))


class Head(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    exported_at: str = ""
    revisions: list[Revision] = []
    snapshots: list[Taken] = []
    folders: list[Folder] = []
    forgotten_sessions: list[str] = []
    feedback: list[FiledLabel] = []
    docs: list[PackedDocs] = []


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
    return Bundle(
        file.revisions,
        _whole(file.snapshots),
        sessions,
        file.folders,
        file.forgotten_sessions,
        file.feedback,
        file.docs,
    )
