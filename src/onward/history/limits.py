"""How much of its limits each agent last said was used."""

from msgspec import Struct

from onward.base import times
from onward.home.database import Database

_NEARLY_SPENT_PERCENT = 90
# A limit belongs to the account, so any project's reading counts. Another machine may use another
# account. The latest is chosen first: once its window has reset, an older one says nothing either.
_CURRENT = """
    SELECT agent, name, used, minutes, resets_at, seen_at FROM (
        SELECT agent, it.*, row_number() OVER (
            PARTITION BY agent, it.name ORDER BY seen_at DESC, used DESC
        ) AS place
        FROM limit_readings AS it JOIN sessions ON sessions.id = session WHERE origin IS NULL
    )
    WHERE place = 1 AND coalesce(resets_at, seen_at + minutes * ?) > ?
    ORDER BY agent, minutes, name"""


class Limit(Struct):
    agent: str
    name: str
    used_percent: float
    window_minutes: int | None
    resets_at: str | None
    seen_at: str
    """When the agent logged it. More may have been used since."""

    @property
    def is_nearly_spent(self) -> bool:
        return self.used_percent >= _NEARLY_SPENT_PERCENT

    @property
    def share(self) -> str:
        return f"{int(self.used_percent)}% of the {self.name.replace('_', ' ')} limit used"

    @property
    def summary(self) -> str:
        resets = f", resets {times.local(self.resets_at)}" if self.resets_at else ""
        return f"{self.share}{resets} (logged {times.ago(self.seen_at)})"


def current_limits(db: Database) -> list[Limit]:
    """The latest reading of each limit whose window is still open, shortest window first."""
    rows = db.rows(_CURRENT, times.MINUTE, times.now())
    return [
        Limit(agent, name, round(used * 100, 1), minutes, times.iso_or_none(reset), times.iso(seen))
        for agent, name, used, minutes, reset, seen in rows
    ]
