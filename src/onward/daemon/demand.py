"""A hook's start of the daemon. Every hook asks `is_due`, so this imports nothing heavy."""

import os
import sys
import time

from onward.git.checkout import read_text
from onward.home.location import make_private_folder, program

IS_POSSIBLE = sys.platform != "win32"
"""On Windows a hook cannot fork, so starting a process would hold it up."""
_RETRY_SECONDS = 60


def attempt_file(home: str) -> str:
    """Locked from a start until that daemon ends. It says which config the start was made with."""
    return os.path.join(home, "locks", "daemon-start")


def is_locked(file: str) -> bool:
    """`locks.is_held` without its imports. The lock is shared, so askers do not see each other."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with open(file, "rb") as opened:
            fcntl.flock(opened, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def is_due(home: str) -> bool:
    """Whether `start` is worth a process. The config is only glanced at, and `start` reads it."""
    return (
        IS_POSSIBLE
        and "on_demand" in read_text(os.path.join(home, "config.toml")).lower()
        and not _was_just_tried(home)
        and not is_locked(os.path.join(home, "locks", "daemon"))
        and os.access(home, os.W_OK)
    )


def start(home: str) -> None:
    """Of any number of callers at once, one starts it. None waits for it."""
    if sys.platform == "win32":
        return
    import fcntl

    if not is_due(home):
        return
    make_private_folder(os.path.dirname(attempt_file(home)))
    with open(os.open(attempt_file(home), os.O_RDWR | os.O_CREAT, 0o600), "wb", 0) as attempt:
        try:
            fcntl.flock(attempt, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if is_due(home):
            attempt.truncate()
            attempt.write(_config_stamp(home).encode())
            if is_allowed(home):
                _spawn(home, attempt.fileno())


def is_allowed(home: str) -> bool:
    from onward.base.errors import OnwardError
    from onward.home import config

    try:
        return bool(config.load(home).daemon.on_demand)
    except (OnwardError, OSError):
        return False


def allow_next_start(home: str) -> None:
    """For a daemon that ends in good order. After any other end, hooks wait before they retry."""
    from contextlib import suppress

    with suppress(OSError):
        os.truncate(attempt_file(home), 0)


def has_failed(home: str) -> bool:
    file = attempt_file(home)
    return read_text(file) == _config_stamp(home) and not is_locked(file)


def _config_stamp(home: str) -> str:
    return str(os.stat(os.path.join(home, "config.toml")).st_mtime_ns)


def _was_just_tried(home: str) -> bool:
    try:
        age = abs(time.time() - os.path.getmtime(attempt_file(home)))
        return age < _RETRY_SECONDS and read_text(attempt_file(home)) == _config_stamp(home)
    except OSError:
        return False


def _spawn(home: str, lock: int) -> None:
    import subprocess

    from onward.home.caller import PROJECT_VARIABLES

    # It serves every project, and must not keep this one's folder in use.
    subprocess.Popen(
        [*program(), "daemon", "--on-demand", "--home", home],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={name: value for name, value in os.environ.items() if name not in PROJECT_VARIABLES},
        pass_fds=[lock],
        start_new_session=True,
    )
