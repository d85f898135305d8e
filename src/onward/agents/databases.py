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


@contextmanager
def reading(path: str) -> Iterator[apsw.Connection]:
    """One unchanging view, the write-ahead log included. Nothing is copied or left beside it."""
    before = os.stat(path)
    # With no log there is no writer, and an ordinary reader would leave two files behind.
    is_live = any(
        os.path.exists(os.path.realpath(path) + suffix) for suffix in ("-wal", "-journal")
    )
    address = f"file:{quote(os.fsencode(path))}?{'mode=ro' if is_live else 'immutable=1'}"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(address, flags=flags)) as connection:
            connection.set_busy_timeout(_BUSY_TIMEOUT_MILLISECONDS)
            connection.execute("BEGIN")
            yield connection
    except (apsw.Error, UnicodeDecodeError) as error:
        if isinstance(error, _DAMAGE) and os.stat(path).st_mtime_ns == before.st_mtime_ns:
            raise OnwardError("unreadable", f"Cannot read {path}: {error}.") from error
        # An OSError has the log tried again, where an OnwardError waits for it to change.
        raise OSError(errno.EAGAIN, f"Not readable just now ({error})", path) from error


def tables(connection: apsw.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
