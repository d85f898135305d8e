"""Snapshots in `memory.db`. Each is immutable."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from onward.base import refs
from onward.base.times import Moment
from onward.git.commands import CommitHash
from onward.home.database import Database, marks
from onward.home.folder import Home


class Uncommitted(Struct, frozen=True):
    path: str
    status: str
    hash: str | None


class TodoChange(Struct, frozen=True):
    ref: str
    change: str
    """`added`, `changed` or `removed`."""
    status: str | None
    previous_status: str | None = None
    title: str | None = None
    """Stored only for an imported todo that is no memory, so that forgetting leaves no text."""


class State(Struct, frozen=True, kw_only=True, omit_defaults=True):
    ref: Annotated[str, Meta(pattern=r"^s-[0-9a-f]{16}\Z")]
    project: str
    worktree: str
    at: Moment
    head: CommitHash | None = None
    branch: str | None = None
    files: tuple[Uncommitted, ...] = ()
    last_change: Moment | None = None
    """Outside git, when a file last changed."""
    open_todos: tuple[str, ...] = ()
    todo_changes: tuple[TodoChange, ...] = ()
    agent: str | None = None
    session: str | None = None
    transcript: str | None = None
    trigger: str | None = None
    machine: str | None = None
    """None for this one."""


_IN_REACH = "in_reach(project, NULL)"
_DECODER = msgspec.json.Decoder(State)


class SnapshotStore:
    def __init__(self, db: Database) -> None:
        self.db = db

    @classmethod
    def of(cls, home: Home) -> "SnapshotStore":
        return cls(home.memory[0])

    def _select(self, where: str, *values: Any) -> list[State]:
        bodies = self.db.column(
            f"SELECT body FROM snapshots WHERE {_IN_REACH} AND {where}", *values
        )
        return [_DECODER.decode(body) for body in bodies]

    def add(self, state: State) -> bool:
        sql = """INSERT OR IGNORE INTO snapshots (ref, project, worktree, at, body)
            VALUES (?, ?, ?, ?, ?) RETURNING 1"""
        body = msgspec.json.encode(state).decode()
        return bool(self.db.value(sql, state.ref, state.project, state.worktree, state.at, body))

    def overwrite(self, state: State) -> None:
        """Only for masking a secret."""
        body = msgspec.json.encode(state).decode()
        self.db.run("UPDATE snapshots SET body = ? WHERE ref = ?", body, state.ref)

    def resolve(self, typed: str) -> State:
        prefix = refs.tidy(typed).lower()
        found = self.db.starting_with("snapshots", "s-" + prefix.removeprefix("s-"), _IN_REACH)
        return self._select("ref = ?", refs.only_match(prefix, found, "snapshot"))[0]

    def neighbours(self, ref: str) -> list[str | None]:
        return self.db.neighbours("snapshots", ref)

    def newest(
        self,
        projects: Sequence[str] | None,
        worktrees: Sequence[str] | None = None,
        limit: int = -1,
    ) -> list[State]:
        filters = {"project": projects, "worktree": worktrees}
        given = {column: values for column, values in filters.items() if values is not None}
        where = " AND ".join(f"{column} IN ({marks(its)})" for column, its in given.items()) or "1"
        if worktrees is not None:
            where += " AND body ->> 'machine' IS NULL"  # Another machine may use the same path.
        values = [value for its in given.values() for value in its]
        return self._select(f"{where} ORDER BY at DESC, ref LIMIT ?", *values, limit)

    def projects(self) -> set[str]:
        return set(self.db.column(f"SELECT DISTINCT project FROM snapshots WHERE {_IN_REACH}"))

    def refs_by_project(self) -> list[tuple[str, str]]:
        return self.db.rows("SELECT project, ref FROM snapshots")
