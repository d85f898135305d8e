"""Projects: listing, merging and excluding them."""

import os
from typing import TYPE_CHECKING

from onward.api.base import Home
from onward.base import paths
from onward.base.paging import Page, Pager
from onward.git.checkout import find_checkout
from onward.history import sources
from onward.home.location import absolute, receipts_of_lost_home
from onward.home.projects import DECLARED

if TYPE_CHECKING:
    from onward.privacy.merges import MergePlan
    from onward.setup.overview import Project


class ProjectMethods(Home):
    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> "Page[Project]":
        from onward.setup import overview

        pager = Pager("projects", limit, cursor)
        return pager.page(overview.list_projects(self._current()), lambda each: each.project)

    def project_names(self) -> list[str]:
        """Quicker than `projects`, and it reads no log."""
        stores = self._stores
        return sorted(set(map(stores.projects.canonical, stores.project_names())))

    def knows_project(self, name: str) -> bool:
        """False for a folder that is neither in git nor one that Onward has been used in."""
        folder = paths.normal(absolute(name, self._stores.cwd))
        if not os.path.isdir(folder) or find_checkout(folder):
            return True
        places = map(self._stores.projects.known, paths.upwards(folder))
        return any(each and (each.path == folder or each.evidence == DECLARED) for each in places)

    def _project_named(self, name: str | None) -> str:
        stores = self._stores
        return (stores.find_project(name) if name else stores.place).project

    def _described(self, project: str) -> "Project":
        from onward.setup import overview

        return overview.describe_project(self._stores, project)

    def plan_merge(self, source: str, into: str) -> "MergePlan":
        """What `merge_projects` would do. It changes nothing."""
        from onward.privacy import merges

        return merges.plan_merge(self._current(), *map(self._project_named, (source, into)))

    def unmerge_project(self, name: str) -> "Project":
        """Undo the merge of a project, named as it was then or by its folder."""
        stores = self._current()
        merge = stores.projects.merge_of(stores.projects.as_named(name, stores.cwd))
        stores.projects.unmerge(merge)
        stores.follow_checkouts()
        return self._described(merge.name)

    def merge_projects(self, source: str, into: str) -> "Project":
        """Make all that is filed under one project, now and later, part of another."""
        stores = self._current()
        target = self._project_named(into)
        stores.projects.merge(self._project_named(source), target)
        return self._described(target)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> "Project":
        """Stop reading a project's logs. With `forget`, erase the sessions already read too.

        The next sync takes those that this machine sent off the remote and the other machines.
        """
        stores = self._stores
        project = self._project_named(name)
        stores.projects.set_excluded(project, True)
        if forget:
            from onward.privacy.project_erasure import erase_project
            from onward.sync.mirror import discard_mirror

            erase_project(stores, stores.projects.names(project))
            discard_mirror(stores.shared_home)
        return self._described(project)

    def include_project(self, name: str | None = None) -> "Project":
        project = self._project_named(name)
        self._stores.projects.set_excluded(project, False)
        if not self._stores.is_local and project == self.project:
            for receipt in receipts_of_lost_home(self.folder):
                os.remove(receipt)
        sources.reread_excluded(self._stores.history)
        self._stores.catch_up()
        return self._described(project)
