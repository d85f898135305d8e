"""Listing, merging, excluding and including projects."""

import os
from collections.abc import Callable

from msgspec import Struct

from onward.history import sources
from onward.history.discovery import catch_up
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home import intents
from onward.home.caller import Caller
from onward.home.location import receipts_of_lost_home
from onward.home.project_lookup import as_named
from onward.memory.store import MemoryStore
from onward.privacy.erasure import erase, sessions_of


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


def project_named(caller: Caller, name: str | None) -> str:
    return (caller.find_project(name) if name else caller.place).project


def merge(caller: Caller, source: str, into: str) -> Project:
    target = project_named(caller, into)
    caller.home.projects.merge(project_named(caller, source), target)
    return describe_project(caller, target)


def unmerge(caller: Caller, name: str) -> Project:
    registry = caller.home.projects
    merged = registry.merge_of(as_named(registry, name, caller.cwd))
    registry.unmerge(merged)
    caller.follow_checkouts()
    return describe_project(caller, merged.name)


def exclude(
    caller: Caller, name: str | None, forget: bool, discard_mirror: Callable[[str], None]
) -> Project:
    project = project_named(caller, name)
    if forget:
        names = caller.home.projects.names(project)
        erase(
            caller,
            intents.Intent(intents.ERASE, sessions_of(caller.home, names), names),
            discard_mirror,
        )
    else:
        caller.home.projects.set_excluded(project, True)
    return describe_project(caller, project)


def include(caller: Caller, name: str | None) -> Project:
    project = project_named(caller, name)
    caller.home.projects.set_excluded(project, False)
    if not caller.home.is_local and project == caller.place.project:
        for receipt in receipts_of_lost_home(caller.folder):
            os.remove(receipt)
    sources.reread_excluded(caller.home.history)
    catch_up(caller)
    return describe_project(caller, project)
