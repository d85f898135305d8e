"""Erasing the sessions that a home holds of one project. It leaves no tombstones.

Memories and docs were written on purpose and cannot be read again from a log, so they stay.
"""

from contextlib import closing

from onward.base import times
from onward.history.sessions import Sessions
from onward.home import erasures
from onward.home.caller import Caller
from onward.privacy.erasure import forget_sessions
from onward.privacy.kept_copies import in_kept_copies


def sessions_of(caller: Caller, names: list[str]) -> list[str]:
    """Of the project that has these names, in this home or another."""
    known_as = {each for name in names for each in caller.home.projects.names(name)}
    return Sessions.of(caller.home).refs_in(sorted(known_as))


def erase_project(caller: Caller, names: list[str]) -> None:
    with erasures.changing(caller.home.path) as record:
        record.projects |= dict.fromkeys(names, times.now())
        record.unsent.update(names)
    forget_sessions(caller, sessions_of(caller, names), block=False)
    in_kept_copies(caller, lambda kept: forget_sessions(kept, sessions_of(kept, names), False))
    if caller.home.is_local:
        with closing(caller.at(caller.home.shared_path, caller.cwd)) as default:
            erase_project(default, names)
            caller.warn(*default.warnings)
