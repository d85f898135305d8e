import pytest

from onward import Onward

from support.logs import ClaudeLog, CodexLog


@pytest.fixture
def home(user_home):
    return user_home / ".onward"


@pytest.fixture
def lived_in(repo):
    """A home with something of every kind, and no connection left open."""
    for number in range(3):
        log = ClaudeLog(repo).turn(f"Why is the login slow, take {number}?", "An index is missing.")
        log.edit("auth.py").run("pytest", "1 failed", 1)
    CodexLog(repo).turn("Add the invoice page", "It is added.")
    with Onward(catch_up_seconds=60) as onward:
        onward.ingest()
        onward.update(onward.remember("Money is in cents", type="decision").ref, importance=5)
        onward.save_snapshot()
        onward.docs.new()
        onward.docs.write("plan.md", "Ship the invoices", message="Plan")
