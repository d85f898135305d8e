"""The unfinished sessions of all of a project's worktrees."""

import os
from contextlib import closing

from msgspec import Struct

from onward.brief.choice import Choice
from onward.brief.latest import may_be_running
from onward.history.model import Session, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller


class OpenWork(Struct):
    session: Session
    worktree: str
    """Where it can be carried on. Empty for a project with no folder on this machine."""
    may_be_running: bool


def open_work(caller: Caller) -> list[OpenWork]:
    def seen_from(asker: Caller) -> list[Stored]:
        return Choice(asker, Sessions.of(asker.home), even_if_asking=True).all_open()

    here = caller.place
    by_worktree = {here.worktree: seen_from(caller)}
    for place in caller.home.projects.places(here.project):
        if place.worktree not in by_worktree and os.path.isdir(place.worktree):
            with closing(caller.at(caller.home.path, place.worktree, place.worktree)) as there:
                by_worktree[place.worktree] = seen_from(there)
    found: dict[str, OpenWork] = {}
    for worktree, sessions in by_worktree.items():
        for each in sessions:
            work = OpenWork(each.session, worktree, may_be_running(each))
            found.setdefault(each.session.ref, work)
    return sorted(found.values(), key=lambda each: each.session.updated_at or "", reverse=True)
