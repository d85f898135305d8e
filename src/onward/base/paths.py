"""Paths as logs write them, which may be another system's. All use forward slashes."""

import posixpath
from collections.abc import Iterator


def _has_drive(path: str) -> bool:
    return path[1:3] in (":\\", ":/") and path[0].isalpha()


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\\\")) or _has_drive(path)


def drive_first(path: str) -> str:
    """Editors that derive from VS Code write `/c:/Users` for `c:/Users`."""
    return path[1:] if path[:1] == "/" and _has_drive(f"{path[1:]}/") else path


def in_uri(uri: str) -> str:
    """The path that a URI names. Only in a `file:` URI is the host part of it."""
    from urllib.parse import unquote, urlsplit

    try:
        # Agents leave these two unescaped in the names of files.
        parts = urlsplit(uri.replace("#", "%23").replace("?", "%3F"))
    except ValueError:
        return uri
    host = parts.netloc if parts.scheme == "file" and parts.netloc != "localhost" else ""
    if _has_drive(path := unquote(host + parts.path)) or not host:
        return drive_first(path)
    return f"//{path}"


def normal(path: str, base: str | None = None) -> str:
    """One spelling for a path; a relative one is joined to `base`."""
    if path.startswith("file://"):
        path = in_uri(path)
    if base and not is_absolute(path):
        path = f"{base.rstrip('/')}/{path}"
    if _has_drive(path) or path.startswith("\\\\"):
        path = path[0].upper() + path[1:]
        path = path.replace("\\", "/")
    return posixpath.normpath(path)


def relative(path: str, *roots: str | None) -> str:
    """The path below the first root that holds it; unchanged if none does."""
    for root in roots:
        if root and path.startswith(prefix := root.rstrip("/") + "/"):
            return path[len(prefix) :]
    return path


def upwards(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    while path:
        yield path
        path, last = posixpath.dirname(path), path
        if path == last:
            return
