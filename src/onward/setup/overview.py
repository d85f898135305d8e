"""What a home holds."""

import os
from collections import Counter

from msgspec import Struct

from onward.agents.registry import agents
from onward.base.version import __version__
from onward.brief.latest import recent_sessions
from onward.daemon import life
from onward.daemon.life import DaemonStatus
from onward.history import sources
from onward.history.discovery import log_folders
from onward.history.limits import Limit, current_limits
from onward.history.model import Filter, Session, Totals
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories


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
    limits: list[Limit] = []
    """What the agents last logged of each limit that has not reset since."""
    daemon: DaemonStatus | None = None


def status(caller: Caller) -> Status:
    place = caller.place
    here = Sessions.of(caller.home).totals(Filter(caller.projects_in_scope())).values()
    totals = Sessions.of(caller.home).totals(Filter())
    read = sources.listing(caller.home.history)
    logs = Counter((each.agent, each.state == "gone") for each in read)
    memories = Memories(caller)
    live = memories.select(caller.home.projects.names(place.project))
    by_agent = []
    present = {
        name
        for name, agent in agents().items()
        if any(map(os.path.isdir, log_folders(caller, agent)))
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
    files = (
        os.path.join(top, name) for top, _, names in os.walk(caller.home.path) for name in names
    )
    return Status(
        version=__version__,
        home=caller.home.path,
        size=sum(os.lstat(file).st_size for file in files if not file.endswith(("-wal", "-shm"))),
        project=place.project,
        root=place.worktree,
        excluded=place.project in caller.home.projects.excluded(),
        sessions=sum(each.sessions for each in here),
        messages=sum(each.messages for each in here),
        memories=len(live),
        open_todos=sum(each.type == "todo" for each in live),
        stale_memories=sum(bool(memories.stale_files(each)) for each in live),
        last_session=_last_session(caller),
        agents=by_agent,
        behind=caller.behind,
        warnings=[each.warning for each in read if each.warning],
        limits=current_limits(caller.home.history),
        daemon=life.status(life.served_from(caller.home)),
    )


def _last_session(caller: Caller) -> Session | None:
    sessions = Sessions.of(caller.home)
    with_tokens = (sessions.get(each.session.ref) for each in recent_sessions(caller, sessions))
    return next((each.session for each in with_tokens if each), None)
