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
    ("text", "hours"), [("2h", 2), ("90 min", 1.5), ("3 Days ago", 72), ("last week", 168)]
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
