"""The stretch of time that a query names, such as "last week" or "in March"."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from onward.base import days, times
from onward.base.days import MONTHS, WEEKDAYS
from onward.base.times import DAY

# Compiling the patterns takes longer than most searches.
_HINTS = {*MONTHS, *(name[:3] for name in MONTHS), *WEEKDAYS}
_HINTS |= {"sept", "today", "yesterday", "last", "this", "past", "ago"}
# Things are often talked about a while after they happen, and seldom before.
_FADES_AFTER, _FADES_BEFORE = 4 * DAY, DAY


class Period(NamedTuple):
    start: int
    end: int
    words: str
    """As they stand in the query."""

    def nearness(self, first: int, last: int) -> float:
        """1 for a stretch that overlaps it, and less the further away."""
        fading = max(0, (first - self.end) / _FADES_AFTER, (self.start - last) / _FADES_BEFORE)
        return 1 if not fading else 0.8 * 0.5**fading


def period_in(query: str, latest: int | None = None) -> Period | None:
    """A date without a year is the last such one up to `latest`, or up to now."""
    words = re.findall(r"[a-z]+|\d+", text := query.lower())
    if not any(word in _HINTS or (len(word) == 4 and word[:2] in ("19", "20")) for word in words):
        return None
    today = times.day_of(times.now())
    for pattern in days.IN_A_SENTENCE:
        if found := re.search(rf"\b{pattern}", text):
            with suppress(ValueError, OverflowError, OSError):
                parts = found.groupdict()
                until = times.day_of(latest) if latest and parts.get("month") else None
                named = days.named_by(parts, today, until)
                return Period(*times.span(*_loosely(named, parts, today)), found[0])
    return None


def _loosely(named: days.Days, parts: days.Parts, today: date) -> tuple[date, date]:
    """A question is put from memory, so its words are less exact than a filter's."""
    length = days.DAYS_IN.get(parts.get("unit", ""), 0)
    if parts.get("ago"):
        return named.first - timedelta(length // 2), named.last + timedelta(length // 2)
    # "Last week" is said of the calendar's, and of seven days ago or a little less.
    if length and parts.get("which") == "last":
        return named.first, max(named.last, today - timedelta(length * 2 // 3 + 1))
    return named
