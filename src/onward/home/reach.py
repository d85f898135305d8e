"""How much of a home its opener may see. Every store asks here before it hands anything over.

A person sees every project. An agent sees the one that it works in, and the others only if the
user allows it, but never an excluded one. What is hidden is left out for both.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from onward.base import paths
from onward.base.errors import OnwardError
from onward.base.text import valid_unicode
from onward.git.checkout import find_checkout, normal_remote, real
from onward.home.location import absolute
from onward.home.places import DECLARED, Place
from onward.home.projects import Projects


class Reach:
    """A person's."""

    is_confined = False
    is_wide = True
    """Whether it goes beyond one project."""
    limits = ""
    """What is out of reach and how to allow it, in words that name no other project."""

    def __init__(self, hidden: Callable[[], set[str]]) -> None:
        self._load_hidden = hidden
        self._shows_hidden = False

    @cached_property
    def _hidden(self) -> set[str]:
        return self._load_hidden()

    def refresh(self) -> None:
        vars(self).pop("_hidden", None)

    def covers(self, project: str | None) -> bool:
        """None stands for a session that belongs to no project."""
        return True

    def hides(self, ref: str | None) -> bool:
        return ref is not None and not self._shows_hidden and ref in self._hidden

    def shows(self, project: str | None, ref: str | None) -> bool:
        """Queries call this as `in_reach`."""
        return self.covers(project) and not self.hides(ref)

    @contextmanager
    def hidden_too(self) -> Iterator[None]:
        before, self._shows_hidden = self._shows_hidden, not self.is_confined
        try:
            yield
        finally:
            self._shows_hidden = before

    def refusal(self, reason: str) -> OnwardError:
        return OnwardError("out_of_reach", f"{reason} {self.limits}")

    def check_wide(self) -> None:
        if not self.is_wide:
            raise self.refusal("Other projects are out of reach.")

    def check_change(self, project: str | None) -> None:
        """A global memory enters every project's brief, so changing one reaches them all."""
        if project is None and not self.is_wide:
            raise self.refusal("Global memories are read-only here.")
        if project is not None and not self.covers(project):
            raise self.refusal("That project is out of reach.")

    def check_person(self) -> None:
        if self.is_confined:
            raise OnwardError(
                "out_of_reach", "An agent cannot do this. Ask the user to run the command."
            )


class AgentReach(Reach):
    is_confined = True

    def __init__(
        self,
        hidden: Callable[[], set[str]],
        projects: Projects,
        own: Place,
        all_projects: bool,
        config_file: str,
    ) -> None:
        super().__init__(hidden)
        self._projects = projects
        self._own = own
        self._verdicts: dict[str, bool] = {}
        self.is_wide = all_projects
        self.limits = (
            "Excluded projects, and those with a home of their own, are never within reach."
            if all_projects
            else "This server sees only its own project, and reads global memories. To allow more,"
            f" the user sets `all_projects = true` under `[mcp]` in {config_file}."
        )

    def refresh(self) -> None:
        super().refresh()
        self._verdicts.clear()

    def covers(self, project: str | None) -> bool:
        if project is None:
            return self.is_wide
        if project not in self._verdicts:
            projects = self._projects
            name = projects.canonical(project)
            self._verdicts[project] = (
                (self.is_wide or name == projects.canonical(self._own.project))
                and name not in projects.excluded()
                and projects.may_hold(name)
            )
        return self._verdicts[project]

    def find(self, name: str, cwd: str, stored: Callable[[], set[str]]) -> Place:
        """Like `project_lookup.find`, but it says the same of what is out of reach and of what
        is not there, and never makes a folder known.
        """
        projects, folder, name = self._projects, absolute(name, cwd), valid_unicode(name)
        named = {self._own.project, *stored(), *(each.project for each in projects.places())}
        known = {projects.canonical(each) for each in named if self.covers(each)}
        spelled = known & {projects.canonical(name), projects.canonical(normal_remote(name))}
        if (os.path.isabs(name) or not spelled) and (place := self._at(folder)):
            return place
        ending = "/" + name.lower().strip("/")
        endings = set() if os.path.isabs(name) else {p for p in known if p.lower().endswith(ending)}
        if len(found := spelled or endings) > 1:
            choices = ", ".join(sorted(found))
            raise OnwardError("ambiguous_project", f"{name} could be any of: {choices}.")
        if not found:
            raise self.refusal("No project of that name is within reach.")
        if (project := found.pop()) == projects.canonical(self._own.project):
            return self._own
        place = self._at(projects.main_place(project).worktree)
        return place if place and place.project == project else Place("", project, "", "")

    def _at(self, folder: str) -> Place | None:
        """The place of a folder that is part of a known project within reach."""
        if not os.path.isdir(folder):
            return None
        folder, projects = paths.normal(folder), self._projects
        if checkout := find_checkout(folder):
            tops = [checkout.root, real(checkout.root), real(checkout.main_root)]
        else:
            tops = list(paths.upwards(folder))
        for top in map(valid_unicode, tops):
            known = self._own if top == self._own.worktree else projects.known(top)
            if known and (checkout or top == folder or known.evidence == DECLARED):
                if not self.covers(known.project):
                    return None
                # Another checkout may have taken the folder since.
                place = projects.locate(folder)
                return place if place.project == projects.canonical(known.project) else None
        return None
