"""Operations that have begun and not ended, one file each in `pending/`.

An operation of several writes is recorded before the first, and each of its steps can be repeated.
It holds a lock while it runs, so a record whose lock is free is of one that stopped.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.files import flush_folder, replacing
from onward.home.location import PENDING, make_private_folder, pending_files
from onward.home.locks import locked

_WAIT_SECONDS = 600
RESTORE, UNPACK, ERASE, MASK = "restore", "unpack", "erase", "mask"
LOCAL_HOME, REBUILD, DRAFT = "local-home", "rebuild", "draft"
# In the order in which they are finished, as people know them.
NAMES = {
    RESTORE: "A restore",
    UNPACK: "Unpacking a backup",
    ERASE: "An erasure",
    MASK: "Masking secrets",
    LOCAL_HOME: "`init --local`",
    REBUILD: "A rebuild of the search table",
    DRAFT: "Writing a backup or an export",
}


class Intent(Struct, omit_defaults=True):
    """It names what to work on, and never holds its text."""

    kind: str
    refs: list[str] = []
    projects: list[str] = []
    """The names of one project."""
    path: bytes = b""
    aside: str = ""
    """Where a restore keeps what it replaces, relative to the home."""
    revives: bool = False


def _file(home: str, intent: Intent) -> str:
    # A later restore takes the place of an earlier one.
    mark = "" if intent.kind == RESTORE else f"-{zlib.crc32(msgspec.json.encode(intent)):08x}"
    return os.path.join(home, PENDING, f"{intent.kind}{mark}.json")


def pending(home: str) -> list[Intent]:
    found = []
    for path in pending_files(home):
        try:
            with suppress(FileNotFoundError), open(path, "rb") as file:
                intent = msgspec.json.decode(file.read(), type=Intent)
                found.append((list(NAMES).index(intent.kind), intent))
        except ValueError as error:
            message = (
                f"{path} tells of an operation that stopped, but is damaged or from a newer Onward."
                " Delete it, and run that operation again."
            )
            raise OnwardError("damaged", message) from error
    return [intent for _, intent in sorted(found, key=lambda each: each[0])]


def lock_of(kind: str) -> str:
    """Those that change what is stored take turns, so that none undoes another."""
    return kind if kind in (LOCAL_HOME, REBUILD, DRAFT) else RESTORE


def turn(home: str, kind: str, timeout: float = _WAIT_SECONDS) -> AbstractContextManager[None]:
    return locked(home, lock_of(kind), timeout)


def begin(home: str, intent: Intent) -> None:
    make_private_folder(folder := os.path.join(home, PENDING))
    with replacing(_file(home, intent)) as file:
        file.write(msgspec.json.encode(intent))
    flush_folder(folder)
    flush_folder(home)


def end(home: str, intent: Intent) -> None:
    with suppress(FileNotFoundError):
        os.remove(_file(home, intent))


@contextmanager
def recorded(home: str, intent: Intent) -> Iterator[None]:
    """The record stays unless the work ends well."""
    with turn(home, intent.kind):
        begin(home, intent)
        yield
        end(home, intent)


def refuse_mixed(home: str, timeout: float) -> None:
    """Wait for a restore that is replacing the databases, and fail if it has stopped."""
    if os.path.exists(record := _file(home, Intent(RESTORE))):
        with turn(home, RESTORE, timeout):
            if os.path.exists(record):
                message = (
                    "A restore stopped halfway, so the home is not used until it is finished."
                    " `onward doctor` finishes it, or says why it cannot."
                )
                raise OnwardError("unfinished", message)


def refuse_unerased(home: str) -> None:
    """Call before text leaves the home. It waits for an erasure that is running."""
    if any(each.kind in (ERASE, MASK) for each in pending(home)):
        with turn(home, ERASE):
            if any(each.kind in (ERASE, MASK) for each in pending(home)):
                message = "An erasure is not finished, so nothing is copied. See `onward doctor`."
                raise OnwardError("unfinished", message)
