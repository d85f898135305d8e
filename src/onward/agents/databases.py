"""Reading another program's SQLite file, which may be huge and in use."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import quote

import apsw

from onward.base.errors import OnwardError

_BUSY_TIMEOUT_MILLISECONDS = 300
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError)
_UNLOCKED_VFS = "win32-none" if os.name == "nt" else "unix-none"


@contextmanager
def reading(path: str) -> Iterator[apsw.Connection]:
    """One unchanging view, the write-ahead log included, which never holds up the owner's write.

    SQLite gives that by itself only while the owner shares a log. Otherwise its reader would lock
    the owner out or leave files behind, so the file is read without locks, and a change to it
    fails the next statement and the end of the block. Act on rows only after one of those.
    """
    real = os.path.realpath(path)
    has_log = os.path.exists(f"{real}-wal")
    is_shared = has_log and os.path.exists(f"{real}-shm")
    files = [path, f"{real}-wal"] if has_log and not is_shared else [path]
    before = _stamps(files)

    def confirm(*_: object) -> bool:
        if not is_shared and _stamps(files) != before:
            raise _not_now(path, "it changed while it was read")
        return True

    if _is_half_written(real):
        raise _not_now(path, "it is being written")
    unlocked = f"mode=ro&vfs={_UNLOCKED_VFS}" if has_log else "immutable=1"
    address = f"file:{quote(os.fsencode(path))}?{'mode=ro' if is_shared else unlocked}"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(address, flags=flags)) as connection:
            # Or a reader without locks would take itself for the last, and delete the log.
            connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            connection.set_busy_timeout(_BUSY_TIMEOUT_MILLISECONDS)
            if not is_shared:
                # This keeps the log's index in memory, and not in a `-shm` file.
                connection.pragma("locking_mode", "EXCLUSIVE")
                connection.exec_trace = confirm
            connection.execute("BEGIN")
            yield connection
    except (apsw.Error, UnicodeDecodeError) as error:
        if isinstance(error, _DAMAGE) and _stamps(files) == before:
            raise OnwardError("unreadable", f"Cannot read {path}: {error}.") from error
        raise _not_now(path, error) from error
    confirm()


def _not_now(path: str, cause: object) -> OSError:
    """An OSError has the log tried again, where an OnwardError waits for it to change."""
    return OSError(errno.EAGAIN, f"Not readable just now ({cause})", path)


def _stamps(files: list[str]) -> list[tuple[int, int, int]]:
    return [(each.st_mtime_ns, each.st_size, each.st_ino) for each in map(os.stat, files)]


def _is_half_written(path: str) -> bool:
    """A rollback journal that is only kept for the next write is empty, or starts with zeros."""
    try:
        with open(f"{path}-journal", "rb") as journal:
            return any(journal.read(8))
    except FileNotFoundError:
        return False


def tables(connection: apsw.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
