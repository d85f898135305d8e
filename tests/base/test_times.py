import time
from datetime import datetime

import pytest

from onward import OnwardError
from onward.base import times


@pytest.mark.parametrize(
    "text",
    ["2026-03-31", "2026/3/31", "31.03.2026", "03/31/2026", "31 March 2026", " Mar 31st, 2026"],
)
def test_a_date_is_read_however_it_is_spelled(text):
    assert times.from_person(text) == datetime(2026, 3, 31).timestamp() * 1000
    assert times.from_person(text, end_of_day=True) == datetime(2026, 4, 1).timestamp() * 1000 - 1


@pytest.mark.parametrize(
    ("text", "hours"), [("2h", 2), ("90 min", 1.5), ("3D", 72), ("an hour ago", 1)]
)
def test_an_age_counts_back_from_now(text, hours, monkeypatch):
    monkeypatch.setattr(times, "now", lambda: 10**12)
    assert times.from_person(text) == 10**12 - hours * times.HOUR


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "day-first or month-first"),
        ("soon", "Cannot read"),
        ("2026-13-45", "Cannot read"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(text, cause):
    with pytest.raises(OnwardError, match=cause):
        times.from_person(text)


@pytest.fixture
def wednesday_in_berlin(monkeypatch):
    """1 April 2026, three days after the clocks went forward."""
    if not hasattr(time, "tzset"):
        pytest.skip("The zone cannot be changed here.")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        patch.setattr(times, "now", lambda: times.from_log("2026-03-31T22:30Z"))
        yield
    time.tzset()


@pytest.mark.usefixtures("wednesday_in_berlin")
@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Tuesday", "2026-03-31", "2026-03-31"),
        ("wed", "2026-04-01", "2026-04-01"),
        ("last wednesday", "2026-03-25", "2026-03-25"),
        ("yesterday", "2026-03-31", "2026-03-31"),
        ("3 Days  ago", "2026-03-29", "2026-03-29"),
        ("two months ago", "2026-02-01", "2026-02-01"),
        ("last week", "2026-03-23", "2026-03-29"),
        ("this week", "2026-03-30", "2026-04-01"),
        ("last month", "2026-03-01", "2026-03-31"),
        ("Feb 3", "2026-02-03", "2026-02-03"),
        ("3 Feb 2026", "2026-02-03", "2026-02-03"),
        ("Tue, 3 Feb 2026", "2026-02-03", "2026-02-03"),
        ("Dec 24th", "2025-12-24", "2025-12-24"),
        ("24/12", "2025-12-24", "2025-12-24"),
        ("Feb 29", "2024-02-29", "2024-02-29"),
        ("february", "2026-02-01", "2026-02-28"),
        ("2025-12", "2025-12-01", "2025-12-31"),
    ],
)
def test_named_days_count_in_full_on_the_local_clock(text, first, last):
    assert list(map(times.local, times.between(text, text))) == [f"{first} 00:00", f"{last} 23:59"]


@pytest.mark.usefixtures("wednesday_in_berlin")
@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("saturday 3pm", "2026-03-28T14:00Z"),
        ("Sunday at 15:00", "2026-03-29T13:00Z"),
        ("yesterday noon", "2026-03-31T10:00Z"),
        ("at 0:15", "2026-03-31T22:15Z"),
        ("2026-03-04T10:00:00Z", "2026-03-04T10:00Z"),
    ],
)
def test_a_time_of_day_is_exact_on_both_sides_of_a_clock_change(text, utc):
    assert times.between(text, text) == (times.from_log(utc),) * 2


@pytest.mark.usefixtures("wednesday_in_berlin")
def test_the_end_of_a_period_follows_its_start():
    assert times.local(times.between("monday", "friday")[1]) == "2026-04-03 23:59"
    assert times.local(times.between("Mar 1", "Apr 30")[1]) == "2026-04-30 23:59"
    with pytest.raises(OnwardError, match="before it starts"):
        times.between("today", "last week")
