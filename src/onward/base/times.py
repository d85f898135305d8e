"""Times are stored as milliseconds since the epoch and shown as ISO 8601 in UTC."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from onward.base import days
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
_CLOCK = (
    r"(?:(?P<day>.+?),? )??(?:at )?"
    r"(?P<clock>\d\d?(?::\d\d){0,2} ?[ap]m|\d\d?(?::\d\d){1,2}|noon|midnight)"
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
    """A time as people type it, in the local zone: `2h`, `tuesday 3pm`, `last week`, `Feb 3`.

    Where it names one day or several, this is their start or, with `end_of_day`, their end.
    """
    return _typed(when, None)[end_of_day]


def between(since: When | None, until: When | None) -> tuple[int | None, int | None]:
    """Both ends count in full. From Monday until Friday is one week's, on a Wednesday too."""
    start = from_person(since) if since else None
    if not until:
        return start, None
    end = from_person(until, end_of_day=True)
    if start is None or start <= end:
        return start, end
    for days_to_recur in (6, 364):
        end = _typed(until, day_of(start) + timedelta(days_to_recur))[1]
        if start <= end:
            return start, end
    raise UsageError(f"The period would end ({local(end)}) before it starts ({local(start)}).")


def day_of(moment: int) -> date:
    return date.fromtimestamp(moment / SECOND)


def span(first: date, last: date) -> tuple[int, int]:
    """The first and last moments of these days, which are not all 24 hours long."""
    start, after = (datetime(day.year, day.month, day.day) for day in (first, last + timedelta(1)))
    return _moment(start), _moment(after) - 1


def _moment(when: datetime) -> int:
    # Windows cannot convert a local time near the epoch.
    return 0 if when.date() <= _EPOCH.date() else round(when.timestamp() * SECOND)


def _typed(when: When, latest: date | None) -> tuple[int, int]:
    try:
        meant = _meant(" ".join(when.split()), latest) if isinstance(when, str) else when
        if isinstance(meant, datetime):
            meant = _moment(meant)
        if isinstance(meant, int):
            return meant, meant
        return span(meant, meant) if isinstance(meant, date) else span(*meant)
    except (ValueError, OverflowError):
        raise _unclear(str(when)) from None


def _meant(typed: str, latest: date | None) -> int | date | days.Days:
    text, today = typed.lower(), day_of(now())
    if text == "now":
        return now()
    if text != "last day" and (parts := days.parts_of(text.removeprefix("the "))):
        return days.named_by(parts, today, latest)
    if age := re.fullmatch(_AGE, text):
        amount = float(age[1]) if age[1][0].isdigit() else 1
        return max(0, now() - round(amount * _UNITS[age[2]]))
    timed = re.fullmatch(_CLOCK, text[:100])
    if timed and (parts := days.parts_of(timed["day"] or "today")):
        clock = {"noon": "12:00", "midnight": "0:00"}.get(timed["clock"], timed["clock"])
        return _spelled(f"{days.named_by(parts, today, latest).first} {clock}", None, typed)
    year = (latest or today).year
    meant = _spelled(typed, year)
    is_ahead = meant.toordinal() > (latest or today).toordinal()
    return _spelled(typed, year - 1) if is_ahead else meant


def _unclear(text: str) -> UsageError:
    examples = "2h, 3 days ago, tuesday, last week, Feb 3 or 2026-03-31"
    return UsageError(f"Cannot read {text!r} as a time. Try {examples}.")


def from_file(text: str) -> int:
    """A time in a file that a person or another tool wrote: UTC unless it says otherwise."""
    is_epoch = re.fullmatch(r"\d{9,14}(\.\d+)?", text := text.strip())
    if moment := from_log(float(text) if is_epoch else text):
        return moment
    return from_log(_spelled(text, None).isoformat()) or 0


def _spelled(text: str, year: int | None, typed: str = "") -> date:
    """Any common spelling. A part that is missing or could be read two ways is not guessed."""
    from warnings import catch_warnings

    from dateutil.parser import UnknownTimezoneWarning, parse

    unclear = _unclear(typed or text)
    if year and (yearless := re.fullmatch(r"(\d\d?([/.])\d\d?)\.?", text)):
        text = f"{yearless[1]}{yearless[2]}{year}"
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
        raise UsageError(
            f"{text} could be day-first or month-first. Write {swapped.date()} or {one.date()}."
        )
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
