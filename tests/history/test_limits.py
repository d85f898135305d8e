import time
from datetime import UTC, datetime, timedelta

from onward import Onward

from support.logs import ClaudeLog, CodexLog

HOUR = 3600


def reading(cwd, hours_ago, percent, resets_in, **meta):
    now = int(time.time())
    log = CodexLog(cwd, start=datetime.now(UTC) - timedelta(hours=hours_ago), **meta)
    limits = {
        "limit_id": "codex",
        "primary": {"used_percent": percent, "window_minutes": 300, "resets_at": now + resets_in},
        "secondary": {"used_percent": 29, "window_minutes": 10079, "resets_at": now + 99 * HOUR},
    }
    return log.turn("Go", "Done").event("token_count", rate_limits=limits)


def shares(limits):
    return [(each.agent, each.name, each.used_percent) for each in limits]


def test_the_latest_reading_of_any_project_is_shown_with_its_age(repo, tmp_path):
    here = reading(repo, 3, 20, HOUR)
    reading(tmp_path / "other", 2, 57, HOUR)

    with Onward() as onward:
        onward.ingest()
        limits, found = onward.status().limits, onward.checkpoint(here.ref)

    assert shares(limits) == [("codex", "5-hour", 57), ("codex", "weekly", 29)]
    assert (found.level, found.limits) == ("none", limits)
    assert "57% of the 5-hour limit used, resets 20" in found.advice
    assert "(logged 2 hours ago)" in found.advice


def test_a_window_that_has_reset_is_not_shown_nor_an_older_reading_of_it(repo):
    reading(repo, 3, 20, HOUR)
    log = reading(repo, 2, 100, -60)

    with Onward() as onward:
        assert shares(onward.status().limits) == [("codex", "weekly", 29)]
        assert onward.checkpoint(log.ref).level == "none"


def test_a_nearly_spent_limit_advises_only_its_own_agent_to_hand_off(repo):
    codex, claude = reading(repo, 1, 93, HOUR), ClaudeLog(repo).turn("Go", "Done")

    with Onward() as onward:
        found, other = onward.checkpoint(codex.ref), onward.checkpoint(claude.ref)

    assert found.advice.startswith("A handoff to another agent is advised: 93% of the 5-hour")
    assert (other.level, other.limits) == ("none", [])


def test_a_reading_that_a_fork_copied_is_not_taken_for_a_new_one(repo):
    parent = reading(repo, 2, 57, HOUR)
    fork = CodexLog(
        repo,
        id="019d7e2f-0041-7000-8000-000000000002",
        forked_from_id=parent.id,
        start=datetime.now(UTC) - timedelta(hours=1),
    )
    window = {"used_percent": 3, "window_minutes": 300, "resets_at": time.time() + HOUR}
    fork.record("turn_context", turn_id="019d7d08-f1d2-7000-8000-000000000003")
    fork.turn("Go", "Done").event("token_count", rate_limits={"primary": window})

    with Onward() as onward:
        assert shares(onward.status().limits)[0] == ("codex", "5-hour", 57)


def test_claude_code_logs_a_limit_only_when_it_refuses(repo):
    quota = {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": time.time() + HOUR}
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": "Come back later"}]}
    log = ClaudeLog(repo).turn("Go", "Done")
    log.record("assistant", message=message, isApiErrorMessage=True, quotaLimits=quota)

    with Onward() as onward:
        assert [each.share for each in onward.status().limits] == [
            "100% of the five hour limit used"
        ]
