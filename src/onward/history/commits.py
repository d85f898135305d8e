"""What the logs say of commits, and of the edits that went into them."""

import re
from typing import NamedTuple

from onward.base import paths, times
from onward.history import runs
from onward.history.model import Filter, Stored
from onward.history.schema import MAX_NUMBER, NUMBER_BITS
from onward.history.sessions import Sessions
from onward.shell import git_calls


class Made(NamedTuple):
    """A commit that a session made."""

    stored: Stored
    number: int
    at: int | None
    hash: str | None
    subject: str | None


class Listed(NamedTuple):
    """A commit that a session saw in a listing, which may cut its subject short."""

    hash: str
    subject: str
    at: int | None


def _holding(
    sessions: Sessions, scope: Filter, condition: str, *wanted: str
) -> list[tuple[int, int, int | None, str]]:
    where, values = scope.sql()
    return sessions.db.rows(
        f"""SELECT own.id, messages.id & {MAX_NUMBER}, at, text
        FROM (SELECT id, inherited FROM sessions WHERE {where}) AS own CROSS JOIN messages
            ON messages.id > (own.id << {NUMBER_BITS}) + inherited
            AND messages.id <= (own.id << {NUMBER_BITS}) + {MAX_NUMBER}
        WHERE {condition} ORDER BY messages.at""",
        *values,
        *wanted,
    )


def made(sessions: Sessions, scope: Filter) -> list[Made]:
    verbs = " OR ".join("instr(text, ?)" for _ in git_calls.COMMITTING)
    condition = f"kind = 'command' AND instr(text, 'git') AND ({verbs})"
    numbers: dict[int, set[int]] = {}
    for session, number, _, _ in _holding(sessions, scope, condition, *git_calls.COMMITTING):
        numbers.setdefault(session, set()).add(number)
    found = []
    for session, its in numbers.items():
        stored = sessions.by_id(session)
        for run in runs.of_session(sessions, stored, min(its)):
            if run.number in its and run.state not in ("refused", "denied"):
                found += _made_by(sessions, stored, run)
    return found


def _made_by(sessions: Sessions, stored: Stored, run: runs.Run) -> list[Made]:
    calls = git_calls.Project().calls_in(run.command, run.folder)
    committing = [call for call, _ in calls if call.verb in git_calls.COMMITTING]
    output = runs.output_of(sessions, stored, run)
    commits = (
        git_calls.commit_made(call, output, run.exit, len(committing) == 1) for call in committing
    )
    at = times.from_log(run.at)
    return [Made(stored, run.number, at, each.hash, each.subject) for each in commits if each]


def listed(sessions: Sessions, scope: Filter, commit: str) -> list[Listed]:
    """Each time that a session saw this commit, as in the output of `git log`, oldest first."""
    line = re.compile(
        rf"(?m)^(?:[*| ]*|\[\S+ |commit )({commit[:7]}[0-9a-f]*)\]?(?: \([^)\n]*\))?"
        r"(?: |\n(?:\w+: .*\n)+\n {4})(\S.*)"
    )
    condition = "kind != 'edit' AND role IN ('tool', 'context') AND instr(text, ?)"
    return [
        Listed(hash, subject.strip(), at)
        for _, _, at, text in _holding(sessions, scope, condition, commit[:7])
        for hash, subject in line.findall(text)
        if is_same(hash, commit)
    ]


def folders(sessions: Sessions, scope: Filter) -> list[str]:
    where, values = scope.sql()
    sql = f"SELECT DISTINCT cwd FROM sessions WHERE {where} AND cwd NOT NULL"
    return [paths.normal(each) for each in sessions.db.column(sql, *values)]


def is_same(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
