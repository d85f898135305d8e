"""Where Onward keeps its files."""

import os
import re
from contextlib import suppress

from onward.base import paths
from onward.base.checkout import find_checkout, read_text, real

AnyPath = str | os.PathLike[str]
LOCAL_HOME = ".onward/local"
AUTOMATIC_BACKUPS = "backups"
STAGING = ".onward-staging-"
"""The start of the name of a folder in which a backup is packed or unpacked."""


def absolute(path: AnyPath, cwd: str | None = None) -> str:
    expanded = os.path.expanduser(path)
    return os.path.abspath(os.path.join(cwd, expanded) if cwd else expanded)


def default_home() -> str:
    # No XDG variable counts: hooks get filtered environments and must open the same files.
    return absolute("~/.onward")


def named_home(given: AnyPath | None) -> str | None:
    name = given or os.environ.get("ONWARD_HOME")
    return absolute(name) if name else None


def find_local_home(folder: str) -> str | None:
    """The home in this folder's project, whoever made it. Worktrees share their checkout's."""
    checkout = find_checkout(paths.normal(folder))
    roots = [checkout.main_root] if checkout else paths.upwards(paths.normal(folder))
    homes = (f"{root.rstrip('/')}/{LOCAL_HOME}" for root in roots)
    return next(filter(os.path.isdir, homes), None)


def choose_home(given: AnyPath | None, folder: str) -> tuple[str, str | None]:
    """The home to use from a folder, and the local home found there, used or not."""
    if named := named_home(given):
        return named, None
    local = find_local_home(folder)
    return local if local and is_users_own(local) else default_home(), local


def _receipt(local_home: str) -> str | None:
    token = read_text(f"{local_home}/owner").strip()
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
    place = ascii(real(f"{checkout.main_root if checkout else folder}/{LOCAL_HOME}"))
    return [receipt for receipt in places if places[receipt] == place]


def local_homes() -> list[str]:
    """Those that are still where they were made."""
    from ast import literal_eval

    found = set()
    for place in _places_by_receipt().values():
        with suppress(SyntaxError, ValueError):
            found.add(str(literal_eval(place)))
    return sorted(filter(os.path.isdir, found))


def claim_local_home(local_home: str) -> None:
    make_private_folder(local_home)
    make_private_folder(default_home())
    make_private_folder(f"{default_home()}/local-homes")
    token = os.urandom(16).hex()
    receipt = f"{default_home()}/local-homes/{token}"
    for path, text in (
        (receipt, "\n".join(_whereabouts(local_home))),
        (f"{local_home}/owner", token),
    ):
        with open(path, "w", encoding="utf-8") as file:
            file.write(text + "\n")


def make_private_folder(path: str) -> None:
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)
    elif not os.listdir(path):
        # An empty folder made for us becomes ours. One with other files in it keeps its mode.
        with suppress(PermissionError):
            os.chmod(path, 0o700)
