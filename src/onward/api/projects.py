"""Projects: listing, merging and excluding them."""

import os
from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.paging import Page, Pager
from onward.history import sources
from onward.history.discovery import catch_up
from onward.home.location import receipts_of_lost_home

if TYPE_CHECKING:
    from onward.privacy.merges import MergePlan
    from onward.privacy.projects import Project


class ProjectMethods(Base):
    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> "Page[Project]":
        from onward.privacy import projects

        pager = Pager("projects", limit, cursor)
        self._catch_up()
        return pager.page(projects.list_projects(self._caller), lambda each: each.project)

    def project_names(self) -> list[str]:
        """Quicker than `projects`, and it reads no log."""
        return sorted(
            set(map(self._caller.home.projects.canonical, self._caller.home.project_names()))
        )

    def _project_named(self, name: str | None) -> str:
        return (self._caller.find_project(name) if name else self._caller.place).project

    def _described(self, project: str) -> "Project":
        from onward.privacy import projects

        return projects.describe_project(self._caller, project)

    def plan_merge(self, source: str, into: str) -> "MergePlan":
        """What `merge_projects` would do. It changes nothing."""
        from onward.privacy import merges

        self._catch_up()
        return merges.plan_merge(self._caller, *map(self._project_named, (source, into)))

    def unmerge_project(self, name: str) -> "Project":
        """Undo the merge of a project, named as it was then or by its folder."""
        self._catch_up()
        merge = self._caller.home.projects.merge_of(
            self._caller.home.projects.as_named(name, self._caller.cwd)
        )
        self._caller.home.projects.unmerge(merge)
        self._caller.follow_checkouts()
        return self._described(merge.name)

    def merge_projects(self, source: str, into: str) -> "Project":
        """Make all that is filed under one project, now and later, part of another."""
        self._catch_up()
        target = self._project_named(into)
        self._caller.home.projects.merge(self._project_named(source), target)
        return self._described(target)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> "Project":
        """Stop reading a project's logs. With `forget`, erase the sessions already read too.

        The next sync takes those that this machine sent off the remote and the other machines.
        """
        project = self._project_named(name)
        self._caller.home.projects.set_excluded(project, True)
        if forget:
            from onward.privacy.project_erasure import erase_project
            from onward.sync.mirror import discard_mirror

            erase_project(self._caller, self._caller.home.projects.names(project))
            discard_mirror(self._caller.home.shared_path)
        return self._described(project)

    def include_project(self, name: str | None = None) -> "Project":
        project = self._project_named(name)
        self._caller.home.projects.set_excluded(project, False)
        if not self._caller.home.is_local and project == self.project:
            for receipt in receipts_of_lost_home(self.folder):
                os.remove(receipt)
        sources.reread_excluded(self._caller.home.history)
        catch_up(self._caller)
        return self._described(project)
