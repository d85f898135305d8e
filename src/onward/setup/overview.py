"""What a home holds."""

import os
from collections import Counter

from msgspec import Struct

from onward import __version__
from onward.agents.registry import agents
from onward.brief.latest import recent_sessions
from onward.history import sources
from onward.history.sessions import Filter, Session, Totals
from onward.memory.memories import Memories
from onward.stores import Stores


class AgentStatus(Struct):
    agent: str
    sessions: int
    subagents: int
    messages: int
    logs: int
    logs_gone: int
    retention: str | None


class Status(Struct):
    version: str
    home: str
    size: int
    project: str
    root: str
    excluded: bool
    sessions: int
    """In this project, as are `messages`. `agents` counts the whole home."""
    messages: int
    memories: int
    open_todos: int
    stale_memories: int
    last_session: Session | None
    agents: list[AgentStatus]
    behind: int
    warnings: list[str]


class Project(Struct):
    project: str
    folders: list[str]
    other_names: list[str]
    sessions: int
    memories: int
    updated_at: str | None
    excluded: bool
    current: bool


def status(stores: Stores) -> Status:
    place = stores.place
    here = stores.sessions.totals(stores.scope()).values()
    totals = stores.sessions.totals(Filter())
    read = sources.listing(stores.history)
    logs = Counter((each.agent, each.state == "gone") for each in read)
    memories = Memories(stores)
    live = memories.select(stores.projects.names(place.project))
    by_agent = []
    present = {
        name
        for name, agent in agents().items()
        if any(map(os.path.isdir, stores.log_folders(agent)))
    }
    for name in sorted({*present, *totals}):
        its = totals.get(name, Totals(0, 0, 0, None))
        retention = agents()[name].retention() if name in agents() else None
        by_agent.append(
            AgentStatus(
                name,
                its.sessions,
                its.subagents,
                its.messages,
                logs[name, False],
                logs[name, True],
                retention,
            )
        )
    files = (os.path.join(top, name) for top, _, names in os.walk(stores.home) for name in names)
    return Status(
        version=__version__,
        home=stores.home,
        size=sum(os.lstat(file).st_size for file in files if not file.endswith(("-wal", "-shm"))),
        project=place.project,
        root=place.worktree,
        excluded=place.project in stores.projects.excluded(),
        sessions=sum(each.sessions for each in here),
        messages=sum(each.messages for each in here),
        memories=len(live),
        open_todos=sum(each.type == "todo" for each in live),
        stale_memories=sum(bool(memories.stale_files(each)) for each in live),
        last_session=next((each.session for each in recent_sessions(stores)), None),
        agents=by_agent,
        behind=stores.behind,
        warnings=[each.warning for each in read if each.warning],
    )


def describe_project(stores: Stores, name: str) -> Project:
    registry = stores.projects
    names = registry.names(name)
    totals = stores.sessions.totals(Filter(tuple(names))).values()
    return Project(
        project=names[0],
        folders=sorted({place.worktree for place in registry.places(name)}),
        other_names=names[1:],
        sessions=sum(each.sessions for each in totals),
        memories=sum(
            count for each, count in stores.memory_stores[0].projects().items() if each in names
        ),
        updated_at=max(filter(None, (each.updated_at for each in totals)), default=None),
        excluded=names[0] in registry.excluded(),
        current=names[0] == stores.place.project,
    )


def list_projects(stores: Stores) -> list[Project]:
    """Those with something stored or set, the latest worked in first."""
    registry = stores.projects
    names = registry.excluded() | set(map(registry.canonical, stores.project_names()))
    found = [describe_project(stores, name) for name in sorted(filter(stores.reach.covers, names))]
    return sorted(found, key=lambda project: project.updated_at or "", reverse=True)
