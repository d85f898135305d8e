"""Which projects travel, in either direction."""

from onward.base.hashes import stable_id
from onward.home.projects import Projects


class Scope:
    def __init__(self, projects: Projects, only: list[str]) -> None:
        self._projects = projects
        self._only = projects.chosen(only)
        self._excluded = projects.excluded()
        self._answers: dict[str, bool] = {}
        self.version = stable_id(
            *(sorted(map(projects.names, each)) for each in (self._only, self._excluded)),
            projects.moves_version(),
        )

    def covers(self, project: str | None) -> bool:
        """None stands for a global memory, or a session of no project."""
        if project is None:
            return not self._only
        if project not in self._answers:
            name = self._projects.canonical(project)
            self._answers[project] = name not in self._excluded and name in (self._only or [name])
        return self._answers[project]
