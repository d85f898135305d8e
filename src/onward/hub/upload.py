"""Writing sessions and memories to the hub. Each batch arrives whole or not at all."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import zstandard

from onward.history.records import PortableSession
from onward.hub import search_rows
from onward.hub.connection import Hub
from onward.hub.outgoing import Candidate
from onward.hub.segments import Segment, segments_of
from onward.memory.revision import Revision

STEP_SECONDS = 300
BATCH_ROWS = 200
_BATCH_BYTES = 4_000_000
_PART_BYTES = 1_000_000
_COLUMNS = {
    "sessions": """id int8, project text, ref text, agent text, parent text, forked_from text,
        title text, cwd text, model text, branch text, branches text, started_at int8,
        updated_at int8, ended text, messages int4, state text, machine text, withheld int4,
        has_output bool""",
    "records": "session int8, project text, part int4, data bytea",
    "memories": "project text, memory text, revision text, record bytea, machine text",
}

Row = tuple[object, ...]


class Parcel(NamedTuple):
    ref: str
    rows: dict[str, list[Row]]
    """By table."""
    segments: dict[int, list[Segment]]

    @property
    def size(self) -> int:
        values = (value for rows in self.rows.values() for row in rows for value in row)
        return sum(len(each) for each in values if isinstance(each, bytes | str))


def parcel_of(
    session: PortableSession, candidate: Candidate, machine: str, has_output: bool
) -> Parcel:
    key = secrets.randbits(63), session.project
    described = (
        *(candidate.ref, session.agent, session.parent, session.forked_from, session.title),
        *(session.cwd, session.model, session.branch, session.branches),
        *(session.started_at, session.updated_at, session.ended, candidate.messages),
        *(candidate.stamp, machine, candidate.cut, has_output),
    )
    # PostgreSQL's text cannot hold NUL. The record keeps it.
    row = (*key, *(it.replace("\0", "") if isinstance(it, str) else it for it in described))
    data = zstandard.compress(msgspec.json.encode(session))
    starts = enumerate(range(0, len(data), _PART_BYTES))
    parts: list[Row] = [(*key, part, data[at : at + _PART_BYTES]) for part, at in starts]
    return Parcel(
        candidate.ref, {"sessions": [row], "records": parts}, {key[0]: segments_of(session)}
    )


def batches(parcels: Iterable[Parcel]) -> Iterator[list[Parcel]]:
    batch, size = [], 0
    for parcel in parcels:
        batch.append(parcel)
        size += parcel.size
        if size >= _BATCH_BYTES or len(batch) == BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def send_sessions(hub: Hub, batch: list[Parcel]) -> None:
    hub.allow(STEP_SECONDS)
    with hub.db.transaction():
        sql = "DELETE FROM onward.sessions WHERE owner = session_user AND ref = ANY(%s)"
        hub.db.execute(sql, [[each.ref for each in batch]])
        for table in batch[0].rows:
            _copy(hub, table, [row for each in batch for row in each.rows[table]])
        search_rows.write(hub, {key: its for each in batch for key, its in each.segments.items()})


def send_revisions(hub: Hub, revisions: list[Revision], machine: str) -> None:
    for start in range(0, len(revisions), BATCH_ROWS):
        rows = [
            (each.project, each.memory, each.id, msgspec.json.encode(each), machine)
            for each in revisions[start : start + BATCH_ROWS]
        ]
        hub.allow(STEP_SECONDS)
        with hub.db.transaction():
            _copy(hub, "memories", rows, "ON CONFLICT DO NOTHING")


def _copy(hub: Hub, table: str, rows: Sequence[Row], ending: str = "") -> None:
    """By way of a temporary table, since COPY is refused on one with row-level security."""
    columns = _COLUMNS[table]
    names, types = zip(*map(str.split, columns.split(",")), strict=True)
    hub.db.execute(f"CREATE TEMPORARY TABLE new_{table} ({columns}) ON COMMIT DROP")
    with hub.db.cursor().copy(f"COPY new_{table} FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)
    listed = ", ".join(names)
    hub.db.execute(f"INSERT INTO onward.{table} ({listed}) SELECT * FROM new_{table} {ending}")
