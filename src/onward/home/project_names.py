"""The names that projects go by: aliases, exclusions, merges, and checkouts that left a name.

The stores file everything under the name that held when it was written. Joining two projects only
adds an alias. Parting them notes a departure, from which `onward.departures` re-files the records.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.home import guards
from onward.home.database import Database, marks, record

# Why a name is an alias: a folder's earlier name, a person's merge, a remote that all of its
# checkouts have left for the same new one, or 0.1.0 did not say.
FOLDER, MERGED, RENAMED, UNSTATED = "folder", "merged", "renamed", "unstated"


class Alias(NamedTuple):
    name: str
    project: str
    via: str
    """What it was joined to, which may have become an alias since."""
    kind: str
    at: int


class Departure(NamedTuple):
    """What a checkout wrote under any of `names` belongs to `new`."""

    old: str
    new: str
    checkout: str = ""
    names: str = "[]"
    """As JSON."""
    since: int = 0
    """Before this, its folder held another clone."""
    is_sole: bool = False
    """No other checkout of `old` was ever seen, so a record that names none is its own."""
    is_fork: bool = False
    """`old` lives on, so this is no rename."""
    is_settled: bool = False


class Move(NamedTuple):
    """A record that was re-filed. Copies of it elsewhere still carry `was`."""

    ref: str
    was: str
    project: str
    at: int
    is_own: bool = True


class Names:
    def __init__(self, database: Database) -> None:
        self.db = database

    def canonical(self, name: str) -> str:
        return self.db.value("SELECT project FROM aliases WHERE name = ?", name) or name

    def names(self, project: str) -> list[str]:
        """Every name that this project's data may be filed under."""
        project = self.canonical(project)
        return [project, *self.db.column("SELECT name FROM aliases WHERE project = ?", project)]

    def alias(self, name: str) -> Alias | None:
        rows = self.db.records(Alias, "SELECT * FROM aliases WHERE name = ?", name)
        return rows[0] if rows else None

    def chain(self, name: str) -> list[Alias]:
        """The steps from a name to its project."""
        step = self.alias(name)
        return [step, *self.chain(step.via)] if step else []

    def _join(self, old: str, new: str, kind: str = FOLDER, at: int = 0) -> None:
        old, new = self.canonical(old), self.canonical(new)
        if old != new:
            for table in ("aliases", "folders", "sole"):
                sql = f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?"
                self.db.run(sql, new, old)
            self.db.put("aliases", Alias(old, new, via=new, kind=kind, at=at)._asdict())

    def _part(self, alias: Alias) -> None:
        """Make a name a project again, with the names and folders that came with it."""
        group = self.names(alias.name)
        own = [each for each in group if alias.name in (step.name for step in self.chain(each))]
        self.db.run("DELETE FROM aliases WHERE name = ?", alias.name)
        for table in ("aliases", "folders"):
            sql = f"UPDATE {table} SET project = ? WHERE project = ? AND name IN ({marks(own)})"
            self.db.run(sql, alias.name, alias.project, *own)

    def merge(self, source: str, target: str, at: int | None = None) -> None:
        if self.canonical(source) == self.canonical(target):
            raise UsageError(f"Both names already mean the project {self.canonical(target)}.")
        with self.db.writing():
            source = self.canonical(source)
            self._join(source, target, MERGED, at or max(times.now(), self.parted_at(source) + 1))

    def merge_of(self, name: str) -> Alias:
        """The merge that `unmerge` would undo."""
        steps = [step for step in self.chain(name) if step.kind != FOLDER]
        if not steps:
            others = [each for each in self.names(name) if self._kind(each) not in (None, FOLDER)]
            hint = f" Name one that was merged into it: {', '.join(others)}." if others else ""
            raise OnwardError("not_merged", f"{name} was not merged into another project.{hint}")
        return steps[0]

    def _kind(self, name: str) -> str | None:
        return alias.kind if (alias := self.alias(name)) else None

    def chosen(self, names: list[str]) -> set[str]:
        """The projects that a setting means. A remote that was left stands for itself alone."""
        return {
            next((step.name for step in self.chain(name) if step.kind == RENAMED), None)
            or self.canonical(name)
            for name in names
        }

    def every_name(self) -> set[str]:
        sql = """SELECT name FROM aliases UNION SELECT project FROM aliases
            UNION SELECT project FROM folders UNION SELECT old FROM departures WHERE old != '' """
        return set(self.db.column(sql))

    def moves_version(self) -> object:
        return self.db.rows("SELECT count(*), max(at), total(length(project)) FROM moves")

    def is_folder_name(self, name: str) -> bool:
        return self._kind(name) == FOLDER

    def departed_from(self, old: str) -> list[str]:
        return self.db.column("SELECT checkout FROM departures WHERE old = ?", old)

    def unmerge(self, alias: Alias, at: int | None = None) -> None:
        """Each checkout takes back what it wrote, before the merge and since."""
        import json

        with self.db.writing():
            group = json.dumps(self.names(alias.name))
            sql = "SELECT DISTINCT coalesce(checkout, worktree) FROM folders WHERE project = ?"
            checkouts = self.db.column(sql, alias.project)
            for each in [alias, *self._left_behind(alias)]:
                self._part(each)
                self.note_parting(each.name, each.via, at or max(times.now(), each.at + 1))
                self._note(Departure(each.name, each.name, is_fork=True, is_settled=True))
            for checkout in checkouts:
                sql = "SELECT project FROM folders WHERE coalesce(checkout, worktree) = ?"
                self._note(Departure("", self.db.value(sql, checkout), checkout, group))
            # Copies on other machines were sent under the merged name.
            self._note(Departure(alias.project, alias.name, is_fork=True))

    def _left_behind(self, alias: Alias) -> list[Alias]:
        """Remotes that 0.1.0 joined to a project and no folder has: a template's, for one."""
        if alias.kind != UNSTATED:
            return []
        sql = """SELECT * FROM aliases WHERE project = ?1 AND kind = ?2 AND name != ?3
            AND name NOT IN (SELECT identity FROM folders WHERE identity NOT NULL)
            AND (SELECT count(DISTINCT identity) > count(DISTINCT first_commit) FROM folders
                WHERE project = ?1 AND identity NOT NULL)"""
        return self.db.records(Alias, sql, alias.project, UNSTATED, alias.name)

    def note_parting(self, name: str, project: str, at: int) -> None:
        if at > self.parted_at(name):
            row = {"name": name, "project": project, "at": at}
            self.db.put("unmerged", row, on_conflict="REPLACE")

    def parted_at(self, name: str) -> int:
        return self.db.value("SELECT at FROM unmerged WHERE name = ?", name) or 0

    def partings(self) -> list[tuple[str, str, int]]:
        return self.db.rows("SELECT name, project, at FROM unmerged")

    def _note(self, departure: Departure) -> None:
        self.db.put("departures", departure._asdict())

    def hear_of_departure(self, old: str, new: str, is_whole: bool = False) -> None:
        """On another machine, something left `old` for `new`: with `is_whole`, all of it."""
        sql = "SELECT 1 FROM departures WHERE old = ? AND new = ? AND checkout = '' AND is_sole = ?"
        with self.db.writing():
            if not self.db.value(sql, old, new, is_whole):
                self._note(Departure(old, new, is_sole=is_whole, is_settled=True))
                self.follow_renames()

    def hear_of_folder(self, name: str, project: str) -> None:
        with self.db.writing():
            self._join(name, project)

    def heir_of(self, old: str) -> str | None:
        """The one remote that every checkout known here has left `old` for."""
        left = self.db.rows("SELECT new, is_fork FROM departures WHERE old = ?", old)
        heirs = {self.canonical(new) for new, _ in left}
        stays = self.db.value("SELECT 1 FROM folders WHERE name = ? AND evidence = 'checkout'", old)
        if len(heirs) != 1 or stays or any(is_fork for _, is_fork in left):
            return None
        return heirs.pop() if self.alias(old) or not self._has_other_checkouts(old) else None

    def follow_renames(self, has_other_writers: Callable[[str], bool] | None = None) -> list[str]:
        """A name leads to a new one for as long as all that is known says it was renamed.

        Only the records tell whether a checkout on another machine still has the name, so none
        starts to lead on without `has_other_writers`. Returns the names that it has cleared.
        """
        cleared = []
        sql = """SELECT old, max(checkout != ''), max(checkout = '' AND is_sole) FROM departures
            WHERE old != '' GROUP BY old"""
        for old, was_left_here, is_whole in self.db.rows(sql):
            alias = self.alias(old)
            if alias and alias.kind != RENAMED:
                continue
            heir = self.heir_of(old) if was_left_here or is_whole else None
            if heir and not is_whole:
                if not has_other_writers:
                    continue
                heir = None if has_other_writers(old) else heir
                cleared += [old] if heir not in (None, old) else []
            if alias and not heir:
                self._part(alias)
            elif heir and not alias:
                self._join(old, heir, RENAMED)
        return cleared

    def _has_other_checkouts(self, project: str) -> bool:
        sql = "SELECT DISTINCT repository FROM folders WHERE project = ? AND repository NOT NULL"
        return any(map(os.path.exists, self.db.column(sql, project)))

    def unsettled(self) -> list[tuple[int, Departure]]:
        rows = self.db.named("SELECT * FROM departures WHERE NOT is_settled ORDER BY id")
        return [(row["id"], record(Departure, row)) for row in rows]

    def settled(self, departure: int) -> None:
        self.db.run("UPDATE departures SET is_settled = 1 WHERE id = ?", departure)

    def moves(self) -> dict[str, Move]:
        return {move.ref: move for move in self.db.records(Move, "SELECT * FROM moves")}

    def note_moves(self, moves: list[Move]) -> None:
        with self.db.writing():
            self.db.put("moves", *map(Move._asdict, moves), on_conflict="REPLACE")

    def excluded(self) -> set[str]:
        return set(map(self.canonical, self.db.column("SELECT project FROM excluded")))

    def set_excluded(self, project: str, excluded: bool) -> None:
        """Under each of its names, so that it holds for both sides of a merge that is undone."""
        names = self.names(project)
        with self.db.writing():
            self.db.run(f"DELETE FROM excluded WHERE project IN ({marks(names)})", *names)
            kept = [(name,) for name in names if excluded and self._kind(name) != RENAMED]
            self.db.run_many("INSERT INTO excluded (project) VALUES (?)", kept)
            guards.save(self.db)

    def keep_only(self, project: str) -> None:
        self.db.run("DELETE FROM sole; INSERT INTO sole (project) VALUES (?)", project)

    def may_hold(self, project: str | None) -> bool:
        """False in one project's local home for any other. None stands for every project."""
        sole = self.db.value("SELECT project FROM sole")
        return sole is None or project is None or self.canonical(project) == sole
