"""Looking at a worktree: what it is now, and what has changed since. Nothing is written to it."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.hashes import file_hash
from onward.base.text import clean, valid_unicode
from onward.git import commands as git
from onward.snapshots.file_lists import Uncommitted, in_order
from onward.snapshots.store import State

# A snapshot from 0.1.0 with just this many files may have had more.
_ONCE_THE_MOST = 2_000
_MAX_FILES_WALKED = 20_000
_MAX_COMMITS = 1_000
_NOT_WALKED = ("node_modules", "__pycache__", "venv", "target")
_LARGEST_NEW_FILE_SHOWN = 200_000
_DIFF = ("-c", "diff.autoRefreshIndex=false", "-c", "core.quotePath=false", "diff")
_AS_STORED = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")


class Look(NamedTuple):
    head: str | None = None
    branch: str | None = None
    files: tuple[Uncommitted, ...] = ()
    last_change: int | None = None


class Changes(NamedTuple):
    commits: list[git.Commit]
    files: list[str]
    uncommitted: list[str]
    base: str | None = None
    """The commit to compare with; None if there is none before the changes."""
    anchor_lost: bool = False
    end: str | None = None
    """The commit that the changes lead up to, if that is not the worktree as it is now."""
    deleted: tuple[str, ...] = ()
    reverted: tuple[str, ...] = ()
    """Files whose uncommitted changes were discarded."""


def _status(root: str) -> git.Status | None:
    return git.status(root) if os.path.exists(f"{root}/.git") else None


def why_unreadable(root: str) -> str | None:
    """Git's reason for refusing a repository, such as its belonging to another user."""
    try:
        _status(root)
    except OnwardError as error:
        return error.message
    return None


def _modified(root: str) -> Iterator[tuple[str, int]]:
    """Outside git, each file with its time of change."""

    def walked() -> Iterator[str]:
        for folder, folders, names in os.walk(root):
            if folder != root and ".git" in (*folders, *names):
                folders.clear()  # A checkout below is another project.
                continue
            folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_WALKED]
            yield from (os.path.join(folder, name) for name in names if name[0] != ".")

    for path in islice(walked(), _MAX_FILES_WALKED):
        yield valid_unicode(os.path.relpath(path, root).replace(os.sep, "/")), _changed_at(path)


def files(root: str) -> list[str]:
    """Outside git, hidden files and installed packages stand for what would be ignored."""
    if not root:
        return []
    is_in_git = os.path.exists(f"{root}/.git")
    names = git.files(root) if is_in_git else (path for path, _ in _modified(root))
    return sorted(name for name in names if os.path.isfile(f"{root}/{name}"))


def _changed_at(path: str) -> int:
    """A file that is gone counts as changed now."""
    try:
        return os.lstat(path).st_mtime_ns // 1_000_000
    except OSError:
        return times.now()


def look_at(root: str, as_of: int | None = None) -> Look:
    if (status := _status(root)) is None:
        moments = (max(at, 0) for _, at in _modified(root) if not as_of or at <= as_of)
        return Look(last_change=max(moments, default=None))

    def hashed(path: str) -> str | None:
        is_newer = as_of and as_of < _changed_at(path) <= times.now()
        return None if is_newer else file_hash(path)

    changes = status.changes
    files = (Uncommitted(clean(path), kind, hashed(f"{root}/{path}")) for kind, path in changes)
    return Look(status.head, status.branch and clean(status.branch), in_order(files))


def changes_since(root: str, at: int, anchor: State | None) -> Changes:
    """Since a snapshot where there is one, and otherwise by the time alone."""
    if (status := _status(root)) is None:
        edge = anchor.last_change if anchor and anchor.last_change else at
        changed = sorted(path for path, changed_at in _modified(root) if changed_at > edge)
        return Changes([], changed, [])
    base, commits, anchor_lost = _commits_since(root, at, anchor, status.head)
    committed: set[str] = set()
    if status.head and base != status.head:
        names = git.ask(
            root, *_DIFF, *_AS_STORED, "--name-only", "-z", base or _nothing(root), "HEAD"
        )
        committed = set(filter(None, (names or "").split("\0")))
    dirty = {change.path for change in status.changes}
    if anchor and len(anchor.files) != _ONCE_THE_MOST:
        before = {each.path: each for each in anchor.files}
        files = {
            path
            for path in committed | dirty | before.keys()
            if path not in before or _differs(root, before[path])
        }
    else:
        files = committed | {path for path in dirty if _changed_at(f"{root}/{path}") >= at}
    deleted = {path for path in files if not os.path.lexists(f"{root}/{path}")}
    reverted = files - dirty - committed - deleted
    marked = tuple(sorted(deleted)), tuple(sorted(reverted))
    return Changes(commits, sorted(files), sorted(files & dirty), base, anchor_lost, None, *marked)


def changes_between(root: str, start: State | int, end: State | int) -> Changes:
    """Each point is a snapshot or a time. Only snapshots know what was uncommitted."""
    # A commit made at the very start counts, as it does in `changes_since`.
    base = _head_at(root, start if isinstance(start, State) else start - times.SECOND)
    head = _head_at(root, end)
    commits: list[git.Commit] = []
    committed: dict[str, str] = {}
    if head and head != base:
        commits = git.log(root, f"-{_MAX_COMMITS}", f"{base}..{head}" if base else head, "--")
        names = git.ask(
            root, *_DIFF, *_AS_STORED, "--name-status", "-z", base or _nothing(root), head
        )
        fields = (names or "").split("\0")
        committed = dict(zip(fields[1::2], fields[::2], strict=False))
    before, after = (set(each.files if isinstance(each, State) else ()) for each in (start, end))
    dirty = {each.path for each in after - before}
    at_end = {each.path: each.status for each in after}
    gone = before if isinstance(end, State) else set()
    discarded = {
        it.path: it.status for it in gone if it.path not in at_end and it.path not in committed
    }
    files = committed.keys() | dirty | discarded.keys()
    deleted = {path for path in files if "D" in (at_end.get(path) or committed.get(path, ""))}
    deleted |= {path for path, status in discarded.items() if status[:1] in ("?", "A")}
    marked = tuple(sorted(deleted)), tuple(sorted(discarded.keys() - deleted))
    return Changes(commits, sorted(files), sorted(dirty), base, False, head or "", *marked)


def _head_at(root: str, point: State | int) -> str | None:
    if not os.path.exists(f"{root}/.git"):
        return None
    if isinstance(point, State) and point.head and git.ask(root, "cat-file", "-t", point.head):
        return point.head
    seconds = max(1, (point.at if isinstance(point, State) else point) // times.SECOND)
    found = git.log(root, "-1", "--first-parent", f"--min-age={seconds}", "HEAD", "--")
    return found[0].hash if found else None


def undone(root: str, anchor: State | None, changes: Changes) -> list[git.Commit]:
    if not (anchor and anchor.head) or changes.end == "":
        return []
    return git.log(root, f"-{_MAX_COMMITS}", f"{changes.end or 'HEAD'}..{anchor.head}", "--")


def _differs(root: str, before: Uncommitted) -> bool:
    return before.hash != file_hash(f"{root}/{before.path}")


def _commits_since(
    root: str, at: int, anchor: State | None, head: str | None
) -> tuple[str | None, list[git.Commit], bool]:
    if head is None:
        return None, [], False
    if anchor and anchor.head and git.ask(root, "cat-file", "-t", anchor.head):
        return anchor.head, git.log(root, f"-{_MAX_COMMITS}", f"{anchor.head}..HEAD", "--"), False
    if anchor and not anchor.head and not anchor.last_change:
        return None, git.log(root, f"-{_MAX_COMMITS}", "HEAD", "--"), False
    seconds = max(at // times.SECOND, 1)
    commits = git.log(root, f"-{_MAX_COMMITS}", f"--max-age={seconds}", "HEAD", "--")
    before = git.log(root, "-1", "--first-parent", f"--min-age={seconds - 1}", "HEAD", "--")
    return before[0].hash if before else None, commits, bool(anchor and anchor.head)


def _nothing(root: str) -> str:
    """The empty tree, whose name depends on the repository's kind of hash."""
    return (git.ask(root, "hash-object", "-t", "tree", "--stdin") or "").strip()


def diff(root: str, changes: Changes) -> str:
    """The changed files against the base commit, new ones included, with secrets masked."""
    if not changes.files or (status := _status(root)) is None:
        return ""
    if changes.end is not None:
        both = changes.base or _nothing(root), changes.end
        return clean(changes.end and _patch(root, *both))
    untracked = {change.path for change in status.changes if change.status == "??"}
    tracked = [path for path in changes.files if path not in untracked]
    only = tracked if len(tracked) <= 200 else []
    base = changes.base or _nothing(root)
    parts = [_patch(root, base, "--", *only)] if tracked else []
    parts += [_as_added(root, path) for path in changes.files if path in untracked]
    return clean("".join(parts))


def _patch(root: str, *selection: str) -> str:
    try:
        return git.answer(root, *_DIFF, *_AS_STORED, *selection, timeout=30)
    except OnwardError as error:
        if not re.search("promisor|lazy fetch|transport .* not allowed", error.message):
            raise
        message = "This partial clone lacks the older files. `git diff` would download them."
        raise OnwardError("git_error", message) from error


def _as_added(root: str, path: str) -> str:
    full = f"{root}/{path}"
    header = f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n"
    if os.path.islink(full) or not os.path.isfile(full):
        return header
    with open(full, "rb") as file:
        data = file.read(_LARGEST_NEW_FILE_SHOWN)
    if b"\0" in data or len(data) == _LARGEST_NEW_FILE_SHOWN:
        return f"{header}Binary or large file not shown\n"
    lines = data.decode(errors="replace").splitlines()
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
