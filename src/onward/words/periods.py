"""The stretch of time that a query names, such as "last week" or "in March"."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from onward.base.times import DAY, MONTHS, SECOND

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = f"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)\\b\\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_LEAD = r"(?:in|during|since|from|of|last|this|early|late|mid|around)"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
# The more exact first. A bare "may", "march" or "2024" is as likely to be something else.
_CALENDAR = (
    rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)\b",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH}(?:,| of)? {_YEAR}",
    rf"{_LEAD}[ -]{_MONTH}",
    rf"{_LEAD} {_YEAR}",
)
_RELATIVE = (
    r"(?P<named>today|yesterday|last night|this morning)\b",
    rf"(?:last|on|this) (?P<weekday>{'|'.join(_WEEKDAYS)})\b",
    rf"{_COUNT} {_UNIT}s? (?P<ago>ago)\b",
    rf"(?:last|past) {_COUNT} {_UNIT}s\b",
    rf"(?P<which>last|this|past) {_UNIT}\b",
)
# Compiling the patterns takes longer than most searches.
_HINTS = {*MONTHS, *(name[:3] for name in MONTHS), *_WEEKDAYS}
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
    for pattern in (*_CALENDAR, *_RELATIVE):
        if found := re.search(rf"\b{pattern}", text):
            with suppress(ValueError, OverflowError, OSError):
                if pattern in _CALENDAR:
                    until = date.fromtimestamp(latest / SECOND) if latest else date.today()
                    first, after = _on_calendar(found.groupdict(), until)
                else:
                    first, after = _from_today(found.groupdict(), date.today())
                return Period(_midnight(first), _midnight(after) - 1, found[0])
    return None


def _midnight(day: date) -> int:
    return round(datetime(day.year, day.month, day.day).timestamp() * SECOND)


def _on_calendar(parts: dict[str, str], until: date) -> tuple[date, date]:
    year = int(parts.get("year") or until.year)
    if not (name := parts.get("month")):
        return date(year, 1, 1), date(year + 1, 1, 1)
    month = int(name) if name.isdecimal() else [each[:3] for each in MONTHS].index(name[:3]) + 1
    first = date(year, month, int(parts.get("day") or 1))
    if not parts.get("year") and first > until:
        first = first.replace(year=year - 1)
    return first, first + timedelta(1) if parts.get("day") else (first + timedelta(31)).replace(
        day=1
    )


def _from_today(parts: dict[str, str], today: date) -> tuple[date, date]:
    if day := parts.get("named") or parts.get("weekday"):
        back = (today.weekday() - _WEEKDAYS.index(day) - 1) % 7 + 1 if day in _WEEKDAYS else 0
        first = today - timedelta(back or day in ("yesterday", "last night"))
        return first, first + timedelta(1)
    length = _DAYS_IN[unit := parts["unit"]]
    if count := parts.get("count"):
        first = today - timedelta(length * (_COUNTS.get(count) or int(count)))
        if parts.get("ago"):
            return first - timedelta(length // 2), first + timedelta(length // 2 + 1)
        return first, today + timedelta(1)
    begun = {"week": today.weekday(), "month": today.day - 1, "year": int(f"{today:%j}") - 1}
    first = today - timedelta(begun.get(unit, 0))
    if parts["which"] == "this":
        return first, today + timedelta(1)
    # "Last week" is said of the calendar's, and of seven days ago or a little less.
    if parts["which"] == "last":
        return first - timedelta(length), max(first, today - timedelta(length * 2 // 3))
    return today - timedelta(length), today + timedelta(1)
