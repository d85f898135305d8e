"""Snapshot v1, Continuum's exchange format and the way in for any other tool, and its index."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, cast, get_args

import msgspec
from msgspec import Meta, Struct

from onward.agents import databases
from onward.agents.contract import Role
from onward.agents.transcript import digest
from onward.base import paths, refs, times
from onward.base.errors import UsageError
from onward.base.text import clean, one_line
from onward.history import records
from onward.history.records import PortableMessage, PortableSession
from onward.history.writer import Prepared
from onward.home.caller import Caller
from onward.memory.vocabulary import choice
from onward.portable.bundle import Bundle, Imported
from onward.portable.export_file import FORMAT
from onward.words.titles import TITLE_WIDTH

OWN_SOURCE_ID = "onward"
_CONTINUUM_READS_BYTES = 16 * 1024 * 1024
_CONTINUUM_READS_TEXT, _CONTINUUM_READS_TITLE = 1_000_000, 1_024
_LONGEST_ID = 256
_KINDS = {"user": "prompt", "assistant": "reply", "tool": "result", "context": "injected"}
_Id = Annotated[str, Meta(min_length=1, max_length=_LONGEST_ID)]


class _Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _Event(_Strict):
    native_id: _Id
    role: str
    text: str
    created_at: str | None = None


class _Session(_Strict):
    native_id: _Id
    title: str
    events: list[_Event]
    project: str | None = None
    created_at: str | None = None
    updated_at: str | None = None


class Snapshot(_Strict):
    schema_version: int
    source_id: str
    sessions: list[_Session]
    adapter: str = ""
    coverage: dict[str, Any] | None = None


def checked_source_id(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", typed):
        raise UsageError(
            f"{typed!r} cannot be a source id. Use up to 64 letters, digits, '.', '_' and '-'."
        )
    if typed.lower() == "doc":
        raise UsageError("Refs that start with doc: are documents. Give another --source-id.")
    return typed


def read(caller: Caller, snapshot: Snapshot, source_id: str | None, report: Imported) -> Bundle:
    if snapshot.schema_version != 1:
        raise UsageError(f"Its schema_version is {snapshot.schema_version}, and Onward reads 1.")
    # Onward's own export is one project's sessions on one machine, never all that its id names.
    is_partial = snapshot.adapter == FORMAT or snapshot.source_id == OWN_SOURCE_ID
    replaces = bool(source_id) or not is_partial
    # There, a session's id is the ref that it has wherever else it was read or synced.
    forgotten = set(records.tombstones(caller.home.history)) if is_partial else set()
    here = set() if replaces else {each.ref for each in records.summaries(caller.home.history)}
    source_id = checked_source_id(source_id or snapshot.source_id)
    ids = _unique((each.native_id for each in snapshot.sessions), "Two sessions")
    for issue in (snapshot.coverage or {}).get("issues") or ():
        code = issue.get("code") if isinstance(issue, dict) else issue
        report.skip(f"left out by its writer ({clean(str(code), 60)})")

    def sessions() -> Iterator[Prepared]:
        for session in snapshot.sessions:
            if {session.native_id, f"{snapshot.source_id}:{session.native_id}"} & forgotten:
                report.skip("forgotten here")
                continue
            if session.native_id in here:
                report.skip("already here")
                continue
            whole = _portable(caller, source_id, session, report)
            # `a/1` would be both this session and the first message of `a`.
            head, number = refs.split_message(session.native_id)
            if number is not None and head in ids:
                whole.native_id = f"{head}%2F{session.native_id.rpartition('/')[2]}"
            yield records.prepare(whole)

    return Bundle(sessions=sessions(), source_id=source_id, replaces=replaces)


def _unique(ids: Iterable[str], what: str) -> set[str]:
    seen = set()
    for each in ids:
        if each in seen:
            raise UsageError(f"{what} have the native_id {each!r}.")
        seen.add(each)
    return seen


def _portable(caller: Caller, agent: str, session: _Session, report: Imported) -> PortableSession:
    def moment(text: str | None) -> int | None:
        try:
            return times.from_file(text) if text and text.strip() else None
        except UsageError as error:
            cause = "could be day-first or month-first" if "-first" in str(error) else "is no date"
            report.skip(f"a time that {cause} (its text is kept)")
            return None

    _unique((each.native_id for each in session.events), f"Two events of {session.native_id!r}")
    messages = []
    for number, event in enumerate(session.events, 1):
        role = cast(Role, choice("role", event.role, get_args(Role), {}))
        message = PortableMessage(number, role, _KINDS[role], event.text, moment(event.created_at))
        message.searchable = role != "context"
        messages.append(message)
    dated = [each.at for each in messages if each.at]
    began = moment(session.created_at) or min(dated, default=None)
    changed = moment(session.updated_at) or max(dated, default=began)
    said = [each for each in messages if each.role != "context" and each.text]
    title = session.title or next((each.text for each in said if each.role == "user"), "")
    project = folder = None
    if (named := clean(session.project or "").strip()) and paths.is_absolute(named):
        folder = paths.normal(named)
        project = caller.home.projects.locate(folder).project
    elif named:
        project = caller.find_project(named, may_be_new=True).project
    return PortableSession(
        agent,
        session.native_id,
        project,
        cwd=folder,
        folder=folder,
        title=clean(title) if session.title else one_line(clean(title), TITLE_WIDTH),
        started_at=began or changed,
        updated_at=changed,
        ended="unfinished" if said and said[-1].role != "assistant" else "completed",
        spoken=max(1, len(said)),
        messages=messages,
    )


def is_index(tables: set[str]) -> bool:
    return tables >= {"meta", "sources", "sessions", "events"}


def snapshots_in_index(path: str) -> list[Snapshot]:
    """Continuum has no export, so its index may be the only copy of what it took in."""
    by_source: dict[str, Any] = {}
    with databases.reading(path) as db:
        sql = (
            "SELECT id, source_id, native_id, title, project, created_at, updated_at FROM sessions"
        )
        for key, source, native_id, title, *rest in db.execute(sql).fetchall():
            sql = "SELECT native_id, role, text, created_at FROM events WHERE session_id = ?"
            events = [
                dict(zip(_Event.__struct_fields__, row, strict=True))
                for row in db.execute(f"{sql} ORDER BY ordinal", (key,))
            ]
            fields = zip(_Session.__struct_fields__, (native_id, title, events, *rest), strict=True)
            by_source.setdefault(str(source), []).append(dict(fields))
    return [
        Snapshot(1, source, msgspec.convert(sessions, list[_Session]))
        for source, sessions in by_source.items()
    ]


def _fitted(native_id: str) -> str:
    if len(native_id) <= _LONGEST_ID:
        return native_id
    ending = f"-{digest(native_id):x}"
    return native_id[: _LONGEST_ID - len(ending)] + ending


def encoded(
    source_id: str, sessions: Iterable[PortableSession], warnings: list[str]
) -> Iterator[bytes]:
    """A snapshot in pieces, so that only one session is in memory at a time."""
    head = {"schema_version": 1, "adapter": FORMAT, "source_id": checked_source_id(source_id)}
    yield msgspec.json.encode(head).removesuffix(b"}") + b',"sessions":['
    size, has_long_text = 0, False
    for position, each in enumerate(sessions):
        events = [
            _Event(str(one.number), one.role, one.text, times.iso_or_none(one.at))
            for one in each.messages
            if one.number > each.inherited
        ]
        session = _Session(
            _fitted(
                each.native_id if each.agent == source_id else f"{each.agent}:{each.native_id}"
            ),
            each.title or "",
            events,
            each.project,
            *map(times.iso_or_none, (each.started_at, each.updated_at)),
        )
        piece = (b",\n" if position else b"\n") + msgspec.json.encode(session)
        size += len(piece)
        has_long_text |= len(session.title) > _CONTINUUM_READS_TITLE
        has_long_text |= any(len(event.text) > _CONTINUUM_READS_TEXT for event in events)
        yield piece
    yield b"\n]}\n"
    if has_long_text or size > _CONTINUUM_READS_BYTES:
        warnings.append(
            "Onward imports this file, but Continuum reads at most 16 MiB, a million characters"
            " in a message and 1,024 in a title."
        )
