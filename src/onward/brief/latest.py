"""The sessions that belong to this worktree."""

import os

from onward.agents.registry import agents
from onward.base import times
from onward.base.refs import unmoved
from onward.history.model import Filter, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.places import LINKED
from onward.shell import effects

_MAY_BE_RUNNING = 10 * times.MINUTE


def may_be_running(stored: Stored) -> bool:
    age = times.now() - (times.from_log(stored.session.updated_at) or 0)
    return stored.session.ended == "unfinished" and not stored.end_detail and age < _MAY_BE_RUNNING


def recent_sessions(
    caller: Caller,
    sessions: Sessions,
    leave_out: str | None = None,
    even_if_asking: bool = False,
    limit: int = 4,
    since: int | None = None,
    branch: str | None = None,
) -> list[Stored]:
    """This worktree's latest sessions and other machines', without the one that is asking."""
    place = caller.place
    scope = Filter(tuple(caller.home.projects.names(place.project)), since=since)
    places = caller.home.projects.places(place.project)
    asking = {leave_out, *(f"{name}:{agent.running_session()}" for name, agent in agents().items())}

    def latest(folders: list[str] | None) -> list[Stored]:
        found = sessions.recent(scope, folders, limit + len(asking))
        return [
            each
            for each in found
            if unmoved(each.session.ref) != leave_out
            and (
                even_if_asking
                or (unmoved(each.session.ref) not in asking and not _is_asking(sessions, each))
            )
        ]

    here = latest([each.path for each in places if each.worktree == place.worktree])
    if not place.worktree:
        return (here or latest(None))[:limit]
    # Work in a folder that is gone has no other worktree to be picked up in.
    gone = [each.path for each in places if not os.path.isdir(each.worktree)]
    orphans = latest(gone) if gone and (branch or not here) else []
    found = here + [
        each for each in orphans if each not in here and (not here or each.session.branch == branch)
    ]
    for each in sessions.recent_elsewhere(scope, limit):
        # A linked worktree with work of its own is about one branch.
        is_aside = (
            here
            and place.evidence == LINKED
            and each.session.branch not in (here[0].session.branch, branch or "")
        )
        if not is_aside and unmoved(each.session.ref) != leave_out:
            found = [*found, each]
    return sorted(found, key=lambda each: each.session.updated_at or "", reverse=True)[:limit]


def _is_asking(sessions: Sessions, stored: Stored) -> bool:
    """Whether the session's last act is a call to Onward that is still waiting for its answer."""
    session = stored.session
    age = times.now() - (times.from_log(session.updated_at) or 0)
    if session.ended != "unfinished" or age > times.MINUTE:
        return False
    call = sessions.last(stored, "command", "call", "prompt", "reply", "edit")
    if call is None or call.role != "tool" or sessions.results(stored, call):
        return False
    return "onward" in (call.tool or "") or (
        call.kind == "command" and effects.runs_onward(call.text)
    )
