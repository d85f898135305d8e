"""Who has taken a todo. A session is named only when it is certain, and else at most its agent."""

import os
import re
import time

from onward.agents.registry import agent_name, agents
from onward.base import refs, times
from onward.history.discovery import catch_up
from onward.history.model import Filter, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.revision import Revision, refuse_secrets, tidy_text

_LOG_DELAY_SECONDS = 0.25
_LONGEST_CALL = 120_000
_MOST_AT_ONCE = 10
# Of a call to Onward's own tools, only the name is kept.
_OWN_CALL = re.compile("onward.+update_memory")


def running_sessions() -> list[str]:
    """Those that this process runs under: two, if one agent started another."""
    found = ((name, each.running_session()) for name, each in agents().items())
    return [f"{name}:{session}" for name, session in found if session]


def identify(caller: Caller, typed: str, agent: str | None, session: str | None) -> str | None:
    """Who is starting the todo that they call `typed`. An empty `session` says that none is."""
    agent = agent or os.environ.get("MEMORY_AGENT")
    refuse_secrets(agent, session)
    agent = agent_name(tidy_text(agent)) if agent else None
    if session == "":
        return agent
    if session:
        named = refs.tidy(session)
        if agent and ":" not in named:
            named = f"{agent}:{named}"
        if not (known := Sessions.of(caller.home).matching(named)) and ":" in named:
            return named
        return refs.only_match(named, known, "session")
    running = [each for each in running_sessions() if agent in (None, each.partition(":")[0])]
    # A server keeps the variable that it was started with when its agent opens another session.
    if len(running) == 1 and not caller.home.reach.is_confined:
        return running[0]
    if not (agent or running):
        return None
    time.sleep(_LOG_DELAY_SECONDS)
    if calling := _calling_session(caller, typed, agent):
        return calling
    return running[0].partition(":")[0] if len(running) == 1 else agent


def _calling_session(caller: Caller, typed: str, agent: str | None) -> str | None:
    """The only session whose log ends in an unanswered call that starts a todo."""
    catch_up(caller)
    sessions = Sessions.of(caller.home)

    def is_calling(stored: Stored) -> bool:
        last = stored.session.messages
        return any(
            each.role == "tool"
            and each.kind != "result"
            and (typed in each.text or bool(_OWN_CALL.search(each.tool or "")))
            and not sessions.results(stored, each)
            for each in sessions.messages(stored, range(max(1, last - _MOST_AT_ONCE), last + 1))
        )

    scope = Filter(caller.projects_in_scope(), agent, since=times.now() - _LONGEST_CALL)
    found = list(filter(is_calling, map(sessions.by_id, sessions.listed(scope, subagents=True))))
    return refs.unmoved(found[0].session.ref) if len(found) == 1 else None


def may_take(caller: Caller, todo: Revision, taker: str | None) -> bool:
    """It stays with whoever has it, unless they were cut off. The newcomer is told either way."""
    if todo.status != "in_progress":
        return True
    holder, sessions = todo.taken_by, Sessions.of(caller.home)
    if not holder:
        caller.warn("This todo was already in progress. No session is known to have it.")
        return bool(taker)
    if holder == taker and ":" in holder:
        return False
    name = sessions.short(holder) if ":" in holder else f"a {holder} session"
    told = f"This todo was already taken by {name} {times.ago(todo.taken_at or todo.at)}"
    stored = sessions.get(holder)
    if stored and stored.session.ended in ("rate_limited", "error"):
        caller.warn(f"{told}. That session was cut off, so it is yours now.")
        return True
    last_active = times.from_log(stored.session.updated_at) if stored else None
    active = f" (last active {times.ago(last_active)})" if last_active else ""
    caller.warn(
        f"{told}{active}, and stays there. To take it over, set its status to pending and start it."
    )
    return False
