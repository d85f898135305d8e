"""The files of a checkout, and the fence around them."""

import os
import re
from collections.abc import Iterator

from onward.base.errors import OnwardError, UsageError
from onward.base.files import replacing
from onward.base.text import one_line

MAX_BYTES = 5_000_000


def checked_name(typed: str) -> str:
    """A path relative to the set, with forward slashes. Empty for the set itself."""
    parts = [part for part in re.split(r"[/\\]", typed) if part not in ("", ".")]
    # Other file systems read these spellings as `.git` too.
    is_git = (
        re.fullmatch(r"(?i)\.git[. ]*(?::.*)?|git~\d+", re.sub("[\u200c-\u206f\ufeff]", "", part))
        for part in parts
    )
    if re.match(r"[/\\]|[A-Za-z]:|~/", typed) or ".." in parts or any(is_git):
        message = f"{one_line(typed, 80)} is outside the docs. Give a path relative to the set."
        raise UsageError(message, "outside_docs")
    if re.search("[\x00-\x1f]", typed):
        raise UsageError("A doc's name cannot hold control characters.")
    return "/".join(parts)


def inside(root: str, typed: str) -> str:
    """Where a name is on disk. No link is followed, wherever it leads."""
    path = root
    for part in checked_name(typed).split("/"):
        path = os.path.join(path, part)
        if os.path.islink(path):
            raise UsageError(
                f"{typed} goes through a link, which may lead outside the docs.", "outside_docs"
            )
    if path == os.path.join(root, ""):
        raise UsageError("Name a file in the docs.")
    return path


def is_hidden(name: str) -> bool:
    return name.startswith(".") or "/." in name or name.endswith("~")


def names_in(root: str, below: str = "") -> Iterator[str]:
    """Every plain file, without anything of git's."""
    with os.scandir(os.path.join(root, below)) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.is_file(follow_symlinks=False):
            yield below + entry.name
        elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
            yield from names_in(root, f"{below}{entry.name}/")


def content(root: str, name: str) -> bytes:
    """Up to one byte more than a doc may be."""
    if not os.path.isfile(path := inside(root, name)):
        raise OnwardError("not_found", f"There is no doc at {name}.")
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)


def write(root: str, name: str, data: bytes) -> None:
    if os.path.isdir(path := inside(root, name)):
        raise OnwardError("exists", f"{name} is a folder.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with replacing(path, 0o644) as file:
        file.write(data)


def as_text(data: bytes) -> str | None:
    """None for what is binary or too large."""
    if b"\0" in data or len(data) > MAX_BYTES:
        return None
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
