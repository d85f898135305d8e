"""Where Onward keeps its files."""

import os
import re
import sys
from contextlib import suppress

from onward.base import paths
from onward.git.checkout import Checkout, find_checkout, read_text, real

AnyPath = str | os.PathLike[str]
LOCAL_HOME_IN_GIT = "onward"
"""In a repository's `.git`, which `git clean` and `git add` do not enter."""
LOCAL_HOME = ".onward/local"
"""In a project outside git."""
AUTOMATIC_BACKUPS = "backups"
PENDING = "pending"
STAGING = ".onward-staging-"
"""The start of the name of a folder in which a backup is unpacked."""
never_remade: set[str] = set()
"""Homes that this process works in unattended. If one is deleted, making a folder in it fails."""


def absolute(path: AnyPath, cwd: str | None = None) -> str:
    expanded = os.path.expanduser(path)
    return os.path.abspath(os.path.join(cwd, expanded) if cwd else expanded)


def default_home() -> str:
    # No XDG variable counts: hooks get filtered environments and must open the same files.
    return absolute("~/.onward")


def named_home(given: AnyPath | None) -> str | None:
    name = given or os.environ.get("ONWARD_HOME")
    return absolute(name) if name else None


def local_home_for(folder: str) -> str:
    """Where a project's own home belongs. Worktrees share their checkout's."""
    checkout = find_checkout(paths.normal(folder))
    return f"{checkout.common_dir}/{LOCAL_HOME_IN_GIT}" if checkout else f"{folder}/{LOCAL_HOME}"


def find_local_home(folder: str) -> str | None:
    """The home in this folder's project, whoever made it."""
    if checkout := find_checkout(paths.normal(folder)):
        return _home_in(checkout)
    homes = (f"{root.rstrip('/')}/{LOCAL_HOME}" for root in paths.upwards(paths.normal(folder)))
    return next(filter(os.path.isdir, homes), None)


def _home_in(checkout: Checkout) -> str | None:
    """One of the user's that lies in the worktree is first moved out of git's reach."""
    safe = f"{checkout.common_dir}/{LOCAL_HOME_IN_GIT}"
    exposed = f"{checkout.main_root}/{LOCAL_HOME}"
    if not os.path.lexists(safe) and os.path.isdir(exposed) and is_users_own(exposed):
        with suppress(OSError):  # In a sandbox, it is used where it is.
            os.rename(exposed, safe)
            _write_line(_receipt(safe) or "", "\n".join(_whereabouts(safe)))
            os.rmdir(os.path.dirname(exposed))
    return next(filter(os.path.isdir, (safe, exposed)), None)


def shelter_local_homes() -> None:
    """Also those of projects that are not in use, where `git clean` may be the next command."""
    for place in _places_by_receipt().values():
        if place[:-1].endswith(LOCAL_HOME):
            find_local_home(_unspelled(place).removesuffix(LOCAL_HOME))


def choose_home(given: AnyPath | None, folder: str) -> tuple[str, str | None]:
    """The home to use from a folder, and the local home found there, used or not."""
    if named := named_home(given):
        if os.path.isfile(f"{named}/config.toml") and len(os.listdir(named)) == 1:
            _close_to_others(named)
        return named, None
    _close_to_others(default_home())
    local = find_local_home(folder)
    return local if local and is_users_own(local) else default_home(), local


def _close_to_others(home: str) -> None:
    """One that was made by hand, for its config, is open to everyone."""
    with suppress(OSError):
        if os.path.isdir(home) and (mode := os.stat(home).st_mode) & 0o077:
            os.chmod(home, mode & 0o700)


def _receipt(local_home: str) -> str | None:
    token = read_text(f"{local_home}/owner", 100).strip()
    return f"{default_home()}/local-homes/{token}" if re.fullmatch("[0-9a-f]{32}", token) else None


def _whereabouts(local_home: str) -> list[str]:
    return [ascii(real(local_home)), str(os.lstat(local_home).st_ino)]


def is_users_own(local_home: str) -> bool:
    """Whether this user made it, here or before a move.

    The receipt is outside the project, so a home that arrives in a clone cannot bring one.
    """
    receipt = _receipt(local_home)
    recorded = read_text(receipt).splitlines() if receipt else []
    return any(map(str.__eq__, recorded, _whereabouts(local_home)))


def _places_by_receipt() -> dict[str, str]:
    """Where each local home was made, as `ascii` spells it."""
    kept = f"{default_home()}/local-homes"
    receipts = [f"{kept}/{name}" for name in os.listdir(kept)] if os.path.isdir(kept) else []
    return {each: read_text(each).partition("\n")[0] for each in receipts}


def receipts_of_lost_home(folder: str) -> list[str]:
    """Receipts for a local home that this project had and has no more."""
    if not (places := _places_by_receipt()):
        return []
    checkout = find_checkout(paths.normal(folder))
    in_worktree = f"{checkout.main_root if checkout else folder}/{LOCAL_HOME}"
    its = {ascii(real(each)) for each in (in_worktree, local_home_for(folder))}
    return [receipt for receipt in places if places[receipt] in its]


def _unspelled(place: str) -> str:
    from ast import literal_eval

    with suppress(SyntaxError, ValueError):
        return str(literal_eval(place))
    return ""


def local_homes() -> list[str]:
    """Those that are still where they were made."""
    return sorted(filter(os.path.isdir, set(map(_unspelled, _places_by_receipt().values()))))


def claim_local_home(local_home: str) -> None:
    make_private_folder(local_home)
    make_private_folder(default_home())
    make_private_folder(f"{default_home()}/local-homes")
    token = os.urandom(16).hex()
    _write_line(f"{default_home()}/local-homes/{token}", "\n".join(_whereabouts(local_home)))
    _write_line(f"{local_home}/owner", token)


def _write_line(path: str, text: str) -> None:
    from onward.base.files import replacing

    with replacing(path) as file:
        file.write(f"{text}\n".encode())


def make_private_folder(path: str) -> None:
    if not os.path.isdir(path):
        for home in tuple(never_remade):
            if f"{path}{os.sep}".startswith(home + os.sep):
                os.stat(home)
        os.makedirs(path, mode=0o700, exist_ok=True)
    elif not os.listdir(path):
        # An empty folder made for us becomes ours. One with other files in it keeps its mode.
        with suppress(PermissionError):
            os.chmod(path, 0o700)


def pending_files(home: str) -> list[str]:
    """The records of operations that have begun and not ended, which `intents` reads."""
    try:
        names = os.listdir(folder := os.path.join(home, PENDING))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]


def program() -> list[str]:
    """Absolute, since desktop programs lack the shell's PATH. -P ignores the project's modules."""
    return [sys.executable, "-P", "-m", "onward"]
