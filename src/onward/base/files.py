"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def replacing(path: str, mode: int = 0o600) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` if all goes well.

    A symbolic link is followed, not replaced. A file that exists keeps its mode.
    """
    target = os.path.realpath(path)
    draft = draft_for(target)
    nameless = _nameless_file(os.path.dirname(target), mode)
    try:
        descriptor = nameless or os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:
                # Python follows the link only when it is given a descriptor, which is not used.
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode & 0o777)
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def draft_for(path: str) -> str:
    return f"{os.path.realpath(path)}.{os.urandom(4).hex()}.tmp"


def _nameless_file(folder: str, mode: int) -> int | None:
    """One that vanishes if the process is killed, where the system has such files."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def flush_folder(path: str) -> None:
    """Make the names in it outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing_privately(path: str) -> Iterator[IO[bytes]]:
    """For a path that a person named: only they can read it. A pipe or a device is written to."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:
            yield stream
        return
    with replacing(path) as file:
        yield file
        with suppress(FileNotFoundError):
            os.chmod(path, 0o600)


def remove_drafts(path: str) -> None:
    """What `replacing` left when it was killed. Call it only where no other writer can be."""
    from glob import escape, glob

    for draft in glob(f"{escape(os.path.realpath(path))}.{'[0-9a-f]' * 8}.tmp"):
        os.remove(draft)


def remove_folder(path: str | os.PathLike[str]) -> None:
    """With all that is in it, if it is there."""
    import shutil

    with suppress(FileNotFoundError):
        for folder, _, names in () if os.path.islink(path) else os.walk(path):
            os.chmod(folder, 0o700)
            # Git's objects are read-only, and Windows deletes no such file.
            for name in names if os.name == "nt" else ():
                os.chmod(os.path.join(folder, name), 0o600)
        shutil.rmtree(path)
