"""How far the stored sessions have got."""

from onward.history.model import Filter
from onward.history.sessions import Sessions


def extent(sessions: Sessions, scope: Filter) -> object:
    """It differs once a session arrives, grows, ends, is renamed or goes."""
    where, values = scope.sql()
    return sessions.db.rows(
        f"""SELECT count(*), total(id), max(updated_at), total(messages),
            total(length(title)), total(length(ended)) FROM sessions WHERE {where}""",
        *values,
    )
