"""Memories in `memory.db`. `revisions` is the truth; `memories` says which of each is current."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from onward.base import refs, times
from onward.home.database import Database, marks
from onward.home.folder import Home
from onward.memory import lineage
from onward.memory.revision import Revision, new_id

_IN_REACH = "(project IS NULL OR in_reach(project, NULL))"
_DECODER = msgspec.json.Decoder(Revision)


class MemoryStore:
    def __init__(
        self, db: Database, check_change: Callable[[str | None], None] = lambda project: None
    ) -> None:
        self.db = db
        self._check_change = check_change

    @classmethod
    def of(cls, home: Home) -> "MemoryStore":
        return cls.all_of(home)[0]

    @classmethod
    def all_of(cls, home: Home) -> "list[MemoryStore]":
        """The home's own first, and last the one that holds global memories."""
        return [cls(db, home.check_change) for db in home.memory]

    def _current(self, where: str, *values: Any) -> list[Revision]:
        sql = f"SELECT body FROM memories JOIN revisions ON id = revision WHERE {where}"
        bodies = self.db.column(f"{sql} AND {_IN_REACH}", *values)
        return [_DECODER.decode(body) for body in bodies]

    def get(self, ref: str | None) -> Revision | None:
        return next(iter(self._current("ref = ?", ref)), None)

    def holds(self, ref: str) -> bool:
        """Within reach or not, so that a ref is taken for every reader alike."""
        return bool(self.db.value("SELECT 1 FROM memories WHERE ref = ?", ref))

    def current(self, projects: Sequence[str] | None, statuses: Sequence[str]) -> list[Revision]:
        """These projects' memories, or all projects', and the global ones."""
        where = f"status IN ({marks(statuses)})"
        if projects is not None:
            where += f" AND (project IS NULL OR project IN ({marks(projects)}))"
        return self._current(where, *statuses, *projects or ())

    def revisions(self, ref: str) -> list[Revision]:
        """Oldest first."""
        sql = f"""SELECT body FROM revisions WHERE memory = ?1
            AND NOT EXISTS (SELECT 1 FROM memories WHERE ref = ?1 AND NOT {_IN_REACH})
            ORDER BY generation, at, id"""
        return [_DECODER.decode(body) for body in self.db.column(sql, ref)]

    def successor(self, ref: str) -> Revision | None:
        return max(
            self._current("supersedes = ?", ref), key=lambda each: (each.at, each.id), default=None
        )

    def has_conflict(self, ref: str) -> bool:
        return bool(self.db.value("SELECT conflict FROM memories WHERE ref = ?", ref))

    def revision_ids(self) -> list[tuple[str | None, str, str]]:
        """Project, memory and id."""
        return self.db.rows("SELECT project, ref, id FROM memories JOIN revisions ON memory = ref")

    def first_shared(self) -> int:
        sql = "SELECT min(at) FROM revisions WHERE body ->> 'shared_as' NOT NULL"
        return self.db.value(sql) or times.now()

    def tombstones(self) -> list[str]:
        return self.db.column("SELECT ref FROM forgotten_memories")

    def matching(self, prefix: str) -> list[str]:
        return self.db.starting_with("memories", prefix, _IN_REACH)

    def knows(self, prefix: str) -> bool:
        """Whether it fits a memory that is here, shown or not, or was forgotten."""
        tables = "memories", "forgotten_memories"
        return any(self.db.starting_with(table, prefix, "1") for table in tables)

    def neighbours(self, ref: str) -> list[str | None]:
        return self.db.neighbours("memories", ref)

    def projects(self) -> dict[str, int]:
        sql = """SELECT project, count(*) FROM memories WHERE project IS NOT NULL
            GROUP BY 1 HAVING in_reach(project, NULL)"""
        return dict(self.db.rows(sql))

    def add(self, revision: Revision) -> bool:
        """False if it is here already or its memory was forgotten."""
        db, ref = self.db, revision.memory
        self._check_change(revision.project)
        with db.writing():
            if db.value("SELECT 1 FROM forgotten_memories WHERE ref = ?", ref):
                return False
            body = msgspec.json.encode(revision).decode()
            sql = """INSERT OR IGNORE INTO revisions
                (id, memory, generation, at, body) VALUES (?, ?, ?, ?, ?) RETURNING 1"""
            if not db.value(sql, revision.id, ref, revision.generation, revision.at, body):
                return False
            *rivals, latest = lineage.tips(self.revisions(ref))
            conflict = any(lineage.differ(latest, each) for each in rivals)
            sql = """INSERT OR REPLACE INTO memories
                (ref, revision, project, status, supersedes, conflict)
                VALUES (?, ?, ?, ?, ?, ?)"""
            db.run(sql, ref, latest.id, latest.project, latest.status, latest.supersedes, conflict)
        return True

    def revised(self, ref: str, **changes: Any) -> Revision:
        """The revision that would follow all of a memory's others. It is not yet added."""
        earlier = self.revisions(ref)
        return msgspec.structs.replace(
            earlier[-1],
            id=new_id(),
            parents=tuple(each.id for each in lineage.tips(earlier)),
            generation=earlier[-1].generation + 1,
            at=times.next_moment(),
            **changes,
        )

    def every_revision(self) -> list[Revision]:
        return [_DECODER.decode(body) for body in self.db.column("SELECT body FROM revisions")]

    def overwrite(self, revision: Revision) -> None:
        """Only for masking a secret, which a later revision would leave in this one."""
        body = msgspec.json.encode(revision).decode()
        self.db.run("UPDATE revisions SET body = ? WHERE id = ?", body, revision.id)

    def forget(self, ref: str) -> None:
        with self.db.writing():
            self.db.put("forgotten_memories", {"ref": ref, "at": times.now()}, on_conflict="IGNORE")
            self.db.run("DELETE FROM revisions WHERE memory = ?", ref)
            self.db.run("DELETE FROM memories WHERE ref = ?", ref)


def short_memory_ref(stores: list[MemoryStore], ref: str) -> str:
    return refs.shortened(ref, [each for store in stores for each in store.neighbours(ref)])
