"""What came of one message: whether it was refused, or its edits committed, undone or changed."""

import re
from collections.abc import Callable
from functools import cache

import msgspec

from onward.agents.run_states import state_of
from onward.base import paths
from onward.base.text import one_line
from onward.history.git_trail import GitTrail, Made
from onward.history.index import PIECE_BITS
from onward.history.message_outcome import Outcome
from onward.history.model import SHOWN, Message, Stored
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range
from onward.history.sessions import Sessions
from onward.history.work import roots_of
from onward.home.projects import Projects
from onward.shell import git_calls

_UNDOES = r"\bgit\b.*(?:\b(?:reset|revert|rebase)\b|--amend\b)"
_OBJECTION = (
    r"(?i)\W*(?:no(?:pe)?(?:\s*[,.!]|\s*$| don| do not| let| (?:I|we|it|that)\b)"
    r"|(?:please )?(?:don['’]?t|do not) (?:do|want) (?:th|it\b)|(?:please )?(?:revert|undo)\b"
    r"|let['’]?s not\b|I (?:don['’]?t|do not) (?:want|like)\b|(?:that|this)(?:['’]s| is) wrong)"
)
_QUOTED_WIDTH = 100


class Aftermath:
    """For one page of hits, several of which are often from one session."""

    def __init__(
        self, sessions: Sessions, projects: Projects, stored: Callable[[int], Stored]
    ) -> None:
        self._sessions, self._db = sessions, sessions.db
        self._stored = stored
        self._roots = cache(lambda session: roots_of(projects, self._stored(session)))
        self._git = cache(lambda it: GitTrail(sessions, self._stored(it), self._roots(it)))

    def of(self, session: int, number: int) -> Outcome | None:
        """None unless the log shows one. A fork's copy may have come out otherwise at first."""
        stored = self._stored(session)
        found = self._sessions.messages(stored, [number]) if number > stored.inherited else []
        if found and found[0].kind == "result" and found[0].call:
            call = stored.number(int(found[0].call.rpartition("/")[2]))
            found = self._sessions.messages(stored, [call])
        if not found:
            return None
        message = found[0]
        if message.failed and (refusal := self._refusal(stored, message)):
            return refusal
        if message.kind == "command" and "commit" in message.text:
            git = self._git(stored.id)
            made = git.commits(message.number, message.number)
            return self._standing(stored, made[-1]) if made else None
        if message.kind not in ("prompt", "task", "reply", "edit") or message.failed:
            return None
        first, last = self._sessions.exchange(stored, message.number)
        is_answer = message.kind == "reply" and not self._acts(stored, message.number + 1, last)
        if is_answer and (objection := self._objection(stored, last + 1)):
            return objection
        edits = self._edits(stored, first, last)
        if message.kind == "edit":
            edits = [each for each in edits if each[0] == message.number]
        elif edits and message.kind == "reply" and not is_answer:
            # A long turn may do one thing after another, with a commit for each.
            ends = [each.run.number for each in self._git(stored.id).commits(first, last)]
            start = max((it for it in ends if it < message.number), default=first)
            end = min((it for it in ends if it > message.number), default=last)
            edits = [each for each in edits if start <= each[0] <= end]
        return self._of_edits(stored, edits, last) if edits else None

    def _acts(self, stored: Stored, first: int, last: int) -> bool:
        sql = "SELECT 1 FROM messages WHERE id BETWEEN ? AND ? AND role = 'tool' LIMIT 1"
        return first <= last and bool(self._db.value(sql, *stored.ids(first, last)))

    def _refusal(self, stored: Stored, call: Message) -> Outcome | None:
        for result in self._sessions.results(stored, call):
            if state_of(result.text, result.exit, True, True) == "refused":
                # Claude Code logs a plan as refused when it is accepted for a new session, too.
                is_last = self._sessions.exchange(stored, call.number)[1] == MAX_NUMBER
                if not (call.kind == "proposal" and is_last):
                    return Outcome("refused", result.ref)
        return None

    def _objection(self, stored: Stored, number: int) -> Outcome | None:
        for each in self._sessions.messages(stored, [number] if number <= MAX_NUMBER else []):
            if each.kind == "prompt" and re.match(_OBJECTION, each.text):
                return Outcome("objected", each.ref, one_line(each.text, _QUOTED_WIDTH))
        return None

    def _edits(self, stored: Stored, first: int, last: int) -> list[tuple[int, str]]:
        """Of the project's files."""
        sql = f"""SELECT message & {MAX_NUMBER}, path FROM touches JOIN messages ON id = message
            WHERE message BETWEEN ? AND ? AND action = 'edit' AND NOT failed ORDER BY message"""
        rows = self._db.rows(sql, *stored.ids(max(first, stored.inherited + 1), last))
        roots = self._roots(stored.id) if rows else ()
        return [it for it in rows if not paths.is_absolute(paths.relative(it[1], *roots))]

    def _of_edits(
        self, stored: Stored, edits: list[tuple[int, str]], turn_end: int
    ) -> Outcome | None:
        latest = {path: number for number, path in edits}
        made, left, discarded = self._git(stored.id).fate_of(latest)
        settled = made[-1].run.number if made else discarded.number if discarded else turn_end
        # What a later turn edited again before the commit may not be in it.
        later = self._edits(stored, turn_end + 1, settled) if settled > turn_end else []
        outcome = None
        if discarded:
            return Outcome("reverted", stored.ref(discarded.number))
        if made and not any(path in latest for _, path in later):
            each = [self._standing(stored, it) for it in made]
            statuses = {it and it.status for it in each}
            if statuses == {"reverted"}:
                return None if left else each[-1]
            if statuses == {"committed"} and (outcome := each[-1]):
                outcome.commits = len(made)
                outcome.status = "partly_committed" if left else "committed"
        changes = self._changes(stored, list(latest), settled if outcome else turn_end)
        if changes:
            outcome = outcome or Outcome("changed", self._ref(next(iter(changes.values()))))
            roots = self._roots(stored.id)
            outcome.changed_files = [paths.relative(path, *roots) for path in changes]
        return outcome

    def _ref(self, message: int) -> str:
        return self._stored(message >> NUMBER_BITS).ref(message & MAX_NUMBER)

    def _changes(self, stored: Stored, files: list[str], after: int) -> dict[str, int]:
        """For each file that was edited after this message, one message that did it."""
        sql = "SELECT at FROM messages WHERE id BETWEEN ? AND ? AND at ORDER BY id DESC LIMIT 1"
        moment = self._db.value(sql, *id_range(stored.id, 0, after))
        sql = f"""SELECT value, (SELECT message FROM touches
                CROSS JOIN messages ON messages.id = message
                CROSS JOIN sessions ON sessions.id = message >> {NUMBER_BITS}
                WHERE touches.path = file.value AND action = 'edit' AND NOT failed AND at > ?
                    AND message & {MAX_NUMBER} > inherited AND {SHOWN}
                    AND project = (SELECT project FROM sessions WHERE id = ?) LIMIT 1)
            FROM json_each(?) AS file"""
        rows = self._db.rows(sql, moment, stored.id, msgspec.json.encode(files).decode())
        return {path: message for path, message in rows if message}

    def _standing(self, stored: Stored, made: Made) -> Outcome | None:
        """None for a commit that may have been taken back."""
        git, (run, commit) = self._git(stored.id), made
        outcome = Outcome("committed", git.ref(run), commit.subject, commit.hash, 1)
        for later, call in git.calls(run.number + 1, MAX_NUMBER, _UNDOES):
            is_head = call.verb != "rebase" and not git.commits(run.number + 1, later.number - 1)
            if call.verb == "revert" and git.reverts(later, call, commit, is_head):
                return Outcome("reverted", git.ref(later), commit.subject, commit.hash, 1)
            if git_calls.takes_back_commits(call) and not later.exit:
                return None
            if call.verb == "rebase" or (is_head and "--amend" in call.arguments):
                outcome.commit = None
        if reverting := self._reverted_elsewhere(stored, commit):
            outcome.status, outcome.ref = "reverted", reverting
        return outcome

    def _reverted_elsewhere(self, stored: Stored, commit: git_calls.Commit) -> str | None:
        if not commit.hash:
            return None
        sql = f"SELECT rowid >> {PIECE_BITS} FROM search WHERE search MATCH ? LIMIT 20"
        for message in self._db.column(sql, f'text : NEAR(revert "{commit.hash[:7]}"*, 4)'):
            session, number = message >> NUMBER_BITS, message & MAX_NUMBER
            sql = f"""SELECT 1 FROM sessions WHERE id = ? AND {SHOWN}
                AND project = (SELECT project FROM sessions WHERE id = ?)"""
            if self._db.value(sql, session, stored.id):
                git = self._git(session)
                for run, call in git.calls(number, number, _UNDOES):
                    if call.verb == "revert" and git.reverts(run, call, commit, False):
                        return git.ref(run)
        return None
