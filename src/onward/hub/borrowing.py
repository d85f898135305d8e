"""A colleague's session, fetched into a store in memory for the ordinary readers.

Nothing of it enters the home's stores, so hooks, lessons, sync and pushes never carry it.
"""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
import zstandard

from onward.agents.registry import agent_name
from onward.base import refs
from onward.base.errors import OnwardError
from onward.base.text import cleaned, valid_unicode
from onward.history import records
from onward.history.model import Stored
from onward.history.origin import Origin
from onward.history.preview import empty_history
from onward.history.records import PortableSession
from onward.history.sessions import Sessions
from onward.history.sources import IMPORTED
from onward.history.writer import Writer
from onward.home.caller import Caller
from onward.home.database import record
from onward.hub.connection import PATIENT_SECONDS, connect, joined_address
from onward.hub.session_rows import FULLEST_FIRST, Row, Rows, machine_of, note_neighbours

_LARGEST_RECORD = 512 * 1024 * 1024
_EARLIER_SESSIONS = 4
_OWNED = re.compile(r"([^:]+)@([\w.-]+:.+)")


class Borrowed(Sessions):
    """One member's sessions. A ref may start with `OWNER@`, where several have sent it."""

    def __init__(self, caller: Caller, owner: str, url: str, is_shared: bool) -> None:
        super().__init__(empty_history(caller.home), caller.home.projects)
        self._caller, self._owner = caller, owner
        self._lead = f"{owner}@" * is_shared
        sql = """INSERT INTO sources (name, agent, state, version, size, read_at, skipped, unknown)
            VALUES (?, ?, 'ok', 0, 0, 0, '{}', '{}') RETURNING id"""
        self._source = self.db.value(sql, url, IMPORTED)

    def add(self, row: Row, session: PortableSession) -> None:
        """Whose it is and where it belongs come from the row, which the database vouches for."""
        session.agent, session.native_id = row.agent, row.native_id
        session.project, session.parent, session.spoken = row.project, row.parent, 1
        session.origin = Origin(
            machine_of(row.owner), session.origin.root if session.origin else None
        )
        prepared = records.unindexed(cleaned(session))
        with self.db.writing():
            Writer(self.db, self._projects).store(self._source, prepared)

    def _stored(self, row: dict[str, Any], with_tokens: bool) -> Stored:
        stored = super()._stored(row, with_tokens)
        stored.session.owner = self._owner
        return stored

    def split(self, typed: str) -> tuple[str, int | None]:
        return super().split(_apart(typed)[1])

    def short(self, ref: str, others: Iterable[str] = ()) -> str:
        return self._lead + Sessions.of(self._caller.home).short(ref, self._caller.hub_refs)


def borrow(caller: Caller, typed: str, for_brief: bool) -> Sessions | None:
    """None if the hub has no such session. A brief needs its subagents and forerunners too."""
    address = joined_address(caller)
    with connect(address) as hub:
        rows = Rows(caller, hub)
        if not (copies := _named(rows, typed)):
            return None
        row, *others = copies
        if others:
            forms = ", ".join(f"{each.owner}@{each.ref}" for each in others[:3])
            caller.warn(f"This is {row.owner}'s copy. Others have sent it too: {forms}.")
        is_shared = bool(others or _apart(typed)[0])
        borrowed = Borrowed(caller, row.owner, address.url, is_shared)
        borrowed.add(row, session := _fetched(rows, row))
        own = "(owner, project) = (%s, %s)"
        children = rows.select(f"{own} AND parent = %s", row.owner, row.project, row.ref)
        for child in children:
            if child.ref != row.ref:
                borrowed.add(child, _fetched(rows, child) if for_brief else _outline(child))
        for _ in range(_EARLIER_SESSIONS * for_brief):
            earlier = not session.inherited and (session.forked_from or session.continues)
            found = _named(rows, f"{row.owner}@{earlier}", is_typed=False) if earlier else []
            if not found or found[0].project != row.project or borrowed.holds(found[0].ref):
                break
            borrowed.add(found[0], session := _fetched(rows, found[0]))
        relatives = filter(None, (row.ref, row.parent, row.forked_from))
        hub.allow(PATIENT_SECONDS)
        note_neighbours(caller, hub, {*relatives, *(each.ref for each in children)})
    return borrowed


def _apart(typed: str) -> tuple[str | None, str]:
    found = _OWNED.fullmatch(refs.tidy(typed))
    return (found[1], found[2]) if found else (None, typed)


def _named(rows: Rows, typed: str, is_typed: bool = True) -> list[Row]:
    """Each member's copy of the session that a ref or a prefix names, as it does locally."""
    owner, typed = _apart(valid_unicode(typed).replace("\0", ""))
    whole = refs.tidy(typed)
    prefix = refs.split_message(whole)[0]
    agent, colon, native = prefix.partition(":")
    spelled = f"{agent_name(agent)}{colon}{native.lower()}"
    reach, values = rows.in_reach()
    for condition, wanted in (
        ("ref = ANY (%s)", [typed, whole, prefix]),
        ("ref ^@ %s", prefix),
        ("ref ^@ %s", spelled),
        ("substr(ref, strpos(ref, ':') + 1) ^@ %s", prefix),
    ):
        where = f"""{reach} AND {condition} AND owner = coalesce(%s, owner)
            ORDER BY ref, {FULLEST_FIRST} LIMIT 100"""
        if prefix and (found := rows.select(where, *values, wanted, owner)):
            names = list(dict.fromkeys(each.ref for each in found))
            names = [it for it in names if it == refs.trunk(it) or refs.trunk(it) not in names]
            if len(names) > 1 and not is_typed:
                break
            ref = refs.only_match(whole if whole in names else prefix, names, "session")
            return [each for each in found if each.ref == ref]
    return []


def _outline(row: Row) -> PortableSession:
    """Enough to list a subagent."""
    known = msgspec.structs.asdict(row) | {"agent": row.agent, "native_id": row.native_id}
    return record(PortableSession, known, messages=[])


def _fetched(rows: Rows, row: Row) -> PortableSession:
    # The hub has answered by now, and nothing here could stand in for a long session.
    rows.hub.allow(PATIENT_SECONDS)
    sql = "SELECT data FROM onward.records WHERE session = %s ORDER BY part"
    parts = rows.hub.db.execute(sql, [row.id], binary=True)
    reader = zstandard.ZstdDecompressor().stream_reader(b"".join(data for (data,) in parts))
    text = bytearray()
    try:
        while len(text) < _LARGEST_RECORD and (more := reader.read(1 << 20)):
            text += more
        return msgspec.json.decode(text, type=PortableSession)
    except (zstandard.ZstdError, ValueError, RecursionError):
        message = f"The hub's copy of {row.ref}, which {row.owner} sent, cannot be read."
        raise OnwardError("hub_bad_record", message) from None
