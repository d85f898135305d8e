"""What the hub says of its sessions without their messages, and which of them may be shown."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from onward.agents.contract import Ending
from onward.base import refs, times
from onward.base.text import cleaned, printable
from onward.base.times import Moment
from onward.history import records
from onward.history.model import Session
from onward.history.records import Number
from onward.home.caller import Caller
from onward.hub.connection import Hub


class Row(Struct, array_like=True):
    id: int
    owner: str
    project: str
    ref: str
    parent: str | None
    forked_from: str | None
    title: str | None
    cwd: str | None
    model: str | None
    branch: str | None
    started_at: Moment | None
    updated_at: Moment | None
    ended: Ending
    messages: Number

    @property
    def agent(self) -> str:
        return self.ref.partition(":")[0]

    @property
    def native_id(self) -> str:
        return self.ref.partition(":")[2]


COLUMNS = ", ".join(Row.__struct_fields__)
_WELL_FORMED = r"ref ~ '^[\w.-]+:.'"
# Two members may have sent the same session, such as one that both imported.
FULLEST_FIRST = "messages DESC, pushed_at, owner"


class Rows:
    """What was forgotten or hidden here does not come back from the hub."""

    def __init__(self, caller: Caller, hub: Hub) -> None:
        self.hub = hub
        self._caller = caller
        self._barred = {*records.tombstones(caller.home.history), *caller.home.hidden_refs()}

    def in_reach(self) -> tuple[str, list[Any]]:
        where, values = in_reach(self._caller, self.hub)
        return f"{_WELL_FORMED} AND {where}", values

    def shown(self, found: Iterable[tuple[Any, ...]]) -> list[Row]:
        """Any member can write a row by hand, so one that no push would write is left out."""
        kept = []
        for values in found:
            try:
                row = msgspec.convert(values, Row)
            except msgspec.ValidationError:
                continue
            is_barred = not self._barred.isdisjoint((row.ref, refs.trunk(row.ref), row.parent))
            if not is_barred and printable(row.ref) == row.ref:
                kept.append(row)
        return kept

    def select(self, where: str, *values: object) -> list[Row]:
        sql = f"SELECT {COLUMNS} FROM onward.sessions WHERE {where}"
        return self.shown(self.hub.rows(sql, *values))

    def as_session(self, row: Row) -> Session:
        row = cleaned(row)
        return Session(
            ref=row.ref,
            agent=row.agent,
            native_id=row.native_id,
            project=self._caller.home.projects.canonical(row.project),
            cwd=row.cwd,
            title=row.title or "",
            parent=row.parent,
            forked_from=row.forked_from,
            started_at=times.iso_or_none(row.started_at),
            updated_at=times.iso_or_none(row.updated_at),
            ended=row.ended,
            model=row.model,
            branch=row.branch,
            start_commit=None,
            end_commit=None,
            messages=row.messages,
            source=self.hub.address.url,
            source_gone=False,
            machine=machine_of(row.owner),
            owner=row.owner,
        )


def in_reach(caller: Caller, hub: Hub) -> tuple[str, list[Any]]:
    """A condition on a row's project, which keeps an agent to those that it may see."""
    if not caller.home.reach.is_confined:
        return "true", []
    sql = "SELECT project FROM onward.sessions UNION SELECT project FROM onward.memories"
    known = [name for (name,) in hub.rows(sql)] if hub.is_owner else hub.granted
    return "project = ANY (%s)", [list(filter(caller.home.reach.covers, known))]


def machine_of(owner: str) -> str:
    return f"{owner}'s machine"


def note_neighbours(caller: Caller, hub: Hub, sessions: Iterable[str]) -> None:
    """So that these refs are printed long enough to tell them from all others on the hub."""
    sql = """SELECT
        (SELECT ref FROM onward.sessions WHERE ref < shown ORDER BY ref DESC LIMIT 1),
        (SELECT ref FROM onward.sessions WHERE ref > shown ORDER BY ref LIMIT 1)
        FROM unnest(%s::text[]) AS shown"""
    caller.hub_refs.update(ref for pair in hub.rows(sql, list(sessions)) for ref in pair if ref)
