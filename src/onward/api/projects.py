"""Projects: listing, merging and excluding them."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.paging import Page, Pager

if TYPE_CHECKING:
    from onward.privacy.merges import MergePlan
    from onward.privacy.projects import Project


class ProjectMethods(Base):
    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> "Page[Project]":
        """The projects with something stored or set, the latest worked in first."""
        from onward.privacy import projects

        pager = Pager("projects", limit, cursor)
        self._catch_up()
        return pager.page(projects.list_projects(self._caller), lambda each: each.project)

    def project_names(self) -> list[str]:
        """Quicker than `projects`, and it reads no log."""
        return sorted(
            set(map(self._caller.home.projects.canonical, self._caller.home.project_names()))
        )

    def plan_merge(self, source: str, into: str) -> "MergePlan":
        """What `merge_projects` would do. It changes nothing."""
        from onward.privacy.merges import plan_merge

        self._catch_up()
        return plan_merge(self._caller, source, into)

    def unmerge_project(self, name: str) -> "Project":
        """Undo the merge of a project, named as it was then or by its folder."""
        from onward.privacy import projects

        self._catch_up()
        return projects.unmerge(self._caller, name)

    def merge_projects(self, source: str, into: str) -> "Project":
        """Make all that is filed under one project, now and later, part of another."""
        from onward.privacy import projects

        self._catch_up()
        return projects.merge(self._caller, source, into)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> "Project":
        """Stop reading a project's logs. With `forget`, erase the sessions already read too.

        The next sync takes those that this machine sent off the remote and the other machines.
        """
        from onward.privacy import projects
        from onward.sync.mirror import discard_mirror

        return projects.exclude(self._caller, name, forget, discard_mirror)

    def include_project(self, name: str | None = None) -> "Project":
        """Read an excluded project's logs again."""
        from onward.privacy import projects

        return projects.include(self._caller, name)
