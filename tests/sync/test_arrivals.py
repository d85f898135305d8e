"""Feedback, edits of shared memories and times, between machines."""

import os
import time
from datetime import UTC, datetime, timedelta
from unittest import mock

from onward.base import times

from support.machines import remote_text


def labels(machine):
    return [(each.ref, each.outcome) for each in machine.labels().items]


def test_feedback_travels_and_is_forgotten_everywhere(laptop, server, sync, remote):
    memory = laptop.remember("Use the ledger").ref
    log = laptop.log().turn("Fix refunds", "Done")
    laptop.ingest()
    laptop.feedback(memory, "helpful", query="ledger", note="a telling note")
    laptop.feedback(f"{log.ref}/1", "stale", note="another telling note")
    sync(laptop, server)
    server.feedback(memory, "incorrect", query="ledger")
    sync(server, laptop)
    assert labels(laptop) == labels(server) == [(memory, "incorrect"), (f"{log.ref}/1", "stale")]
    server.forget(memory)
    server.forget(log.ref)
    sync(server, laptop, server)
    assert labels(laptop) == labels(server) == []
    assert "telling note" not in str(remote_text(remote))


def test_an_edit_that_arrives_is_shown_before_its_shared_file(laptop, server, sync):
    ref = laptop.share(laptop.remember("Use Redis").ref).ref
    sync(laptop, server)
    server.update(ref, content="Use SQLite")
    warnings = sync(server, laptop)[1].warnings
    assert any(f"onward share {ref}" in each for each in warnings)
    assert laptop.show(ref).content == "Use SQLite"
    path = laptop.share(ref).path
    assert "Use SQLite" in (laptop.repo / path).read_text()


def test_a_machine_with_a_fast_clock_does_not_stay_the_latest(laptop, server, sync):
    with mock.patch.object(times, "now", lambda: time.time_ns() // 10**6 + 30 * times.DAY):
        log = server.log(start=datetime.now(UTC) + timedelta(days=29)).turn("Theirs", "Done")
        os.utime(log.path, (times.now() / 1000,) * 2)
        server.sync()
    laptop.sync()
    own = laptop.log(start=datetime.now(UTC)).turn("Mine", "Done")
    sync(laptop, laptop)
    assert laptop.context().handoff.session == own.ref
