"""A lock between processes that ends with its holder, however that ends, on every system."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import apsw

from onward.home.database import address
from onward.home.location import make_private_folder


@contextmanager
def locked(home: str, name: str, timeout: float) -> Iterator[None]:
    """Raises apsw.BusyError if another process holds it for longer than `timeout` seconds."""
    for folder in (home, os.path.join(home, "locks")):
        make_private_folder(folder)
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(address(os.path.join(folder, name)), flags)) as connection:
        connection.set_busy_timeout(round(timeout * 1000))
        connection.execute("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE").fetchall()
        yield


def is_held(home: str, name: str) -> bool:
    if not os.path.exists(os.path.join(home, "locks", name)):
        return False
    try:
        with locked(home, name, 0):
            return False
    except apsw.BusyError:
        return True
