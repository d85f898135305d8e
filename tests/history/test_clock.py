"""A wrong clock does not keep a session the latest."""

import os
from datetime import UTC, datetime, timedelta

from onward.base import times

from support.logs import ClaudeLog


def written(log, hours_ago):
    os.utime(log.path, (datetime.now(UTC).timestamp() - hours_ago * 3600,) * 2)


def test_one_line_from_the_future_is_passed_over_then_as_now(repo, onward, monkeypatch):
    old = ClaudeLog(repo, start=datetime.now(UTC) - timedelta(days=3)).turn("Old", "Done")
    old.clock += timedelta(days=30)
    old.assistant("Late")
    new = ClaudeLog(repo).turn("New", "Done")
    assert onward.context().handoff.session == new.ref
    then = times.now() + 40 * times.DAY
    monkeypatch.setattr(times, "now", lambda: then)
    onward.ingest(rebuild=True)
    assert onward.context().handoff.session == new.ref


def test_a_whole_log_from_the_future_dates_from_when_it_was_written(repo, onward, monkeypatch):
    old = ClaudeLog(repo, start=datetime.now(UTC) + timedelta(days=30)).turn("Old", "Done")
    written(old, hours_ago=48)
    new = ClaudeLog(repo).turn("New", "Done")
    assert onward.context().handoff.session == new.ref
    then = times.now() + 40 * times.DAY
    monkeypatch.setattr(times, "now", lambda: then)
    onward.ingest(rebuild=True)
    assert onward.context().handoff.session == new.ref
