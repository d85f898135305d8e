"""Whether a session's work belongs to the branch that is checked out."""

import os
import re
from contextlib import suppress
from functools import cached_property

from onward.base import deadline, times
from onward.base.errors import OnwardError
from onward.git import commands as git
from onward.git.checkout import find_checkout, read_text
from onward.history.model import Session

_REFLOG_ENTRIES = 500


class Branch:
    """Git is started only for a session that names another branch."""

    def __init__(self, worktree: str) -> None:
        self._root = worktree
        self._checkout = find_checkout(worktree) if os.path.isdir(worktree) else None

    def _ask(self, *arguments: str) -> str:
        with deadline.optional("branches", []):
            return (git.ask(self._root, *arguments) or "").strip()
        return ""

    @cached_property
    def name(self) -> str | None:
        """None if HEAD is detached. During a rebase, the branch that is being rebased."""
        folder = self._checkout.git_dir if self._checkout else os.devnull
        for file in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            name = read_text(f"{folder}/{file}").strip().partition("refs/heads/")[2]
            if name := self._ask("branch", "--show-current") if name == ".invalid" else name:
                return name
        return None

    @cached_property
    def _tips(self) -> dict[str, str]:
        listed = self._ask(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split(" ", 1) for line in listed.splitlines())

    @cached_property
    def _moves(self) -> list[tuple[int, str]]:
        """What HEAD's reflog tells, newest first."""
        logged = self._ask("reflog", f"-{_REFLOG_ENTRIES}", "--date=unix", "--format=%gd %gs")
        found = re.findall(r"(?m)^HEAD@\{(\d+)\} (.*)", logged)
        return [(int(seconds) * 1000, move) for seconds, move in found]

    @cached_property
    def _head(self) -> str:
        return self._ask("rev-parse", "HEAD")

    @cached_property
    def _uncommitted(self) -> set[str]:
        with deadline.optional("git status", []), suppress(OnwardError):
            status = git.status(self._root)
            return {path for _, path in status.changes} if status else set()
        return set()

    def _since(self, moment: str | None) -> list[str]:
        """Oldest first."""
        start = (times.from_log(moment) or 0) // 1000 * 1000
        return [move for at, move in reversed(self._moves) if at >= start]

    def _contains(self, commit: str) -> bool:
        is_hash = bool(re.fullmatch("[0-9a-f]{7,64}", commit))
        return is_hash and self._ask("merge-base", commit, "HEAD").startswith(commit)

    def is_named_by(self, session: Session) -> bool:
        """Also where there is no telling: without git, or with a log that names no branch."""
        has_git = self._checkout and os.path.isfile(f"{self._checkout.git_dir}/HEAD")
        return not (has_git and session.branch) or session.branch == self.name

    def has_taken_along(self, session: Session, edited: set[str]) -> bool:
        """Whether the work of a session on another branch is what is checked out all the same."""
        name, moves = session.branch, self._since(session.started_at)
        for move in moves:
            if move.startswith(f"Branch: renamed refs/heads/{name} to "):
                name = move.rpartition(" refs/heads/")[2]
        tip = self._tips.get(name or "")
        if name == self.name or (self.name is None and tip == self._head):
            return True
        if session.machine or not any(f"checkout: moving from {name} to " in it for it in moves):
            return False
        return self.has_uncommitted(edited) and (not tip or self._contains(tip))

    def has_uncommitted(self, files: set[str]) -> bool:
        return bool(files & self._uncommitted)

    def has_commit_of(self, files: set[str], since: int) -> bool:
        return bool(files and self._ask("log", "-1", f"--since={times.iso(since)}", "--", *files))

    def has_merged(self, session: Session) -> bool:
        """Whether the session's branch was merged into this one after the session stopped."""
        name = session.branch
        if any(it.startswith(f"merge {name}:") for it in self._since(session.updated_at)):
            return True
        if name in self._tips or session.machine:
            return False
        if session.start_commit != session.end_commit and self._contains(session.end_commit or ""):
            return True
        subjects = self._ask("log", "--merges", "--format=%s", f"--since={session.updated_at}")
        return bool(re.search(rf"(?m)['/]{re.escape(name or '')}(?:'|$)", subjects))
