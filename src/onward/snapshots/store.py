"""Snapshots in `memory.db`. Each is immutable."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from onward.base import refs
from onward.base.hashes import stable_id
from onward.base.text import cleaned
from onward.base.times import Moment
from onward.git.commands import CommitHash
from onward.home.database import Database, marks
from onward.home.folder import Home
from onward.snapshots import file_lists
from onward.snapshots.file_lists import Uncommitted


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


def _body(state: State) -> str:
    return msgspec.json.encode(structs.replace(state, files=())).decode()


class SnapshotStore:
    def __init__(self, db: Database) -> None:
        self.db = db

    @classmethod
    def of(cls, home: Home) -> "SnapshotStore":
        return cls(home.memory[0])

    def _select(self, where: str, *values: Any) -> list[State]:
        sql = f"SELECT body, series, list FROM snapshots WHERE {_IN_REACH} AND {where}"
        rows = self.db.rows(sql, *values)
        lists = {
            series: file_lists.read(self.db, series, [row[2] for row in rows if row[1] == series])
            for series in {row[1] for row in rows} - {None}
        }
        return [
            structs.replace(_DECODER.decode(body), files=lists[series][number])
            if number
            else _DECODER.decode(body)
            for body, series, number in rows
        ]

    def add(self, state: State) -> bool:
        with self.db.writing():
            if self.db.value("SELECT 1 FROM snapshots WHERE ref = ?", state.ref):
                return False
            series = int(stable_id(state.machine, state.worktree)[:12], 16)
            row = {name: getattr(state, name) for name in ("ref", "project", "worktree", "at")}
            number = file_lists.add(self.db, series, state.files)
            self.db.put("snapshots", row | {"body": _body(state), "series": series, "list": number})
        return True

    def overwrite(self, state: State) -> None:
        """Only for masking a secret."""
        with self.db.writing():
            series = self.db.value("SELECT series FROM snapshots WHERE ref = ?", state.ref)
            body = msgspec.json.encode(state).decode() if series is None else _body(state)
            if series is not None:
                for old in self._select("ref = ?", state.ref)[0].files:
                    if (new := cleaned(old)) != old:
                        file_lists.replace(self.db, series, old, new)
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
