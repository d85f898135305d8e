import time
from datetime import UTC, datetime
from unittest import mock

import pytest
from msgspec.structs import astuple

from onward import Onward
from onward.agents.claude import Claude
from onward.agents.claude import usage as claude_usage

from support.command import ask, failure, run
from support.logs import ClaudeLog
from support.looking import files_holding
from support.readers import assert_slices_equal_the_whole
from support.usage import answer


def outputs(onward, by, **options):
    return {each.key: each.output for each in onward.stats(by=by, **options).items}


def cost_so_far(log, total):
    log.write({"type": "cost-state", "startTime": 1, "modelUsage": {"large": {"costUSD": total}}})


def test_a_reply_on_several_lines_counts_once_at_its_largest(onward, repo):
    answer(answer(ClaudeLog(repo).user("Fix the login"), 1, 1, 70), 30)
    assert ask("sessions")["items"][0]["tokens"] == {
        "input": 6,
        "output": 100,
        "cache_read": 2000,
        "cache_write": 400,
    }
    assert onward.stats().totals.cost is None


def test_a_log_cut_anywhere_gives_the_same_tokens(repo, tmp_path):
    log = answer(answer(ClaudeLog(repo).user("Fix the login"), 1, 70), 5, 30)
    assert_slices_equal_the_whole(log, tmp_path)
    with Onward(tmp_path / "sliced") as sliced:
        assert sliced.stats().totals.output == 100


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("fork_first", [True, False])
def test_what_a_fork_copied_counts_for_the_original(onward, repo, marked, fork_first):
    log = answer(ClaudeLog(repo).user("Fix the login"), 1, 70).limit()
    fork = answer(log.fork(marked).user("Try another way"), 5)
    onward.ingest((fork if fork_first else log).path)
    assert {it.ref: it.tokens.output for it in onward.sessions().items} == {
        log.ref: 70,
        fork.ref: 5,
    }
    totals = onward.stats().totals
    assert (totals.sessions, totals.output, totals.limit_hits) == (2, 75, 1)


def test_unrelated_sessions_may_use_the_same_ids(onward, repo):
    for hour in (1, 2):
        log = ClaudeLog(repo, start=datetime(2026, 3, 1, hour, tzinfo=UTC))
        answer(log.user("Fix the login"), 10, id="msg_1")
    assert onward.stats().totals.output == 20


def test_a_subagent_adds_tokens_but_no_session(onward, repo):
    log = answer(ClaudeLog(repo).user("Fix the login"), 70)
    answer(log.subagent("abc").user("Look around"), 5, model="small")
    assert outputs(onward, "model") == {"large": 70, "small": 5}
    assert onward.stats().totals.sessions == 1


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to set the time zone")
def test_a_session_is_divided_by_local_day_and_by_branch(repo):
    log = ClaudeLog(repo, start=datetime(2026, 3, 1, 18, 0, tzinfo=UTC), gitBranch="main")
    answer(log.user("Fix the login"), 70)
    log.clock, log.fields = datetime(2026, 3, 1, 18, 20, tzinfo=UTC), {"gitBranch": "fix"}
    answer(log.user("Go on"), 5)

    def rows(*options):
        found = ask("stats", *options, env={"TZ": "NPT-5:45"})
        return [(each["key"], each["output"]) for each in found["items"]]

    assert rows() == [("2026-03-01", 70), ("2026-03-02", 5)]
    assert rows("--by", "branch") == [("main", 70), ("fix", 5)]
    assert rows("--branch", "main") == [("2026-03-01", 70)]
    assert rows("--by", "agent", "--since", "2026-03-02") == [("claude", 5)]
    assert rows("--by", "agent", "--until", "2026-03-01") == [("claude", 70)]


def test_every_limit_counts_although_the_session_went_on(onward, repo):
    log = answer(ClaudeLog(repo).user("Fix it").limit().user("Go on"), 5)
    answer(log.limit().user("Go on"), 5)
    assert onward.sessions().items[0].ended == "completed"
    assert onward.stats().totals.limit_hits == 2


def test_refused_retries_are_one_hit_until_the_next_day(onward, repo):
    log = ClaudeLog(repo, start=datetime(2026, 3, 1, tzinfo=UTC))
    log.user("Fix it").limit().limit().user("Go on").limit()
    assert onward.stats().totals.limit_hits == 1
    log.clock = datetime(2026, 3, 2, tzinfo=UTC)
    log.user("Go on").limit()
    assert onward.stats().totals.limit_hits == 2


def test_a_subagent_whose_parent_is_unknown_adds_tokens_but_no_session(onward, repo):
    answer(ClaudeLog(repo).user("Fix the login"), 70)
    gone = ClaudeLog(repo).user("Review it")
    answer(gone.subagent("abc").user("Look around"), 5)
    gone.path.unlink()
    totals = onward.stats().totals
    assert totals.sessions == totals.sessions_with_tokens == len(onward.sessions().items) == 1
    assert totals.output == 75
    assert "1 subagent whose parent" in run("stats").stderr


def test_running_totals_of_cost_count_once(onward, repo):
    log = answer(ClaudeLog(repo).user("Fix the login"), 70)
    fork = log.fork()
    cost_so_far(log, 0.5)
    assert onward.stats().totals.cost == 0.5
    cost_so_far(answer(log.user("Go on"), 5), 0.75)
    cost_so_far(log, 0.75)
    cost_so_far(answer(fork.user("Try another way"), 5), 0.6)
    assert onward.stats().totals.cost == 0.75
    shown = run("stats")
    assert "$0.75" in shown.stdout
    assert "█" in shown.stdout
    assert "only 1 of 2 sessions" in shown.stderr


@pytest.mark.parametrize("figure", [-1, 10**30, "many", None, True, [1]])
def test_an_impossible_figure_costs_nothing_else(onward, repo, figure):
    log = answer(ClaudeLog(repo).user("Fix the login"), figure)
    assert astuple(onward.session(log.ref).tokens) == (3, 0, 1000, 200)


def test_logs_read_before_usage_was_kept_are_read_again(onward, repo):
    log = answer(ClaudeLog(repo).user("Fix the login"), 70)
    with mock.patch.object(Claude, "version", 3), mock.patch.object(claude_usage, "record_tokens"):
        assert onward.session(log.ref).tokens is None
    onward.ingest()
    assert onward.stats().totals.output == 70


def test_usage_outlives_its_log_and_travels(onward, repo, tmp_path):
    log = answer(ClaudeLog(repo).user("Fix the login").limit(), 70)
    cost_so_far(log, 0.5)
    before = onward.stats()
    log.path.unlink()
    assert onward.stats() == before
    run("export", tmp_path / "all.json", "--history")
    run("backup", tmp_path / "backup.tar.zst")
    for home, command in (
        ("a", ("import", tmp_path / "all.json")),
        ("b", ("restore", tmp_path / "backup.tar.zst", "--yes")),
    ):
        run("--home", tmp_path / home, *command)
        with Onward(tmp_path / home) as other:
            assert other.stats() == before


def test_merged_projects_share_a_row(onward, repo, tmp_path):
    answer(ClaudeLog(repo).user("Fix the login"), 70)
    other = answer(ClaudeLog(tmp_path / "elsewhere").user("Fix the logout"), 5)
    assert outputs(onward, "project") == {onward.project: 70}
    run("project", "merge", onward.session(other.ref).project, onward.project, "--yes")
    [row] = ask("stats", "--by", "project", "--all-projects")["items"]
    assert row["output"] == 75


def test_forgetting_takes_the_usage_and_its_copies(onward, repo):
    log = answer(ClaudeLog(repo).user("Fix the login"), 70, model="early-model")
    fork = answer(log.fork().user("Try another way"), 5)
    onward.ingest()
    run("forget", log.ref, "--yes")
    assert outputs(onward, "model") == {"large": 5}
    answer(fork.user("Go on"), 1)
    assert outputs(onward, "model") == {"large": 6}
    assert not files_holding(onward.home, "early-model")


def test_an_unknown_grouping_is_refused(repo):
    assert "week" in str(failure("stats", "--by", "week", status=2))
