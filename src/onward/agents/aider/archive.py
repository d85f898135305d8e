"""Whether a history was unpacked with its folder, as from "Download ZIP" or a release tarball.

An archive gives its files a time in whole seconds, from before they came to be on this disk.
"""

import os
from contextlib import suppress

from onward.base.births import born_at

_SECOND_NS = 10**9
_UNPACKED_WITHIN_MS = 60_000


def unpacked_until(path: str) -> float | None:
    """Sessions that began before this, in seconds, came in the archive. None if there was none."""
    stamps: dict[int, int] = {}
    with suppress(OSError), os.scandir(os.path.dirname(path)) as entries:
        for entry in entries:
            if entry.name != os.path.basename(path) and entry.is_file(follow_symlinks=False):
                status = entry.stat()
                if status.st_mtime_ns % _SECOND_NS == 0 != status.st_ctime_ns % _SECOND_NS:
                    made = status.st_ctime_ns // 1_000_000
                    stamps[status.st_mtime_ns] = max(made, stamps.get(status.st_mtime_ns, 0))
    if not stamps:
        return None
    if os.stat(path).st_mtime_ns in stamps:
        return float("inf")
    # It has been written to since.
    born = born_at(path)
    if born and any(0 <= made - born < _UNPACKED_WITHIN_MS for made in stamps.values()):
        return born // 1000
    return None
