"""Which sessions a search or a listing covers, from what the caller typed."""

import os

from onward.agents.registry import agent_name, agents
from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.base.text import valid_unicode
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
) -> Filter:
    return Filter(
        caller.projects_in_scope(all_projects),
        _known_agent(sessions, MemoryStore.of(caller.home), agent) if agent else None,
        _known_source(sessions, source, caller.cwd) if source else None,
        *times.between(since, until),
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
