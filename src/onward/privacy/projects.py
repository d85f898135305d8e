"""Listing, merging, excluding and including projects."""

from msgspec import Struct

from onward.history.sessions import Filter, Sessions
from onward.home.caller import Caller
from onward.memory.store import MemoryStore


class Project(Struct):
    project: str
    folders: list[str]
    other_names: list[str]
    sessions: int
    memories: int
    updated_at: str | None
    excluded: bool
    current: bool


def describe_project(caller: Caller, name: str) -> Project:
    registry = caller.home.projects
    names = registry.names(name)
    totals = Sessions.of(caller.home).totals(Filter(tuple(names))).values()
    return Project(
        project=names[0],
        folders=sorted({place.worktree for place in registry.places(name)}),
        other_names=names[1:],
        sessions=sum(each.sessions for each in totals),
        memories=sum(
            count for each, count in MemoryStore.of(caller.home).projects().items() if each in names
        ),
        updated_at=max(filter(None, (each.updated_at for each in totals)), default=None),
        excluded=names[0] in registry.excluded(),
        current=names[0] == caller.place.project,
    )


def list_projects(caller: Caller) -> list[Project]:
    """Those with something stored or set, the latest worked in first."""
    registry = caller.home.projects
    names = registry.excluded() | set(map(registry.canonical, caller.home.project_names()))
    found = [
        describe_project(caller, name) for name in sorted(filter(caller.home.reach.covers, names))
    ]
    return sorted(found, key=lambda project: project.updated_at or "", reverse=True)
