"""Being woken when a log changes."""

import threading
from collections.abc import Iterator


def changes(folders: list[str], stop: threading.Event, seconds: float) -> Iterator[object]:
    """Yields after each burst of changes, and after this long without one."""
    import watchfiles

    def watch(ignoring_failures: bool) -> Iterator[object]:
        return watchfiles.watch(
            *folders,
            # Reading an agent's database touches this file, which must not wake the reader.
            watch_filter=lambda _, path: not path.endswith("-shm"),
            debounce=3_000,
            step=500,
            stop_event=stop,
            rust_timeout=round(seconds * 1000),
            yield_on_timeout=True,
            # Left to choose on WSL2, it looks at every file three times a second. Events work
            # there, and what Windows writes on its own drives is found by the rescan.
            force_polling=False,
            # Despite its name this hides every failure, such as having run out of watches.
            ignore_permission_denied=ignoring_failures,
        )

    try:
        yield from watch(ignoring_failures=False)
    except (PermissionError, FileNotFoundError):
        yield from watch(ignoring_failures=True)
