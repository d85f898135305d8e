"""What a session asked of the project's repository, and where that left its edits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.history.model import Stored
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions
from onward.shell import git_calls, git_files
from onward.shell.git_calls import GitCall, Project

_CHANGES_GIT = re.compile(
    r"git .*\b(?:add|commit|restore|checkout|reset|revert|rebase|stash|init|clone)\b"
)
# Edits that wait for longer than this many git commands are not followed further.
_MOST_RUNS = 40


class GitRun(NamedTuple):
    number: int
    command: str
    folder: str | None
    exit: int | None


class Made(NamedTuple):
    run: GitRun
    commit: git_calls.Commit


class GitTrail:
    """A command is parsed when it is needed."""

    def __init__(self, sessions: Sessions, stored: Stored, roots: tuple[str | None, ...]) -> None:
        self._sessions, self._stored = sessions, stored
        sql = f"""SELECT id & {MAX_NUMBER}, text, coalesce(folder, ?), exit FROM messages
            WHERE id BETWEEN ? AND ? AND kind = 'command' AND instr(text, 'git ')
                AND (exit NOT NULL OR state = 'not_logged') ORDER BY id"""
        rows = sessions.db.rows(sql, stored.session.cwd, *stored.ids(stored.inherited + 1))
        self._runs = [GitRun(*row) for row in rows if _CHANGES_GIT.search(row[1])]
        self._commits: dict[tuple[int, GitCall], git_calls.Commit | None] = {}
        self._project = Project(*roots, stored.session.cwd)
        self._parsed: dict[int, list[GitCall]] = {}
        for run in self._runs:
            # The project learns from these which folders are other repositories.
            if re.search(r"\bgit (?:init|clone|worktree add)\b", run.command):
                self._calls_of(run)

    def _calls_of(self, run: GitRun) -> list[GitCall]:
        if run.number not in self._parsed:
            found = self._project.calls_in(run.command, run.folder)
            self._parsed[run.number] = [call for call, is_own in found if is_own]
        return self._parsed[run.number]

    def calls(self, first: int, last: int, pattern: str = "") -> Iterator[tuple[GitRun, GitCall]]:
        for run in self._runs:
            if first <= run.number <= last and re.search(pattern, run.command):
                yield from ((run, call) for call in self._calls_of(run))

    def _made(self, run: GitRun, call: GitCall) -> git_calls.Commit | None:
        if (key := (run.number, call)) not in self._commits:
            is_alone = [each.verb for each in self._calls_of(run)].count(call.verb) == 1
            command = self._sessions.messages(self._stored, [run.number])[0]
            output = "\n".join(it.text for it in self._sessions.results(self._stored, command))
            self._commits[key] = git_calls.commit_made(call, output, run.exit, is_alone)
        return self._commits[key]

    def ref(self, run: GitRun) -> str:
        return self._stored.ref(run.number)

    def commits(self, first: int, last: int) -> list[Made]:
        return [
            Made(run, commit)
            for run, call in self.calls(first, last, r"\bgit\b.*\bcommit\b")
            if call.verb == "commit" and (commit := self._made(run, call))
        ]

    def reverts(self, run: GitRun, call: GitCall, commit: git_calls.Commit, is_head: bool) -> bool:
        own = (commit.hash or "")[:7]
        is_named = any(
            (own and each.isalnum() and each.startswith(own)) or (is_head and each == "HEAD")
            for each in call.operands
        )
        return is_named and bool(self._made(run, call))

    def fate_of(self, edits: dict[str, int]) -> tuple[list[Made], set[str], GitRun | None]:
        """The commits that took any of the edits, those that none took, and what undid them all.

        `edits` has each file's last edit.
        """
        left, staged, undone, made = set(edits), set[str](), set[str](), list[Made]()
        seen: set[int] = set()
        for run, call in self.calls(min(edits.values()), MAX_NUMBER):
            seen.add(run.number)
            if not left or len(seen) > _MOST_RUNS or git_files.loses_track(call):
                break
            named = git_files.named(call, {it for it in left if edits[it] < run.number})
            if call.verb == "add":
                staged |= named
            elif call.verb == "commit" and (commit := self._made(run, call)):
                taken = named if git_files.commits_only_named(call) else staged | named
                made += [Made(run, commit)] if taken else []
                left, staged = left - taken, staged - taken
            elif git_files.discards(call):
                if run.exit != 0 or not call.decides_status or named & staged:
                    break
                left, undone = left - named, undone | named
                if undone == edits.keys():
                    return [], left, run
            elif call.verb in ("reset", "restore"):
                staged -= named
        return made, left | undone, None
