"""Which sessions a search or a listing covers, from what the caller typed."""

import os
import shlex

from onward.agents.registry import agent_name, agents
from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.base.text import counted, valid_unicode
from onward.history import gone_folders
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.location import absolute
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES


def scope_of(
    caller: Caller,
    sessions: Sessions,
    all_projects: bool,
    agent: str | None,
    source: str | None,
    since: times.When | None,
    until: times.When | None,
    branch: str | None = None,
) -> Filter:
    projects = caller.projects_in_scope(all_projects)
    if projects and not caller.home.reach.is_confined:
        _point_to_other_projects(caller, sessions)
    return Filter(
        projects,
        _known_agent(sessions, MemoryStore.of(caller.home), agent) if agent else None,
        _known_source(sessions, source, caller.cwd) if source else None,
        *times.between(since, until),
        branch=valid_unicode(branch).strip().removeprefix("refs/heads/") if branch else None,
    )


def _point_to_other_projects(caller: Caller, sessions: Sessions) -> None:
    place = caller.place
    elsewhere = gone_folders.filed_elsewhere(sessions.db, caller.home.projects, place)
    for other, count in elsewhere.items():
        merge = shlex.join(["onward", "project", "merge", other, place.project])
        caller.warn(
            f"{place.path} also has {counted(count, 'session')} under {other}."
            f" If that is the same project: {merge}"
        )


def _known_agent(sessions: Sessions, store: MemoryStore, typed: str) -> str:
    known = agents().keys() | sessions.distinct("agent")
    if agent_name(typed) not in known:
        known |= {each.agent for each in store.current(None, STATUSES) if each.agent}
    for name in (typed, agent_name(typed)):
        if name in known:
            return name
    raise UsageError(f"Unknown agent {typed!r}. Choose from: {', '.join(sorted(known))}.")


def _known_source(sessions: Sessions, typed: str, cwd: str) -> str:
    for name in map(valid_unicode, (typed, absolute(typed, cwd))):
        is_on_disk = os.path.isabs(name) and os.path.exists(name)
        if is_on_disk or sessions.listed(Filter(source=name), subagents=True):
            return name
    raise OnwardError("not_found", f"No source is called {typed}. See `onward sources`.")
