"""A lock between processes that ends with its holder, however that ends, on every system."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from onward.base import deadline
from onward.home.location import make_private_folder


@contextmanager
def locked(home: str, name: str, timeout: float) -> Iterator[None]:
    """After `timeout` seconds it raises apsw.BusyError, as a database that is in use does."""
    import filelock

    for folder in (home, os.path.join(home, "locks")):
        make_private_folder(folder)
    try:
        lock = filelock.FileLock(os.path.join(folder, name), mode=0o600).acquire(
            deadline.share(timeout)
        )
    except filelock.Timeout:
        raise apsw.BusyError(f"The lock {name} is held.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
            raise
        raise apsw.CantOpenError(str(error)) from error
    with lock:
        yield


def is_held(home: str, name: str) -> bool:
    if not os.path.exists(os.path.join(home, "locks", name)):
        return False
    try:
        with locked(home, name, 0):
            return False
    except apsw.BusyError:
        return True
