"""When a file or folder came to be on this disk, which neither a move nor an edit changes."""

import os


def born_at(path: str) -> int | None:
    """In milliseconds. None where the file system does not say."""
    import subprocess

    try:
        seconds = getattr(os.stat(path), "st_birthtime", None)
        if seconds is None:
            # On Linux, Python has no call for it.
            command = ["stat", "--dereference", "--format=%.3W", "--", path]
            said = subprocess.check_output(
                command, stderr=subprocess.DEVNULL, timeout=5, env={"PATH": os.defpath}
            )
            return int(said.replace(b".", b"")) or None
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return int(seconds * 1000) or None
