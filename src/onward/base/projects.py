"""Which project and worktree a folder belongs to.

The stores file everything under the project name that held when it was written. A merge, a move or
a new remote only adds an alias here, so no store is rewritten and none can be left half done.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import apsw

from onward.base import git, paths
from onward.base.checkout import Checkout, find_checkout, normal_remote, real
from onward.base.database import Database, Schema, marks
from onward.base.errors import OnwardError, UsageError
from onward.base.text import valid_unicode

SCHEMA = Schema(
    "projects.db",
    0x4F4E5750,
    (
        """
        CREATE TABLE folders (
            path TEXT PRIMARY KEY,
            project TEXT NOT NULL,
            root TEXT NOT NULL,      -- the top folder as the logs spell it
            worktree TEXT NOT NULL,  -- where that top folder is now
            evidence TEXT NOT NULL,
            identity TEXT,           -- what the checkout last said it was
            first_commit TEXT
        ) STRICT, WITHOUT ROWID;
        CREATE TABLE aliases (name TEXT PRIMARY KEY, project TEXT NOT NULL) STRICT, WITHOUT ROWID;
        CREATE TABLE excluded (project TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
        -- In a project's local home: the one project that it holds.
        CREATE TABLE sole (project TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
        """,
    ),
    "NORMAL",
)

# How a folder's project is known. Only a folder of a repository takes in those below it.
CHECKOUT, LINKED, LOGGED, DECLARED, PLAIN = "checkout", "linked", "logged", "declared", "plain"
_NESTED_WORKTREE = r"(.+)/\.(?:claude/)?worktrees/[^/]+"


class Place(NamedTuple):
    path: str
    project: str
    root: str
    worktree: str
    evidence: str = PLAIN
    identity: str | None = None
    first_commit: str | None = None


class Projects:
    def __init__(self, database: Database) -> None:
        self.db = database

    def canonical(self, name: str) -> str:
        return self.db.value("SELECT project FROM aliases WHERE name = ?", name) or name

    def names(self, project: str) -> list[str]:
        """Every name that this project's data may be filed under."""
        project = self.canonical(project)
        return [project, *self.db.column("SELECT name FROM aliases WHERE project = ?", project)]

    def known(self, path: str | None) -> Place | None:
        rows = self.db.rows("SELECT * FROM folders WHERE path = ?", path)
        return Place(*rows[0]) if rows else None

    def places(self, project: str | None = None) -> list[Place]:
        sql = "SELECT * FROM folders WHERE ?1 IS NULL OR project = ?1 ORDER BY path"
        return [Place(*row) for row in self.db.rows(sql, project and self.canonical(project))]

    def worktrees(self) -> list[str]:
        return self.db.column("SELECT DISTINCT worktree FROM folders")

    def locate(self, folder: str, remote: str | None = None, in_git: bool = False) -> Place:
        """Resolve a folder and remember it. `remote` (normalised) and `in_git` are a log's word."""
        path = valid_unicode(paths.normal(folder))
        known = self.known(path)
        exists = os.path.isdir(folder)
        checkout = find_checkout(paths.normal(folder)) if exists else None
        if checkout:
            return self._locate_checkout(path, checkout, known)
        logged = None if exists else remote
        if known and logged and not paths.is_absolute(known.project):
            return known._replace(project=self.canonical(logged))
        if known and not logged and not (in_git and known.evidence == PLAIN):
            return known
        place = self._guess(path, exists, logged, in_git)
        self._remember(place, absorbs=known and known.project)
        return place

    def _locate_checkout(self, path: str, checkout: Checkout, known: Place | None) -> Place:
        root, identity = valid_unicode(checkout.root), valid_unicode(checkout.identity)
        unchanged = known is not None and (known.identity, known.root) == (identity, root)
        if known and unchanged and known.first_commit is not None:
            return known
        first = git.first_commit(checkout.root)
        if first is None and checkout.head_moves():
            first = ""  # Too long a history to walk, or no git: do not try on every call.
        evidence = LINKED if checkout.is_linked else CHECKOUT
        worktree = valid_unicode(real(checkout.root))
        place = Place(path, self.canonical(identity), root, worktree, evidence, identity, first)
        if known and unchanged:
            place = place._replace(project=known.project)
            self._remember(place)
            return place
        before = self.known(root) or known
        absorbs = None
        if before and before.identity == identity:
            place = place._replace(project=before.project)
        elif before and before.root == root and _is_same_repository(before, first):
            absorbs = before.project
        elif before and place.project == before.project and paths.is_absolute(identity):
            place = place._replace(project=f"{identity}@{(first or 'new')[:7]}")
        self._remember(place, absorbs)
        if path != root:
            self._remember(place._replace(path=root))
        return place._replace(project=self.canonical(place.project))

    def _guess(self, path: str, exists: bool, logged: str | None, in_git: bool) -> Place:
        """Place a folder that has no checkout to ask, most often because it is gone."""
        project = self.canonical(logged) if logged else None
        for above in list(paths.upwards(path))[1:]:
            parent = self.known(above)
            if not parent and not exists and os.path.exists(f"{above}/.git"):
                parent = self.locate(above)
            if parent and _takes_in(parent, project):
                return _below(parent, path)
        if not exists and (nested := re.match(_NESTED_WORKTREE, path)):
            return _below(self.locate(nested[1], logged, in_git=True), path)
        worktree = real(path) if exists else path
        evidence = LOGGED if logged or in_git else PLAIN
        return Place(path, project or self.canonical(worktree), path, worktree, evidence)

    def _remember(self, place: Place, absorbs: str | None = None) -> None:
        if (
            not self.may_hold(place.project)
            and not (absorbs and self.may_hold(absorbs))
            and not self._has_moved_here(place)
        ):
            return
        # The answer stands without the record, so a sandbox or a busy file must not fail a read.
        with suppress(apsw.ReadOnlyError, apsw.BusyError), self.db.writing():
            self._save(place._replace(project=self.canonical(place.project)))
            if absorbs:
                self._alias(absorbs, place.project)
            if place.evidence != PLAIN and place.path == place.root:
                self._take_in_folders_below(place)
            if place.evidence == CHECKOUT and place.first_commit:
                self._follow_move(place)

    def _has_moved_here(self, place: Place) -> bool:
        sql = "SELECT 1 FROM folders WHERE first_commit = ? AND first_commit != ''"
        return bool(self.db.value(sql, place.first_commit))

    def _save(self, place: Place) -> None:
        self.db.run(f"INSERT OR REPLACE INTO folders VALUES ({marks(place)})", *place)

    def _take_in_folders_below(self, parent: Place) -> None:
        """Give the same answers whichever of two folders was seen first."""
        parent = parent._replace(project=self.canonical(parent.project))
        sql = "SELECT * FROM folders WHERE path > ?1 || '/' AND path < ?1 || '0' AND evidence IN "
        for row in self.db.rows(sql + "(?2, ?3)", parent.path, LOGGED, PLAIN):
            child = Place(*row)
            project = self.canonical(child.project)
            if _takes_in(parent, None if paths.is_absolute(project) else project):
                self._alias(project, parent.project)
                self._save(_below(parent, child.path))

    def _follow_move(self, place: Place) -> None:
        sql = (
            "SELECT DISTINCT project, worktree FROM folders WHERE first_commit = ? AND evidence = ?"
        )
        for project, worktree in self.db.rows(sql, place.first_commit, CHECKOUT):
            related = paths.is_absolute(project) or project == self.canonical(place.project)
            if related and not os.path.exists(f"{worktree}/.git"):
                self._alias(project, place.project)
                sql = "UPDATE folders SET worktree = ? WHERE worktree = ?"
                self.db.run(sql, place.worktree, worktree)

    def _alias(self, old: str, new: str) -> None:
        old, new = self.canonical(old), self.canonical(new)
        if old != new:
            for table in ("aliases", "folders", "excluded", "sole"):
                self.db.run(
                    f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", new, old
                )
            self.db.run("INSERT INTO aliases VALUES (?, ?)", old, new)

    def declare(self, folder: str) -> Place:
        """Make a folder outside git a project, which its subfolders then belong to."""
        place = self.locate(folder)
        if place.evidence == PLAIN:
            place = place._replace(evidence=DECLARED)
            self._remember(place)
        return place

    def adopt(self, path: str, project: str, root: str) -> None:
        """Take another home's word for a folder that is unknown here."""
        if not self.known(path) and not os.path.isdir(path):
            self._remember(Place(path, project, root, root, LOGGED))

    def keep_only(self, project: str) -> None:
        self.db.run("DELETE FROM sole; INSERT INTO sole VALUES (?)", project)

    def may_hold(self, project: str | None) -> bool:
        """False in one project's local home for any other. None stands for every project."""
        sole = self.db.value("SELECT project FROM sole")
        return sole is None or project is None or self.canonical(project) == sole

    def main_place(self, project: str) -> Place:
        """Its own checkout if that is still there, else any other. Empty if it has no folder."""
        tops = [place for place in self.places(project) if place.path == place.root]
        tops.sort(key=lambda place: (not os.path.isdir(place.path), place.evidence != CHECKOUT))
        return tops[0] if tops else Place("", self.canonical(project), "", "")

    def merge(self, source: str, target: str) -> None:
        if self.canonical(source) == self.canonical(target):
            raise UsageError(f"Both names already mean the project {self.canonical(target)}.")
        with self.db.writing():
            self._alias(source, target)

    def excluded(self) -> set[str]:
        return set(self.db.column("SELECT project FROM excluded"))

    def set_excluded(self, project: str, excluded: bool) -> None:
        add, remove = (
            "INSERT OR IGNORE INTO excluded VALUES (?)",
            "DELETE FROM excluded WHERE project = ?",
        )
        self.db.run(add if excluded else remove, self.canonical(project))

    def find(self, name: str, cwd: str, stored: Callable[[], set[str]]) -> Place:
        """The project that a person means by a folder, a remote or the last part of a name.

        `stored` gives the names that the stores use, which include projects with no folder here.
        """
        folder = os.path.abspath(os.path.join(cwd, os.path.expanduser(name)))
        if os.path.isabs(name) and os.path.isdir(folder):
            return self.locate(folder)
        name = valid_unicode(name)
        projects = {self.canonical(each) for each in stored()} | self.excluded()
        projects |= {place.project for place in self.places()}
        spelled = {self.canonical(name), self.canonical(normal_remote(name))}
        found = set() if paths.is_absolute(name) else spelled & projects
        if not found:
            if os.path.isdir(folder) or self.known(valid_unicode(paths.normal(folder))):
                return self.locate(folder)
            ending = "/" + name.lower().strip("/")
            found = spelled & projects or {p for p in projects if p.lower().endswith(ending)}
        if len(found) > 1:
            choices = ", ".join(sorted(found))
            raise OnwardError("ambiguous_project", f"{name} could be any of: {choices}.")
        if not found:
            message = f"No folder or project is called {name}. See `onward project list`."
            raise OnwardError("not_found", message)
        project = found.pop()
        here = self.locate(cwd)
        return here if here.project == project else self.main_place(project)


def _is_same_repository(before: Place, first_commit: str | None) -> bool:
    """Whether a folder that now names another project gained a remote, or was replaced."""
    if before.first_commit:
        return before.first_commit == first_commit
    return paths.is_absolute(before.project)


def _takes_in(parent: Place, project: str | None) -> bool:
    # A home folder under version control is not the project of everything once deleted from it.
    is_home = parent.root in (paths.normal(os.path.expanduser("~")), "/")
    return parent.evidence != PLAIN and not is_home and project in (None, parent.project)


def _below(parent: Place, path: str) -> Place:
    nested = re.match(_NESTED_WORKTREE, path)
    if nested and len(nested[0]) > len(parent.root):
        return Place(path, parent.project, nested[0], nested[0], LOGGED)
    return Place(path, parent.project, parent.root, parent.worktree, LOGGED)
