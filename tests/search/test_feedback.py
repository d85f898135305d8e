from datetime import timedelta

import pytest

from onward import OnwardError

from support.command import ask, failure, run
from support.logs import ClaudeLog
from support.server import server


def test_three_bad_labels_move_a_hit_down_only_in_a_risk_aware_search(onward, repo):
    for text in ("The cache port is 6379", "The cache port moved when we left Redis behind"):
        ClaudeLog(repo).user(text)

    def order(**options):
        return [hit.ref for hit in onward.search("cache port", **options).items]

    first, second = order()
    for outcome in ("stale", "Incorrect"):
        assert onward.feedback(first, outcome).reliability == 1
    assert order(risk_aware=True) == [first, second]
    assert onward.feedback(first, "stale").reliability == 0.7
    assert (order(), order(risk_aware=True)) == ([first, second], [second, first])
    hits = ask("search", "cache port", "--risk-aware")["items"]
    assert [hit["reliability"] for hit in hits] == [1, 0.7]
    assert hits[0]["score"] >= hits[1]["score"]


def test_a_label_for_the_same_query_replaces_the_earlier_one(repo):
    ref = ask("remember", "Money is in cents")["ref"]
    run("feedback", ref[:6], "helpful", "--query", "money")
    run("feedback", ref, "stale", "--query", "Money", "--note", "Pence now")
    (label,) = ask("feedback")["items"]
    assert (label["ref"], label["outcome"], label["note"]) == (ref, "stale", "Pence now")
    assert "Choose from" in failure("feedback", ref, "great", status=2)["message"]


def test_a_label_needs_a_message_that_exists(onward, repo):
    log = ClaudeLog(repo).user("Hello")
    for ref in (log.ref, f"{log.ref}/9"):
        with pytest.raises(OnwardError, match="search hit's ref"):
            onward.feedback(ref, "helpful")


def test_a_checkpoint_is_advised_by_work_and_not_by_pauses(onward, repo):
    log = ClaudeLog(repo).user("Rename everything")
    log.clock += timedelta(hours=9)
    assert (onward.checkpoint().level, onward.checkpoint().minutes) == ("none", 0)
    for number in range(40):
        log.edit(f"{number}.py")
        if number == 24:
            assert onward.checkpoint().level == "advised"
    found = onward.checkpoint()
    assert (found.level, found.reasons, found.outcome) == ("strong", ["40 files changed"], None)
    with server() as connection:
        connection.call("update_memory", ref=log.ref, outcome="continued")
        advice = connection.call("context", checkpoint=True)
    assert "strongly advised: 40 files changed. Last answer: continued." in advice
