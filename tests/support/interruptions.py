"""Stopping a piece of work at each of its writes in turn, in a fork of this process.

A write is a statement that commits, or a file that is made, flushed, renamed or removed.
"""

import errno
import os
import re
import signal
import sys
import traceback

import apsw

from onward.base.errors import EXPECTED

KILL, FULL, BROKEN = "kill", errno.ENOSPC, errno.EIO
_FILE_EVENTS = ("os.rename", "os.remove", "os.mkdir", "os.link", "shutil.rmtree")
_COMMITS = re.compile(r"\s*(COMMIT|VACUUM|PRAGMA wal_checkpoint)")
_CHANGES = re.compile(r"\s*(INSERT|UPDATE|DELETE|DROP|CREATE)")
_UNREACHED = 3


def stopped(work, point, fault):
    """False if the work has fewer writes than `point`. A disk that is full stays full."""
    if not (child := os.fork()):
        status = 1
        try:
            was_reached = _arm(point, fault)
            try:
                work()
            except EXPECTED:
                if not was_reached():
                    raise
            status = 0 if was_reached() else _UNREACHED
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, _UNREACHED, -signal.SIGKILL), f"{fault} at write {point}"
    return status != _UNREACHED


def _arm(point, fault):
    writes = 0

    def write(in_sqlite=False, frees_space=False):
        nonlocal writes
        writes += 1
        if writes == point and fault == KILL:
            os.kill(os.getpid(), signal.SIGKILL)
        if writes == point or (writes > point and fault == FULL and not frees_space):
            if in_sqlite:
                raise apsw.FullError if fault == FULL else apsw.IOError
            raise OSError(fault, os.strerror(fault))

    def statement(cursor, sql, _):
        if _COMMITS.match(sql) or (_CHANGES.match(sql) and not cursor.connection.in_transaction):
            write(in_sqlite=True)
        return True

    def audit(event, details):
        if event != "open" and event not in _FILE_EVENTS:
            return
        path = str(details[0])
        if event == "open":
            is_write = isinstance(details[0], str) and details[2] & (os.O_WRONLY | os.O_RDWR)
        else:
            # What is deep inside a tree that is copied or removed is all alike.
            is_write = os.path.isabs(path) and not (event == "os.mkdir" and os.path.isdir(path))
        if is_write and not re.search(r"bytecode|__pycache__|/locks/|/docs/[^/]+/.+/|/dev/", path):
            write(frees_space=event in ("os.remove", "shutil.rmtree"))

    sys.addaudithook(audit)
    apsw.connection_hooks.append(lambda connection: connection.set_exec_trace(statement))
    os.fsync = lambda _: write()
    return lambda: writes >= point
