"""Tokens, cost and limits."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.times import When
from onward.search.scope import scope_of

if TYPE_CHECKING:
    from onward.history.limits import Limit
    from onward.provenance.stats import Stats


class UsageMethods(Base):
    def stats(
        self,
        *,
        by: str = "day",
        agent: str | None = None,
        source: str | None = None,
        branch: str | None = None,
        since: When | None = None,
        until: When | None = None,
        all_projects: bool = False,
    ) -> "Stats":
        """Report the tokens used, the cost that agents logged, and the limits that were hit.

        `by` groups the figures by `day`, `agent`, `model`, `project` or `branch`.
        """
        from onward.provenance.stats import stats

        self._catch_up()
        scope = scope_of(
            self._caller, self._sessions, all_projects, agent, source, since, until, branch
        )
        return stats(self._caller.home, scope, by)

    def limits(self) -> "list[Limit]":
        """The latest reading of each usage limit that has not been reset since."""
        from onward.history.limits import current_limits

        self._catch_up()
        return current_limits(self._caller.home.history)
