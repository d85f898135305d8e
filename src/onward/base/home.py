"""Where Onward keeps its files."""

import os
from contextlib import suppress

AnyPath = str | os.PathLike[str]


def absolute(path: AnyPath, cwd: str | None = None) -> str:
    expanded = os.path.expanduser(path)
    return os.path.abspath(os.path.join(cwd, expanded) if cwd else expanded)


def find_home(given: AnyPath | None) -> str:
    # No XDG variable counts: hooks get filtered environments and must open the same files.
    return absolute(given or os.environ.get("ONWARD_HOME") or "~/.onward")


def make_private_folder(path: str) -> None:
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)
    elif not os.listdir(path):
        # An empty folder made for us becomes ours. One with other files in it keeps its mode.
        with suppress(PermissionError):
            os.chmod(path, 0o700)
