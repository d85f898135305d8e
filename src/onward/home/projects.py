"""Which project and worktree a folder belongs to."""

import os
import re
from contextlib import suppress

import apsw

from onward.base import paths, times
from onward.base.text import valid_unicode
from onward.git import commands as git
from onward.git.checkout import Checkout, find_checkout, real, without_alias
from onward.home.database import Database
from onward.home.places import (
    CHECKOUT,
    DECLARED,
    LINKED,
    LOGGED,
    NESTED_WORKTREE,
    PLAIN,
    Place,
    adopts,
    is_gone,
    is_restored,
    is_same_repository,
    is_started_over,
    place_below,
    was_at,
)
from onward.home.project_names import MERGED, RENAMED, UNSTATED, Departure, Names


class Projects(Names):
    def __init__(self, database: Database, local_to: str | None = None) -> None:
        """`local_to` is a folder of the checkout that a local home serves."""
        super().__init__(database)
        self._local_to = local_to

    def _where(self, condition: str, *values: object) -> list[Place]:
        sql = f"SELECT * FROM folders WHERE {condition} ORDER BY path"
        return self.db.records(Place, sql, *values)

    def known(self, path: str | None) -> Place | None:
        return next(iter(self._where("path = ?", path)), None)

    def root_of(self, folder: str | None) -> str | None:
        """The top of the worktree that a logged folder was in, as the log spells it."""
        known = self.known(folder)
        return known.root if known else folder

    def places(self, project: str | None = None) -> list[Place]:
        return self._where("project = ?", self.canonical(project)) if project else self._where("1")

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
            return known._replace(project=self._meant(logged, known))
        if known and not logged and not (in_git and known.evidence == PLAIN):
            return known
        place = self._guess(path, exists, logged, in_git)
        self._remember(place, absorbs=known and known.project)
        return place

    def _meant(self, logged: str, place: Place) -> str:
        """The project of a remote that was logged in a checkout, which may have left it since."""
        if place.name and without_alias(place.name) == logged:
            return place.project
        is_renamed = place.is_only_logged and is_same_repository(logged, place.project)
        if is_renamed and self.canonical(logged) not in self.excluded():
            return place.project
        sql = "SELECT 1 FROM departures WHERE checkout = ? AND old = ?"
        return place.project if self.db.value(sql, place.owner, logged) else self.canonical(logged)

    def gone_top(self, path: str) -> Place | None:
        """The top of the repository that a folder was in, if only logs tell of it."""
        place = self.known(path)
        if not (place and place.is_only_logged):
            return None
        nested = re.match(NESTED_WORKTREE, place.root)
        top = (nested and self.known(nested[1])) or self.known(place.root)
        return top if top and top.is_only_logged and not os.path.isdir(top.path) else None

    def follow_remote(self, top: Place, remote: str, earlier: set[str]) -> None:
        """A gone folder takes its newest remote, and what it wrote under the `earlier` ones."""
        import json

        new, excluded = self.canonical(remote), self.excluded()
        left = set(map(self.canonical, earlier)) - {new} - excluded
        if (top.project == new and not left) or {top.project, new} & excluded:
            return
        if not self.may_hold(new):
            return
        names = json.dumps([name for each in sorted(left) for name in self.names(each)])
        with self.db.writing():
            below = self._where("path = ?1 OR (path > ?1 || '/' AND path < ?1 || '0')", top.path)
            own = [each for each in below if self.gone_top(each.path) == top]
            for each in own:
                self._save(each._replace(project=new, name=remote))
            # With no `old`, since one folder's word does not rename a remote for other checkouts.
            for owner in sorted({each.owner for each in own}) if left else ():
                self._note(Departure("", new, owner, names))

    def look_again(self, project: str | None = None) -> None:
        """Notice the remotes that have changed, in checkouts where nothing has run since."""
        tops = "identity NOT NULL AND path = root"
        places = self._where(f"{tops} AND project = ?", project) if project else self._where(tops)
        for place in places:
            checkout = os.path.exists(f"{place.root}/.git") and find_checkout(place.root)
            if checkout and (place.identity, place.birth) != (checkout.identity, checkout.birth):
                self.locate(place.root)
        for upgraded in {place.project for place in places if place.birth is None}:
            self._part_clones_of_a_template(upgraded)

    def _part_clones_of_a_template(self, project: str) -> None:
        """0.1.0 joined clones that left one remote for two others."""
        sql = "project = ? AND evidence = ? AND first_commit != ''"
        clones = [each for each in self._where(sql, project, CHECKOUT) if not each.has_no_remote]
        with suppress(apsw.ReadOnlyError, apsw.BusyError):
            for clone in clones:
                alias = self.alias(clone.name or "")
                has_twin = any(
                    each.first_commit == clone.first_commit and each.name != clone.name
                    for each in clones
                )
                if alias and has_twin and self._left_behind(alias):
                    self.unmerge(alias)

    def _locate_checkout(self, path: str, checkout: Checkout, known: Place | None) -> Place:
        root, identity = valid_unicode(checkout.root), valid_unicode(checkout.identity)
        worktree, birth = valid_unicode(real(checkout.root)), checkout.birth
        if (
            known
            and known.first_commit is not None
            and (known.identity, known.root, known.birth) == (identity, root, birth)
            and known.worktree == worktree
        ):
            return known
        is_jj = not os.path.exists(f"{checkout.root}/.git")
        first = git.first_commit(checkout.common_dir if is_jj else checkout.root)
        if first is None and (is_jj or checkout.head_moves()):
            first = ""  # Too long a history to walk, or no git: do not try on every call.
        evidence = LINKED if checkout.is_linked else CHECKOUT
        repository = valid_unicode(checkout.common_dir)
        place = Place(path, self.canonical(identity), root, worktree, evidence, identity, first)
        place = place._replace(
            name=identity, checkout=f"{repository}@{birth}", repository=repository, birth=birth
        )
        # The answer stands without the record, so a sandbox or a busy file must not fail a read.
        try:
            with self.db.writing():
                return self._record(place, checkout)
        except (apsw.ReadOnlyError, apsw.BusyError):
            before = self._earlier_self(place)
            stays = before and (before.identity == identity or before.has_no_remote)
            return place._replace(project=before.project) if before and stays else place

    def _record(self, place: Place, checkout: Checkout) -> Place:
        before, there = self._earlier_self(place), self.known(place.root)
        absorbs = None
        if before:
            place = self._carry_over(before, place, checkout)
            is_copy = before.repository == place.repository and before.born_at != place.born_at
            if is_copy and before.birth and not is_started_over(before, place):
                self._set_aside(before._replace(checkout=f"{before.owner}@{before.birth}"))
        elif there and there.root == place.root and there.identity:
            place = self._replacing(there, place)
        elif there and there.root == place.root and paths.is_absolute(there.project):
            if place.has_no_remote:
                absorbs = there.project
            else:
                self._depart(there.project, place, checkout, has_others=False)
                sql = "UPDATE folders SET project = ?, name = ? WHERE project = ? AND root = ?"
                self.db.run(sql, place.project, place.name, there.project, place.root)
        alias = self.alias(place.name or "")
        if alias and alias.kind == UNSTATED and not (before and before.name == place.name):
            # 0.1.0 left this alias when a clone of this remote was given another.
            sql = "project = ? AND first_commit = ? AND name != ?"
            if self._where(sql, alias.project, place.first_commit, place.name):
                self.unmerge(alias)
        place = place._replace(project=self.canonical(place.name or place.project))
        for path in {place.path, place.root}:
            self._remember(place._replace(path=path), absorbs)
        self.follow_renames()
        place = place._replace(project=self.canonical(place.name or place.project))
        if place.evidence == CHECKOUT and place.first_commit:
            self._succeed_deleted_clones(place)
        return place

    def _earlier_self(self, place: Place) -> Place | None:
        """This clone as last seen: here, in another of its worktrees, or before it was moved."""
        sql = "identity NOT NULL AND (repository = ? OR (path = ? AND birth IS NULL))"
        for each in sorted(self._where(sql, place.repository, place.root), key=_unplaced):
            if each.birth and place.birth:
                is_same = each.born_at == place.born_at or is_restored(each, place)
                if is_same or is_started_over(each, place):
                    return each
            elif each.first_commit in (None, "", place.first_commit):
                return each
        sql = "evidence = ? AND first_commit IS ? AND repository != ?"
        kin = self._where(sql, CHECKOUT, place.first_commit, place.repository)
        if place.birth and (exact := [each for each in kin if each.birth == place.birth]):
            kin = exact
        elif born_together := [each for each in kin if each.born_at == place.born_at != 0]:
            kin = born_together
        elif not place.first_commit or any(
            (each.birth and place.birth)
            or not (each.identity == place.identity or (each.has_no_remote and place.has_no_remote))
            for each in kin
        ):
            return None
        return kin[0] if len({each.owner for each in kin}) == 1 and is_gone(kin[0]) else None

    def _carry_over(self, before: Place, place: Place, checkout: Checkout) -> Place:
        owner = before.checkout or place.owner
        if before.repository not in (None, place.repository) and place.evidence == CHECKOUT:
            sql = "UPDATE folders SET worktree = ? WHERE checkout = ? AND worktree = ?"
            self.db.run(sql, place.worktree, owner, before.worktree)
        place = place._replace(checkout=owner)
        if before.identity == place.identity:
            place = place._replace(name=before.name)
        else:
            place = self._with_unused_name(place)
            self._change_name(before._replace(checkout=owner), place, checkout)
        self.db.run(
            "UPDATE folders SET name = ?1, project = ?2, repository = iif(identity NOT NULL, ?3,"
            " NULL), birth = ?4, identity = iif(identity NOT NULL, ?5, NULL) WHERE checkout = ?6",
            *(place.name, self.canonical(place.name or ""), place.repository, place.birth),
            *(place.identity, owner),
        )
        return place

    def _with_unused_name(self, place: Place) -> Place:
        """A repository with no remote goes by its path, unless another one had that path."""
        there = self.known(place.root)
        is_taken = there and there.identity and there.owner != place.owner
        if there and is_taken and place.has_no_remote and there.project == place.project:
            return place._replace(name=f"{place.identity}@{place.born_at or place.first_commit}")
        return place

    def _replacing(self, former: Place, place: Place) -> Place:
        if former.evidence == CHECKOUT and former.repository == place.repository:
            self._note(Departure(former.project, former.project, former.owner, is_settled=True))
            self._set_aside(former)
        return self._with_unused_name(place)

    def _set_aside(self, former: Place) -> None:
        """Another clone has its folder. It may only have moved, so keep what it is known by."""
        if former.birth:
            self._save(former._replace(path=f"{former.repository}@{former.birth}"))

    def _change_name(self, before: Place, place: Place, checkout: Checkout) -> None:
        name, alias = place.name or "", self.alias(before.name or "")
        if alias and alias.kind == UNSTATED and self.canonical(name) != alias.project:
            sql = "project = ? AND first_commit = ? AND checkout != ?"
            if self._where(sql, alias.project, place.first_commit, place.owner):
                self.unmerge(alias)
        old = self.canonical(before.name or before.project)
        sql = "project = ? AND evidence = ? AND checkout != ?"
        has_others = bool(self._where(sql, old, CHECKOUT, place.owner))
        # A remote is never joined outright: that would extend to it what was chosen here, as sync.
        has_moved = before.has_no_remote and place.has_no_remote
        if has_moved and (has_others or old != before.name):
            self._join(name, old)
        elif has_moved:
            self._join(old, name)
        elif without_alias(before.identity or "") == place.identity:
            # The same remote as before, under its host's real name.
            self._join(old, name, MERGED, times.now())
        elif old != self.canonical(name):
            self._depart(old, place, checkout, has_others)
        elif (way_back := self.alias(name)) and way_back.kind == RENAMED:
            self._part(way_back)
            self._depart(old, place, checkout, has_others)

    def _depart(self, old: str, place: Place, checkout: Checkout, has_others: bool) -> None:
        import json

        new, names = self.canonical(place.name or ""), self.names(old)
        sql = "SELECT checkout FROM departures WHERE old = ? AND checkout NOT IN ('', ?)"
        earlier = self.db.column(sql, old, place.owner)
        remotes = checkout.remotes
        self._note(
            Departure(
                old,
                new,
                place.owner,
                json.dumps(names),
                since=place.born_at if any(was_at(each, place) for each in earlier) else 0,
                is_sole=not (has_others or earlier),
                is_fork=any(old in remotes.get(each, ()) for each in ("upstream", "template")),
            )
        )
        if old in self.excluded():
            self.set_excluded(new, True)
        sql = """UPDATE aliases SET project = ?1, via = ?1 WHERE project = ?2 AND kind = 'folder'
            AND name IN (SELECT path FROM folders WHERE checkout = ?3)"""
        self.db.run(sql, new, old, place.owner)
        served = self._local_to and find_checkout(self._local_to)
        if served and served.common_dir == checkout.common_dir and not self.may_hold(""):
            self.keep_only(new)

    def _guess(self, path: str, exists: bool, logged: str | None, in_git: bool) -> Place:
        """Place a folder that has no checkout to ask, most often because it is gone."""
        for above in list(paths.upwards(path))[1:]:
            parent = self.known(above)
            if not parent and not exists and os.path.exists(f"{above}/.git"):
                parent = self.locate(above)
            if parent and adopts(parent, self._meant(logged, parent) if logged else None):
                return place_below(parent, path)
        if not exists and (nested := re.match(NESTED_WORKTREE, path)):
            return place_below(self.locate(nested[1], logged, in_git=True), path)
        worktree = real(path) if exists else path
        evidence = LOGGED if logged or in_git else PLAIN
        name = logged or worktree
        return Place(path, self.canonical(name), path, worktree, evidence, name=name)

    def _remember(self, place: Place, absorbs: str | None = None) -> None:
        if not self.may_hold(place.project) and not (absorbs and self.may_hold(absorbs)):
            return
        with suppress(apsw.ReadOnlyError, apsw.BusyError), self.db.writing():
            self._save(place._replace(project=self.canonical(place.project)))
            if absorbs:
                self._join(absorbs, place.project)
            if place.evidence != PLAIN and place.path == place.root:
                self._adopt_folders_below(place)

    def _save(self, place: Place) -> None:
        self.db.put("folders", place._asdict(), on_conflict="REPLACE")

    def _adopt_folders_below(self, parent: Place) -> None:
        """Give the same answers whichever of two folders was seen first."""
        parent = parent._replace(project=self.canonical(parent.project))
        sql = "SELECT * FROM folders WHERE path > ?1 || '/' AND path < ?1 || '0' AND evidence IN "
        for child in self.db.records(Place, sql + "(?2, ?3)", parent.path, LOGGED, PLAIN):
            project = self.canonical(child.project)
            if adopts(parent, None if paths.is_absolute(project) else project):
                self._join(project, parent.project)
                self._save(place_below(parent, child.path))
            elif parent.is_only_logged and adopts(parent, self._meant(project, parent)):
                self._save(place_below(parent, child.path))

    def _succeed_deleted_clones(self, place: Place) -> None:
        """A project that is cloned afresh carries on from the handoff of the clone that is gone."""
        sql = "project = ? AND first_commit = ? AND evidence = ?"
        for each in self._where(sql, place.project, place.first_commit, CHECKOUT):
            if not os.path.exists(f"{each.worktree}/.git"):
                sql = "UPDATE folders SET worktree = ? WHERE worktree = ?"
                self.db.run(sql, place.worktree, each.worktree)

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
            self._remember(Place(path, project, root, root, LOGGED, name=project))

    def main_place(self, project: str) -> Place:
        """Its own checkout if that is still there, else any other. Empty if it has no folder."""
        tops = [place for place in self.places(project) if place.path == place.root]
        tops.sort(key=lambda place: (not os.path.isdir(place.path), place.evidence != CHECKOUT))
        return tops[0] if tops else Place("", self.canonical(project), "", "")


def _unplaced(place: Place) -> bool:
    return place.checkout is None
