"""Times are stored as milliseconds since the epoch and shown as ISO 8601 in UTC."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from onward.base.errors import UsageError
from onward.base.text import counted

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

When = str | date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_3000 = 32_503_680_000 * SECOND
Moment = Annotated[int, Meta(ge=0, lt=_YEAR_3000)]
_last_moment = [0]
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY}
_UNITS["y"] = 365 * DAY
_AGE = (
    r"(\d{1,6}(?:\.\d+)?|last|an?) ?"
    r"(mo(?=nths?|\b)|s|m|h|d|w|y)(?:ec|econd|in|inute|our|r|ay|eek|nth|ear)?s?(?: ago)?"
)
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def now() -> int:
    return time.time_ns() // 1_000_000


def next_moment() -> int:
    """Now, but never the same twice, so that one process's writes keep their order."""
    moment = now()
    while moment == _last_moment[0]:
        moment = now()
    _last_moment[0] = moment
    return moment


def iso(moment: int) -> str:
    text = (_EPOCH + timedelta(milliseconds=moment)).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def iso_or_none(moment: int | None) -> str | None:
    return None if moment is None else iso(moment)


def from_log(value: object) -> int | None:
    """A logged time: ISO text (UTC unless it says otherwise), or epoch seconds or milliseconds."""
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value)
        except ValueError:
            return None
        value = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, int | float) and 0 < value < _YEAR_3000:
        moment = round(value if value > 1e11 else value * SECOND)
        return moment if moment < _YEAR_3000 else None
    return None


def from_person(when: When, *, end_of_day: bool = False) -> int:
    """A time as people type it: `2h`, `yesterday`, a date or a moment, in the local zone."""
    if isinstance(when, str):
        text = " ".join(when.lower().split())
        if age := re.fullmatch(_AGE, text):
            amount = float(age[1]) if age[1][0].isdigit() else 1
            return max(0, now() - round(amount * _UNITS[age[2]]))
        when = _calendar_time(when.strip())
    if isinstance(when, datetime):
        return round(when.timestamp() * SECOND)
    midnight = datetime(when.year, when.month, when.day)
    if end_of_day:
        return round((midnight + timedelta(days=1)).timestamp() * SECOND) - 1
    return round(midnight.timestamp() * SECOND)


def _calendar_time(text: str) -> date:
    if (word := text.lower()) == "now":
        return datetime.now()
    if word in ("today", "yesterday"):
        return date.today() - timedelta(days=word == "yesterday")
    return _spelled(text, date.today().year)


def from_file(text: str) -> int:
    """A time in a file that a person or another tool wrote: UTC unless it says otherwise."""
    is_epoch = re.fullmatch(r"\d{9,14}(\.\d+)?", text := text.strip())
    if moment := from_log(float(text) if is_epoch else text):
        return moment
    return from_log(_spelled(text, None).isoformat()) or 0


def _spelled(text: str, year: int | None) -> date:
    """Any common spelling. A part that is missing or could be read two ways is not guessed."""
    from warnings import catch_warnings

    from dateutil.parser import UnknownTimezoneWarning, parse

    unclear = UsageError(f"Cannot read {text!r} as a time. Try 2h, 3d, yesterday or 2026-03-31.")
    try:
        with catch_warnings(action="error", category=UnknownTimezoneWarning):
            one, other = (
                parse(text[:100], default=datetime(year or 2000 + 4 * n, n, n, n - 1))
                for n in (1, 3)
            )
            swapped = parse(text[:100], default=one, dayfirst=not re.match(r"\d{4}", text))
        if one.date() != other.date() or not 1970 <= one.year < 3000:
            raise unclear
        one.utcoffset()
    except (ValueError, ArithmeticError, UnknownTimezoneWarning):
        raise unclear from None
    if swapped.date() != one.date():
        raise UsageError(f"{text} could be day-first or month-first. Write it as YYYY-MM-DD.")
    return one if one.hour == other.hour else one.date()


def ago(moment: int | str | None) -> str:
    stamp = from_log(moment) if isinstance(moment, str) else moment
    if stamp is None:
        return "at an unknown time"
    age = now() - stamp
    for unit, length, least in (("day", DAY, 2), ("hour", HOUR, 1), ("minute", MINUTE, 1)):
        if age >= least * length:
            return f"{counted(round(age / length), unit)} ago"
    return "just now"


def local(moment: int | str | None) -> str:
    """A time on the user's clock, to the minute."""
    stamp = from_log(moment) if isinstance(moment, str) else moment
    if stamp is None:
        return "undated"
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(stamp / SECOND))
