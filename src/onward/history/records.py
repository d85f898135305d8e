"""Sessions as plain data, to be carried to another home."""

from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from onward.agents import contract
from onward.agents.contract import Ending, Role, RunState, Step
from onward.base import refs, times
from onward.base.text import cleaned
from onward.base.times import Moment
from onward.history import index, numbering, usage
from onward.history.origin import Origin, from_column
from onward.history.schema import MAX_NUMBER, id_range
from onward.history.writer import Prepared
from onward.home import rechecks
from onward.home.database import Database, record
from onward.home.packing import packed

Number = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
Touch = tuple[Number, str, Literal["read", "edit"]]


class PortableMessage(Struct, omit_defaults=True):
    number: Number
    role: Role
    kind: str
    text: str
    at: Moment | None = None
    tool: str | None = None
    call: Number | None = None
    key: Annotated[int, Meta(ge=0, lt=2**62)] | None = None
    searchable: bool = True
    exit: Annotated[int, Meta(gt=-(2**32), lt=2**32)] | None = None
    failed: bool = False
    folder: str | None = None
    state: RunState | None = None
    interim: bool = False


class PortableSession(Struct, omit_defaults=True):
    agent: Annotated[str, Meta(pattern=r"^[\w.-]+\Z")]
    native_id: Annotated[str, Meta(min_length=1)]
    project: str | None = None
    cwd: str | None = None
    folder: str | None = None
    parent: str | None = None
    forked_from: str | None = None
    continues: str | None = None
    title: str | None = None
    model: str | None = None
    branch: str | None = None
    branches: str | None = None
    start_commit: str | None = None
    end_commit: str | None = None
    started_at: Moment | None = None
    updated_at: Moment | None = None
    ended: Ending = "unfinished"
    end_detail: str | None = None
    resets_at: Moment | None = None
    plan_number: Number = 0
    planning: bool = False
    inherited: Number = 0
    spoken: Number = 1
    plan: list[Step] = []
    messages: list[PortableMessage] = []
    touches: list[Touch] = []
    origin: Origin | None = None
    reader: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    """The version of the reader that yielded it."""
    labels: list[tuple[Number, Number]] = []
    """Where the numbers in its messages' refs differ from their places."""
    started_by: contract.Starter | None = None
    usage: list[contract.Usage] = []
    limits: list[contract.LimitReading] = []


def dump(db: Database, session: int) -> PortableSession:
    [row] = db.named("SELECT * FROM sessions WHERE id = ?", session)
    plan = msgspec.json.decode(row["plan"], type=list[Step])
    origin, labels = from_column(row["origin"]), numbering.from_column(row["labels"])
    portable = record(PortableSession, row, plan=plan, origin=origin, labels=labels)
    portable.planning = bool(portable.planning)
    sql = f"SELECT id & {MAX_NUMBER} AS number, * FROM messages WHERE id BETWEEN ? AND ?"
    portable.messages = db.records(PortableMessage, sql, *id_range(session))
    for message in portable.messages:
        message.searchable, message.failed = bool(message.searchable), bool(message.failed)
        message.interim = bool(message.interim)
    sql = f"SELECT message & {MAX_NUMBER}, path, action FROM touches WHERE message BETWEEN ? AND ?"
    portable.touches = db.rows(sql, *id_range(session))
    portable.usage, portable.limits = usage.calls(db, session), usage.readings(db, session)
    return cleaned(portable) if rechecks.holds(db, row["ref"]) else portable


def prepare(portable: PortableSession) -> Prepared:
    """Ready to store, with its secrets masked by today's rules."""
    prepared = unindexed(cleaned(portable))
    texts = [(it.number, it.role, it.text) for it in prepared.update.messages if it.searchable]
    long = packed(it.text for it in prepared.update.messages)
    return prepared._replace(rows=list(index.rows_for(texts)), packed=long)


def unindexed(portable: PortableSession) -> Prepared:
    messages = sorted(
        {each.number: each for each in portable.messages}.values(), key=lambda each: each.number
    )
    session = contract.Session(portable.native_id, messages=messages[-1].number if messages else 0)
    update = contract.Update(
        session,
        0,
        [record(contract.Message, msgspec.structs.asdict(each)) for each in messages],
        [contract.Touch(*touch) for touch in portable.touches],
        [
            contract.Outcome(each.number, each.exit, each.failed, each.state)
            for each in messages
            if each.failed or each.state or each.exit is not None
        ],
        usage=portable.usage,
        limits=portable.limits,
    )
    columns = msgspec.structs.asdict(portable)
    del columns["messages"], columns["touches"], columns["usage"], columns["limits"]
    columns["plan"] = msgspec.json.encode(portable.plan).decode()
    columns["origin"] = msgspec.json.encode(portable.origin).decode() if portable.origin else None
    columns["labels"] = numbering.to_column(sorted(portable.labels))
    ref = f"{portable.agent}:{portable.native_id}"
    return Prepared(ref, update, columns, [], False, {})


class Summary(NamedTuple):
    id: int
    ref: str
    project: str | None
    folder: str | None
    branch: str | None
    is_subagent: bool
    is_foreign: bool
    copied_from: str | None
    state: str
    """It changes when the session does."""


def summaries(db: Database) -> list[Summary]:
    """Newest first."""
    sql = """SELECT id, ref, project, folder, branch, parent NOT NULL AS is_subagent,
            origin NOT NULL AS is_foreign, iif(inherited, forked_from, NULL) AS copied_from,
            concat_ws(' ', messages, pieces, inherited, updated_at, ended, title, digest, (
                SELECT sum(output + 1) FROM usage WHERE session = sessions.id
            )) AS state
        FROM sessions WHERE spoken ORDER BY updated_at DESC"""
    return db.records(Summary, sql)


def tombstones(db: Database) -> list[str]:
    return db.column("SELECT ref FROM forgotten ORDER BY ref")


def block(db: Database, forgotten: list[str]) -> None:
    """Keep these from being read. A session that is here stays: an import never erases."""
    sql = """INSERT OR IGNORE INTO forgotten (ref, at)
        SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE ref = ?1)"""
    db.run_many(sql, [(refs.tidy(ref), times.now()) for ref in forgotten])
