"""Projects."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.paging import Page, Pager

if TYPE_CHECKING:
    from onward.privacy.merges import MergePlan
    from onward.privacy.projects import Project


class ProjectMethods(Base):
    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> "Page[Project]":
        """List the projects that have data or settings, most recently worked in first."""
        from onward.privacy import projects

        pager = Pager("projects", limit, cursor)
        self._catch_up()
        return pager.page(projects.list_projects(self._caller), lambda each: each.project)

    def project_names(self) -> list[str]:
        """The names of all projects. This is quicker than `projects`, and reads no log."""
        return sorted(
            set(map(self._caller.home.projects.canonical, self._caller.home.project_names()))
        )

    def plan_merge(self, source: str, into: str) -> "MergePlan":
        """Report what `merge_projects` would do, without changing anything."""
        from onward.privacy.merges import plan_merge

        self._catch_up()
        return plan_merge(self._caller, source, into)

    def unmerge_project(self, name: str) -> "Project":
        """Undo a merge. Give the name that the project had before it, or its folder."""
        from onward.privacy import projects

        self._catch_up()
        return projects.unmerge(self._caller, name)

    def merge_projects(self, source: str, into: str) -> "Project":
        """Make the project `source`, and all later work in it, part of the project `into`."""
        from onward.privacy import projects

        self._catch_up()
        return projects.merge(self._caller, source, into)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> "Project":
        """Stop reading a project's logs. With `forget`, also erase the sessions already read.

        The next sync removes the erased sessions that this machine had sent, both from the remote
        and from your other machines.
        """
        from onward.privacy import projects
        from onward.sync.mirror import discard_mirror

        return projects.exclude(self._caller, name, forget, discard_mirror)

    def include_project(self, name: str | None = None) -> "Project":
        """Read an excluded project's logs again."""
        from onward.privacy import projects

        return projects.include(self._caller, name)
