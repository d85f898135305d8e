"""The commits that sessions made, as their logs report them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from onward.base import times
from onward.base.text import clean
from onward.git import commands as git
from onward.history import runs
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.shell import git_calls
from onward.shell.git_calls import GitCall, Project

_MAY_BEAR = re.compile(r"\bgit\b.*\b(?:commit|reset|cherry-pick|revert|init|clone|worktree)\b")


class Commit(Struct):
    hash: str
    """Empty if only a log tells of the commit, and does not give its hash."""
    at: str
    subject: str

    @classmethod
    def shown(cls, commit: git.Commit) -> "Commit":
        return cls(commit.hash, times.iso(commit.at), clean(commit.subject))

    def is_same(self, other: "Commit") -> bool:
        """The subject counts too, since a rebase changes the hash."""
        shorter, longer = sorted((self.hash, other.hash), key=len)
        return bool(shorter and longer.startswith(shorter)) or self.subject == other.subject != ""


def _calls(
    sessions: Sessions, family: list[Stored], roots: tuple[str | None, ...]
) -> Iterator[tuple[Stored, runs.Run, GitCall, bool]]:
    """The last value is whether the call is its line's only one with that verb."""
    for stored in family:
        project = Project(*roots, stored.session.cwd)
        for run in runs.of_session(sessions, stored):
            if run.at and run.state not in ("refused", "denied") and _MAY_BEAR.search(run.command):
                calls = list(project.calls_in(run.command, run.folder))
                verbs = [call.verb for call, _ in calls]
                for call in (call for call, is_own in calls if is_own):
                    yield stored, run, call, verbs.count(call.verb) == 1


def made_by(
    sessions: Sessions, family: list[Stored], roots: tuple[str | None, ...], end: int
) -> list[Commit]:
    """Oldest first, without those that had been amended or taken back by `end`."""
    made: list[Commit] = []
    calls = sorted(_calls(sessions, family, roots), key=lambda each: each[1].at or "")
    for stored, run, call, is_alone in calls:
        if not run.at or run.at > times.iso(end):
            break
        if call.verb in git_calls.COMMITTING:
            output = runs.output_of(sessions, stored, run)
            if found := git_calls.commit_made(call, output, run.exit, is_alone):
                commit = Commit(found.hash or "", run.at, found.subject or "")
                if "--amend" in call.arguments and made:
                    amended = made.pop()
                    commit.at, commit.subject = amended.at, commit.subject or amended.subject
                made.append(commit)
        elif git_calls.takes_back_commits(call) and not run.exit:
            back = re.fullmatch(r"(?:HEAD|@)(?:~([1-9]\d{0,3})?|\^)", call.operands[0])
            if back:
                del made[-int(back[1] or 1) :]
    return made


def in_git(worktree: str, start: int, end: int) -> list[Commit]:
    """The user's own on any branch, newest first, by the author date, which a rebase keeps."""
    author = (git.ask(worktree, "config", "user.email") or "").strip()
    own = ["--fixed-strings", "--regexp-ignore-case", f"--author=<{author}>"] if author else []
    since = f"--max-age={max(1, start // times.SECOND)}"
    selection = "--format=%H %at %s", "--no-merges", since, *own, "--branches", "HEAD", "--"
    found = git.log(worktree, *selection)
    once = {(it.at, it.subject): it for it in found if start - times.SECOND < it.at <= end}
    return list(map(Commit.shown, once.values()))
