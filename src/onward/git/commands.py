"""Asking the git program about the user's repository. Nothing here writes, locks or fetches."""

import os
import re
from typing import Annotated, NamedTuple

from msgspec import Meta

from onward.base import deadline
from onward.base.errors import OnwardError
from onward.base.text import clean, one_line, valid_unicode

CommitHash = Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}\Z")]

_TIMEOUT_SECONDS = 5.0
# Set inside git's own hooks, where they would point every call at that repository.
_REDIRECTS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
# Settings that would start programs, or change the output that is read here.
_SETTINGS = (
    *("core.fsmonitor=false", "log.showSignature=false", "i18n.logOutputEncoding=UTF-8"),
    *("diff.noprefix=false", "diff.mnemonicPrefix=false", "diff.srcPrefix=a/", "diff.dstPrefix=b/"),
    *("diff.context=3", "diff.suppressBlankEmpty=false", "diff.submodule=short", "color.ui=never"),
)
# A partial clone would fetch what it lacks. Older gits know only the second variable.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
OLDEST_VERSION = (2, 32)
"""The first that can be told to ignore the user's settings."""


class Change(NamedTuple):
    status: str
    """Git's short status without padding, such as `M` or `??`."""
    path: str


class Status(NamedTuple):
    head: str | None
    branch: str | None
    changes: list[Change]


def missing() -> OnwardError:
    return OnwardError("no_git", "This needs git, which is not on PATH.")


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}


def answer(folder: str, *arguments: str, timeout: float = _TIMEOUT_SECONDS) -> str:
    """Git's output, or an error that says why there is none."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments],
            cwd=folder,
            env=environment() | _OFFLINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=deadline.share(timeout),
            check=False,
        )
    except subprocess.TimeoutExpired:
        deadline.missed()
        raise OnwardError("git_error", f"Git took too long in {clean(folder)}.") from None
    except (OSError, ValueError):
        raise missing() from None
    if done.returncode:
        said = one_line(clean(done.stderr.decode(errors="replace")), 400)
        raise OnwardError("git_error", f"Git cannot read {clean(folder)}. It said: {said}")
    return valid_unicode(done.stdout.decode(errors="replace"))


def ask(folder: str, *arguments: str, timeout: float = _TIMEOUT_SECONDS) -> str | None:
    """Git's output, or None if it failed, took too long or is not installed."""
    try:
        return answer(folder, *arguments, timeout=timeout)
    except OnwardError:
        return None


def version() -> tuple[int, ...]:
    """Empty if git does not run."""
    found = re.search(r"(\d+)\.(\d+)", ask(os.path.abspath(os.sep), "--version") or "")
    return tuple(map(int, found.groups())) if found else ()


def status(root: str) -> Status | None:
    """None without a repository or without git. Any other failure is an error."""
    try:
        output = answer(root, "status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall")
    except OnwardError as error:
        if error.code == "no_git" or "not a git repository" in error.message:
            return None
        raise
    headers = {}
    changes = []
    for entry in output.split("\0"):
        if entry.startswith("# "):
            name, _, value = entry[2:].partition(" ")
            headers[name] = None if value in ("(initial)", "(detached)") else value
        elif entry.startswith("? "):
            changes.append(Change("??", entry[2:]))
        elif entry:
            fields = entry.split(" ", 10 if entry[0] == "u" else 8)
            changes.append(Change(fields[1].replace(".", ""), fields[-1]))
    return Status(headers.get("branch.oid"), headers.get("branch.head"), changes)


class Commit(NamedTuple):
    hash: str
    at: int
    subject: str


def log(root: str, *selection: str) -> list[Commit]:
    """Commits, newest first."""
    output = ask(root, "log", "-z", "--format=%H %ct %s", *selection) or ""
    entries = (entry.split(" ", 2) for entry in output.split("\0") if entry)
    return [Commit(commit, int(seconds) * 1000, subject) for commit, seconds, subject in entries]


def first_commit(root: str) -> str | None:
    """What a repository keeps through moves and changes of remote."""
    found = ask(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=1)
    return found.strip() if found else None


def files(root: str) -> set[str]:
    """Those that are tracked, and those that are new and not ignored."""
    names = ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return set(filter(None, (names or "").split("\0")))


def ignored_in(root: str, folder: str) -> set[str]:
    found = ask(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", folder)
    return set((found or "").split("\0"))
