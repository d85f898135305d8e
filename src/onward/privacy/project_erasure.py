"""Erasing the sessions that a home holds of one project. It leaves no tombstones.

Memories and docs were written on purpose and cannot be read again from a log, so they stay.
"""

from contextlib import closing

from onward.base import times
from onward.home import erasures
from onward.privacy.erasure import forget_sessions
from onward.privacy.kept_copies import in_kept_copies
from onward.stores import Stores


def sessions_of(stores: Stores, names: list[str]) -> list[str]:
    """Of the project that has these names, in this home or another."""
    known_as = {each for name in names for each in stores.projects.names(name)}
    return stores.sessions.refs_in(sorted(known_as))


def erase_project(stores: Stores, names: list[str]) -> None:
    with erasures.changing(stores.home) as record:
        record.projects |= dict.fromkeys(names, times.now())
        record.unsent.update(names)
    forget_sessions(stores, sessions_of(stores, names), block=False)
    in_kept_copies(stores, lambda kept: forget_sessions(kept, sessions_of(kept, names), False))
    if stores.is_local:
        with closing(Stores(stores.shared_home, stores.cwd)) as default:
            erase_project(default, names)
            stores.warn(*default.warnings)
