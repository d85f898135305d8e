"""Telling whether a file has changed."""

import os
import stat
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType

from onward.base import deadline

# A larger file is data rather than code, and hashing it would hold up a hook.
_LARGEST_READ = 8 * 1024 * 1024
_SMALL = 16 * 1024


def sha256(data: bytes) -> str:
    return str(_hasher(len(data) <= _SMALL).sha256(data).hexdigest())


@cache
def _hasher(is_small: bool) -> ModuleType:
    """`hashlib` is the faster, but loads OpenSSL, which most searches and hooks can do without."""
    if is_small:
        with suppress(ImportError):
            return import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256")
    return import_module("hashlib")


def file_hash(path: str) -> str | None:
    """Of a file's content, whatever its line endings. None if there is no such file."""
    deadline.check()
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > _LARGEST_READ:
            return f"{status.st_size}:{status.st_mtime_ns}"
        with open(path, "rb") as file:
            return sha256(file.read().replace(b"\r\n", b"\n"))[:20]
    except (OSError, ValueError):
        return None


def project_mark(project: str) -> str:
    """The end of the ref of each of its lessons, which tells where one belongs."""
    return stable_id(project)[:4]


def stable_id(*parts: object) -> str:
    """Sixteen hexadecimal digits that are the same wherever these parts are."""
    return sha256(ascii(parts).encode())[:16]
