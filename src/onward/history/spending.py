"""Adding up the stored calls to models, each once however many logs hold it."""

from typing import NamedTuple

from msgspec import structs

from onward.base import times
from onward.history.model import Filter, Tokens
from onward.history.usage import COUNTS
from onward.home.database import Database

_SUMS = ", ".join(f"sum({name})" for name in COUNTS)
_RANK = "(-{0}.output, {1}.inherited, {1}.parent NOT NULL, coalesce({1}.started_at, 0), {1}.ref)"
# The fullest record of a call counts, and among equals the original's. Some model servers
# repeat their ids, so sessions that are not known to be related must also agree on the time.
_IS_OWN = f"""NOT EXISTS (
    SELECT 1 FROM usage AS twin CROSS JOIN sessions AS other ON other.id = twin.session
    WHERE twin.key = usage.key AND twin.session != usage.session
        AND {_RANK.format("twin", "other")} < {_RANK.format("usage", "sessions")}
        AND (
            twin.at = usage.at AND NOT usage.limit_hit
            OR coalesce(sessions.forked_from, other.forked_from) NOT NULL
            OR coalesce(sessions.parent, sessions.ref) = coalesce(other.parent, other.ref)
        )
)"""
# Agents and people retry. A refusal soon after another, with no reply between, is the same hit.
_IS_NEW_HIT = f"""CASE WHEN usage.limit_hit THEN NOT EXISTS (
    SELECT 1 FROM usage AS earlier
    WHERE earlier.session = usage.session AND earlier.limit_hit
        AND usage.at - earlier.at BETWEEN 1 AND {60 * times.MINUTE}
        AND NOT EXISTS (
            SELECT 1 FROM usage AS reply WHERE reply.session = usage.session
                AND reply.output AND reply.at BETWEEN earlier.at AND usage.at
        )
) ELSE 0 END"""
_OWNER = """ref, coalesce(parent, ref), parent NOT NULL AND NOT EXISTS (
    SELECT 1 FROM sessions AS starter WHERE starter.ref = sessions.parent AND starter.spoken
)"""
# Every time zone's day starts on a quarter of an hour.
_STRETCH = 15 * times.MINUTE


class Share(NamedTuple):
    """What a session used with one model, on one branch, within one local day."""

    log: str
    """The session or subagent that made the calls."""
    session: str
    """For a subagent, its parent."""
    is_orphan: bool
    """Whether it is a subagent's whose parent is not among the sessions."""
    agent: str
    project: str | None
    at: int | None
    model: str | None
    branch: str | None
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float | None
    limit_hits: int


def tokens(db: Database, session: int) -> Tokens | None:
    """Of its own calls: without its subagents', and without those that a fork copied."""
    sql = f"""SELECT {_SUMS} FROM sessions CROSS JOIN usage ON session = id
        WHERE id = ? AND {_IS_OWN}"""
    [counts] = db.rows(sql, session)
    return Tokens(*counts) if any(counts) else None


def shares(db: Database, scope: Filter) -> list[Share]:
    """A period or a branch selects calls, so a session may count in part."""
    where, values = structs.replace(scope, since=None, until=None, branch=None).sql()
    if scope.since is not None or scope.until is not None:
        period = "{} BETWEEN ? AND ?"
        values += [scope.since or 0, 2**62 if scope.until is None else scope.until]
    else:
        period = "1"
    moment = "coalesce(at, updated_at)"
    calls = f"""SELECT {_OWNER}, agent, project, min({moment}), usage.model,
            usage.branch, {_SUMS}, sum(cost), sum({_IS_NEW_HIT})
        FROM sessions CROSS JOIN usage ON session = id
        WHERE {where} AND {period.format(moment)} AND {_IS_OWN}
        GROUP BY id, {moment} / {_STRETCH}, usage.model, usage.branch"""
    # Of a session with no figures, its ending is all that tells of a limit.
    unmetered = f"""SELECT {_OWNER}, agent, project, updated_at, model, branch,
            0, 0, 0, 0, NULL, ended = 'rate_limited' AND messages > inherited
        FROM sessions WHERE {where} AND {period.format("updated_at")} AND NOT EXISTS (
            SELECT 1 FROM usage WHERE session = sessions.id AND {_IS_OWN}
        )"""
    with db.reading():
        found = [Share(*row) for sql in (calls, unmetered) for row in db.rows(sql, *values)]
    return [each for each in found if scope.branch in (None, each.branch)]
