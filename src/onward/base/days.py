"""The days that words name, such as "Tuesday", "last week" or "3 Feb".

Time filters and search queries both read them here. The text is in lower case.
"""

import re
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {name: count for count, name in enumerate(_NUMBERS, 1)} | {"a few": 3, "few": 3, "a": 1}
_MONTH = f"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)\\b\\.?"
_SHORT_WEEKDAYS = "mon|tues?|weds?|thu|thurs?|fri|sat|sun"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_LEAD = r"(?:in|during|since|from|of|last|this|early|late|mid|around)"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
# The more exact first.
IN_A_SENTENCE = (
    rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)\b",
    rf"{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_MONTH}(?:,| of)? {_YEAR}",
    rf"{_LEAD}[ -]{_MONTH}",
    rf"{_LEAD} {_YEAR}",
    r"(?P<named>today|yesterday|last night|this morning)\b",
    rf"(?P<which>last|on|this) (?P<weekday>{'|'.join(WEEKDAYS)})\b",
    rf"{_COUNT} {_UNIT}s? (?P<ago>ago)\b",
    rf"(?:last|past) {_COUNT} {_UNIT}s\b",
    rf"(?P<which>last|this|past) {_UNIT}\b",
)
# In a sentence, a bare "may", "sat" or "2024" is as likely to be something else.
_ALONE = (
    rf"(?:(?P<which>last|this) )?(?P<weekday>{'|'.join(WEEKDAYS)}|{_SHORT_WEEKDAYS})\.?",
    _MONTH,
    rf"{_YEAR}(?:[-/](?P<month>[01]?\d))?",
)

Parts = dict[str, str]


class Days(NamedTuple):
    first: date
    last: date


def parts_of(text: str) -> Parts | None:
    """For a text that names days and says nothing else."""
    matches = (re.fullmatch(pattern, text) for pattern in (*IN_A_SENTENCE, *_ALONE))
    return next((found.groupdict() for found in matches if found), None)


def named_by(parts: Parts, today: date, latest: date | None = None) -> Days:
    """A weekday, or a date without a year, is the last such one up to `latest` or today."""
    if parts.get("month") or parts.get("year"):
        return _on_calendar(parts, latest or today)
    if weekday := parts.get("weekday"):
        day = today - timedelta(1) if parts["which"] == "last" else latest or today
        day -= timedelta((day.weekday() - _position(weekday, WEEKDAYS)) % 7)
        return Days(day, day)
    if named := parts.get("named"):
        day = today - timedelta(named in ("yesterday", "last night"))
        return Days(day, day)
    unit, which = parts["unit"], parts.get("which")
    if which == "this":
        return Days(_start_of(unit, today), today)
    if which == "last" and unit != "day":
        last = _start_of(unit, today) - timedelta(1)
        return Days(_start_of(unit, last), last)
    count = parts.get("count", "1")
    first = _before(today, _COUNTS.get(count) or int(count), unit)
    return Days(first, first if parts.get("ago") else today)


def _position(name: str, names: tuple[str, ...]) -> int:
    return [each[:3] for each in names].index(name[:3])


def _on_calendar(parts: Parts, latest: date) -> Days:
    year = int(parts.get("year") or latest.year)
    if not (name := parts.get("month")):
        return Days(date(year, 1, 1), date(year, 12, 31))
    month = int(name) if name.isdecimal() else _position(name, MONTHS) + 1
    day = int(parts.get("day") or 1)
    if not parts.get("year"):
        year -= (month, day) > (latest.month, latest.day)
        while (month, day) == (2, 29) and _length(year, 2) < 29:
            year -= 1
    first = date(year, month, day)
    return Days(first, first if parts.get("day") else first.replace(day=_length(year, month)))


def _length(year: int, month: int) -> int:
    return (date(year + month // 12, month % 12 + 1, 1) - timedelta(1)).day


def _start_of(unit: str, day: date) -> date:
    begun = {"week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}
    return day - timedelta(begun.get(unit, 0))


def _before(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day - timedelta(count * DAYS_IN[unit])
    year, month = divmod(day.year * 12 + day.month - 1 - count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, _length(year, month + 1)))
