"""One caller of a home: where it stands, what it asked for, and what it is to be warned of."""

import os
from collections.abc import Callable

from onward.base.errors import OnwardError
from onward.base.text import clean, counted
from onward.git.checkout import owning_folder
from onward.home import config, intents, project_lookup
from onward.home.folder import Home
from onward.home.location import (
    AnyPath,
    absolute,
    choose_home,
    named_home,
    receipts_of_lost_home,
    shelter_local_homes,
)
from onward.home.places import Place
from onward.home.reach import AgentReach

CATCH_UP_SECONDS = 3.0
PROJECT_VARIABLES = ("ONWARD_PROJECT", "MEMORY_PROJECT", "CONTEXTPOCKET_PROJECT")
_BEHIND = " not read yet, so this may be incomplete. `onward ingest` catches up."


class Caller:
    def __init__(
        self,
        refile: Callable[["Caller"], None],
        home: AnyPath | None = None,
        cwd: AnyPath | None = None,
        project: AnyPath | None = None,
        catch_up_seconds: float = CATCH_UP_SECONDS,
        discover: bool = True,
    ) -> None:
        """`refile` moves every kind of record after a checkout that has changed its project."""
        self.cwd = absolute(cwd) if cwd else _working_folder()
        self.catch_up_seconds = catch_up_seconds
        self.discover = discover
        self.mentioned_logs: dict[str, str] = {}
        """By agent, a log that a hook named, which may lie where none is looked for."""
        self.behind = 0
        """How many changed logs the last read had no time for."""
        self.unread: list[str] = []
        """What else a brief had to do without."""
        self.warnings: list[str] = []
        self.private_warnings: list[str] = []
        """Those of them that may tell of other projects, which `confine` takes back."""
        self.hub_refs: set[str] = set()
        """Sessions on the team's hub that a printed ref must not be taken for."""
        self.just_erased: list[str] = []
        """The refs of an erasure that had stopped, and was finished for this caller."""
        from_environment = filter(None, map(os.environ.get, PROJECT_VARIABLES))
        self._project = os.fspath(project) if project else next(from_environment, None)
        self._refile = refile
        self._given_home = home
        self._visited: Place | None = None
        named_folder = absolute(self._project or ".", self.cwd)
        self.folder = owning_folder(named_folder if os.path.isdir(named_folder) else self.cwd)
        if not named_home(home):
            shelter_local_homes()
        path, local = choose_home(home, self.folder)
        self.home = Home(path, self.folder if path == local else None)
        if local and path != local:
            self.warn(
                f"{local} was not made by you here, so it is not used. See `onward init --local`."
            )
        elif not local and not named_home(home) and receipts_of_lost_home(self.folder):
            self.warn(
                "This project's local home is gone, so this is what ~/.onward had before it."
                " Put it back, or carry on here with `onward project include`."
            )

    def reopened(self) -> "Caller":
        """The same with connections of its own, for another thread or a changed config."""
        asked = self._project, self.catch_up_seconds, self.discover
        return Caller(self._refile, self._given_home, self.cwd, *asked)

    def at(self, home: AnyPath, cwd: AnyPath, project: AnyPath | None = None) -> "Caller":
        """A caller of another home, such as a kept copy."""
        return Caller(self._refile, home, cwd, project)

    @property
    def has_unfinished_work(self) -> bool:
        return any(map(intents.pending, {self.home.path, self.home.shared_path}))

    def close(self) -> None:
        self.home.close()

    def warn(self, *warnings: str) -> None:
        """Each is said once."""
        self.warnings += [each for each in dict.fromkeys(warnings) if each not in self.warnings]

    def note_behind(self, logs: int) -> None:
        """The one warning that is taken back, since a later read makes it untrue."""
        self.behind = logs
        self.warnings[:] = [each for each in self.warnings if not each.endswith(_BEHIND)]
        if logs:
            self.warn(counted(logs, "changed log") + _BEHIND)

    def confine(self, project: str | None, is_wide: bool | None = None) -> None:
        """Keep to what an agent that works here may see, and turn to the project that it names."""
        home = self.home
        home.reach.check_person()
        self.warnings[:] = [each for each in self.warnings if each not in self.private_warnings]
        try:
            own = self.place
        except OnwardError as error:
            if error.code != "ambiguous_project":
                raise
            raise OnwardError(error.code, "`--project` fits more than one project.") from None
        # What `setup` was told holds for the projects with a home of their own too.
        if is_wide is None:
            is_wide = bool(config.load(home.shared_path).mcp.all_projects)
        file = os.path.join(home.shared_path, config.FILE_NAME)
        home.reach = AgentReach(home.hidden_refs, home.projects, own, is_wide, file)
        self._visited = own
        if project:
            self._visited = self.find_project(project)
            self.folder = self._visited.path or self.folder

    @property
    def place(self) -> Place:
        place = self._located()
        return self._located() if self.follow_checkouts(place.project) else place

    def _located(self) -> Place:
        projects = self.home.projects
        if visited := self._visited:
            return visited._replace(project=projects.canonical(visited.project))
        return self.find_project(self._project) if self._project else projects.locate(self.folder)

    def follow_checkouts(self, project: str | None = None) -> bool:
        """Re-file what was written in checkouts whose remote has changed. True if any had."""
        projects = self.home.projects
        projects.look_again(project)
        if not (projects.db.writable and projects.unsettled()):
            return False
        self._refile(self)
        return True

    def find_project(self, name: str, may_be_new: bool = False) -> Place:
        home = self.home
        if isinstance(home.reach, AgentReach):
            return home.reach.find(name, self.cwd, home.project_names)
        try:
            return project_lookup.find(home.projects, name, self.cwd, home.project_names)
        except OnwardError as error:
            if may_be_new and error.code == "not_found":
                return Place("", clean(name), "", "")
            raise

    def projects_in_scope(self, all_projects: bool = False) -> tuple[str, ...] | None:
        """Every name of its project, or None for all projects."""
        if all_projects:
            self.home.reach.check_wide()
            return None
        return tuple(self.home.projects.names(self.place.project))


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise OnwardError("no_folder", "The current folder no longer exists.") from None
