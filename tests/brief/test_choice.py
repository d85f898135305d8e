"""Which session a brief is about."""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from onward import Onward
from onward.agents.hook_events import Event
from onward.hooks import start

from support.command import ask, run
from support.logs import ClaudeLog, CodexLog
from support.repos import commit, git
from support.server import server


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def refuse(error):
    raise error


def at_start(repo, **fields):
    payload = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(repo), **fields}
    return start.brief(Event("claude", payload), None, False, False, refuse).text


def detailed(repo):
    found = re.search(r"## Unfinished work: \w+:(\w+)", at_start(repo))
    return found and found[1]


def cut_off(repo, **fields):
    fields = {"start": ago(hours=5), "gitBranch": "main", "entrypoint": "cli"} | fields
    return ClaudeLog(repo, **fields).user("Make refunds idempotent").edit("refunds.py").limit()


def printed(agent, **fields):
    payload = {"hook_event_name": "SessionStart", "session_id": "new", **fields}
    return run("hook", agent, input=json.dumps(payload)).stdout


def test_work_on_another_branch_gets_one_line_and_context_still_details_it(repo, onward):
    log = cut_off(repo, gitBranch="refunds")
    [line] = [each for each in at_start(repo).splitlines() if log.ref[:15] in each]
    assert "`refunds`" in line
    assert "refunds.py" not in at_start(repo)
    assert "refunds.py" in onward.context().text


def test_this_branchs_work_is_preferred_to_later_work_on_another(repo, onward):
    log = cut_off(repo)
    cut_off(repo, gitBranch="other", start=ago(hours=1))
    assert detailed(repo) == log.id[:8]
    assert onward.context().handoff.session == log.ref


def test_old_work_gets_nothing_unless_it_is_asked_for(repo, onward):
    cut_off(repo, start=ago(days=326))
    finished = ClaudeLog(repo, start=ago(days=8)).turn("Tidy up", "Done")
    assert printed("claude") == ""
    assert onward.context().handoff.session == finished.ref


def test_a_log_that_names_no_branch_fits_any(repo):
    log = cut_off(repo, gitBranch=None)
    git(repo, "switch", "-c", "other")
    assert detailed(repo) == log.id[:8]


@pytest.mark.parametrize("move", [("switch", "--detach"), ("branch", "-m", "trunk")])
def test_work_stays_with_its_branch_when_that_is_detached_or_renamed(repo, move):
    log = cut_off(repo)
    git(repo, *move)
    assert detailed(repo) == log.id[:8]


def test_a_new_branch_takes_the_work_along_only_with_its_edits(repo):
    log = cut_off(repo)
    git(repo, "switch", "-c", "refunds")
    assert detailed(repo) is None
    (repo / "refunds.py").write_text("half done")
    assert detailed(repo) == log.id[:8]


def test_work_on_a_branch_that_was_merged_since_is_not_mentioned(repo):
    cut_off(repo, gitBranch="refunds")
    git(repo, "switch", "-c", "refunds")
    commit(repo, {"refunds.py": "done"})
    git(repo, "switch", "main")
    git(repo, "merge", "refunds")
    git(repo, "branch", "-d", "refunds")
    assert at_start(repo) == ""


def test_a_persons_work_outranks_many_later_scripted_runs(repo, onward):
    log = cut_off(repo)
    for number in range(30):
        ClaudeLog(repo, entrypoint="sdk-cli").turn(f"Label issue {number}", "bug")
    stopped = ClaudeLog(repo, entrypoint="sdk-ts").user("Write the notes").limit()
    last = CodexLog(repo, start=ago(hours=1), originator="codex_exec", source="exec")
    last.turn("Write a commit message", "Fix")
    text = at_start(repo)
    assert detailed(repo) == log.id[:8]
    assert stopped.ref[:15] in text
    assert last.ref[:14] in text
    assert onward.context().handoff.session == log.ref


def test_what_began_a_session_survives_an_export(repo, onward, tmp_path):
    log = cut_off(repo)
    ClaudeLog(repo, entrypoint="sdk-cli").user("Label the issue").limit()
    run("export", "--history", str(tmp_path / "all.json"))
    with Onward(tmp_path / "other", repo, discover=False) as other:
        other.import_file(tmp_path / "all.json")
        assert other.context().handoff.session == log.ref


def test_a_scripted_run_that_began_with_the_brief_is_a_continuation(repo, onward):
    cut_off(repo)
    later = CodexLog(repo, originator="codex_exec", source="exec")
    later.turn(f"{onward.context().text}\nSee to this.", "Done")
    assert onward.context().handoff.session == later.ref
    assert detailed(repo) is None


def test_codexs_copy_is_one_hit_and_takes_over_only_with_a_turn_of_its_own(repo, onward):
    log = cut_off(repo)
    copy = CodexLog(repo, paginated=False).event("task_started", turn_id="external-import-turn-1")
    copy.event("user_message", message="Make refunds idempotent")
    copy.event("agent_message", message="<EXTERNAL SESSION IMPORTED>")
    copy.event("task_complete", turn_id="external-import-turn-1")
    record = {"source_path": str(log.path), "imported_thread_id": copy.id}
    noted = Path.home() / ".codex/external_agent_session_imports.json"
    noted.write_text(json.dumps({"records": [record]}))
    assert [hit.session for hit in onward.search("idempotent").items] == [log.ref]
    assert onward.context().handoff.session == log.ref
    copy.event("task_started", turn_id="own").turn("Add a test too", "Added")
    handoff = onward.context().handoff
    assert (handoff.session, handoff.prompts) == (copy.ref, ["Add a test too"])


@pytest.mark.parametrize(
    ("prompt", "closes"),
    [
        ("Please continue where it stopped.", True),
        ("ok, carry on", True),
        ("What does `continue` do in a loop?", False),
        ("Finish this sentence: roses are", False),
    ],
)
def test_a_briefed_session_closes_work_only_by_taking_it_up(repo, prompt, closes):
    log = cut_off(repo)
    ClaudeLog(repo).injected(at_start(repo)).turn(prompt, "Done")
    assert detailed(repo) == (None if closes else log.id[:8])


def test_a_briefed_question_that_hit_the_limit_too_takes_neither_place_nor_goal(repo, onward):
    log = cut_off(repo)
    question = ClaudeLog(repo).injected(at_start(repo)).user("What is HTTP 409?").limit()
    assert detailed(repo) == log.id[:8]
    assert onward.context(question.ref).handoff.earlier_prompts == []


@pytest.mark.parametrize(
    ("file", "branch", "closes"),
    [("refunds.py", "main", True), ("README.md", "main", False), ("refunds.py", "other", False)],
)
def test_finishing_the_same_files_on_the_same_branch_closes_work(repo, file, branch, closes):
    log = cut_off(repo).edit("README.md").limit()
    ClaudeLog(repo, gitBranch=branch).user("Fix it").edit(file).assistant("Fixed")
    assert detailed(repo) == (None if closes else log.id[:8])


def test_a_plan_that_the_next_session_implements_is_not_open(repo):
    plan = "# Plan: refunds\n\nAdd a key to each refund."
    planner = ClaudeLog(repo, start=ago(seconds=20)).user("Plan refunds")
    planner.tool("ExitPlanMode", {"plan": plan}, "Rejected", error=True)
    planner.user("[Request interrupted by user for tool use]")
    assert detailed(repo) == planner.id[:8]
    assert at_start(repo, source="clear") == ""
    ClaudeLog(repo, start=planner.clock).turn(f"Implement the following plan:\n\n{plan}", "Done")
    assert planner.id[:8] not in at_start(repo)


def test_resolved_work_is_closed_until_it_goes_on_or_that_is_undone(repo, onward):
    log = cut_off(repo)
    assert ask("resolve", log.id[:8])["status"] == "resolved"
    run("ingest", "--rebuild")
    assert at_start(repo) == ""
    assert "no longer open" in onward.context().text
    run("resolve", log.ref, "--undo")
    assert detailed(repo) == log.id[:8]
    onward.resolve(log.ref)
    log.user("One more thing").limit()
    assert detailed(repo) == log.id[:8]


def test_a_resolution_survives_an_export(repo, onward, tmp_path):
    onward.resolve(cut_off(repo).ref)
    run("export", "--history", str(tmp_path / "all.json"))
    with Onward(tmp_path / "other", repo, discover=False) as other:
        other.import_file(tmp_path / "all.json")
        assert "no longer open" in other.context().text


def test_a_budget_of_nothing_turns_the_start_brief_off(repo, onward):
    cut_off(repo)
    onward.remember("Use cents")
    onward.configure({"brief.budget": 0})
    assert printed("claude") == ""
    assert "refunds.py" in onward.context().text


def test_unfinished_work_takes_more_room_and_stays_under_the_hosts_cap(repo, onward):
    log = ClaudeLog(repo)
    for number in range(30):
        log.turn(f"Never drop {number}: " + '"\\" ' * 150, "Noted")
    log.user("Go").limit()
    assert 1_000 < onward.context().tokens <= 2_000
    assert onward.context(budget=700).tokens <= 700
    assert 4_000 < len(printed("claude").encode()) < 10_000


def test_a_resumption_that_compacts_is_told_each_thing_once(repo, onward):
    onward.remember("Amounts are in cents")
    log = CodexLog(repo).turn("Own work", "Done")
    replies = [printed("codex", session_id=log.id, source=it) for it in ("resume", "compact")]
    assert "".join(replies).count("Amounts are in cents") == 1
    assert "Own work" in replies[1]


def test_a_prompt_that_points_to_a_brief_gets_no_other_however_late(repo, onward, user_home):
    cut_off(repo)
    onward.remember("Amounts are in cents")
    prompt = onward.continuation("codex").command[-1]
    for note in (user_home / ".onward/hooks/launches").iterdir():
        note.unlink()
    assert printed("codex", session_id=CodexLog(repo).user(prompt).id) == ""
    assert printed("gemini", hook_event_name="BeforeAgent", prompt=prompt) == ""


@pytest.mark.parametrize("has_moved_on", [False, True])
def test_a_printed_command_that_is_run_late_gets_the_brief_that_it_names(
    repo, onward, user_home, has_moved_on
):
    named, latest = cut_off(repo, gitBranch="refunds"), cut_off(repo, start=ago(hours=4))
    onward.continuation("codex", named.ref)
    for note in (user_home / ".onward/hooks/launches").iterdir():
        os.utime(note, (ago(hours=2).timestamp(),) * 2)
    if has_moved_on:
        latest = cut_off(repo, start=ago(hours=1))
    expected = latest if has_moved_on else named
    assert f"Unfinished work: {expected.ref[:15]}" in printed("codex")
    assert f"Unfinished work: {latest.ref[:15]}" in printed("codex", session_id="next")


def test_a_long_brief_reaches_the_agent_as_a_short_one_and_a_file(repo, onward):
    log = ClaudeLog(repo)
    for number in range(12):
        log.turn(f"Step {number}: " + f"word{number} " * 500, "Noted")
    log.user("Go").limit()
    launch = ask("continue", "codex", "--print", "--budget", "30000")
    lines = Path(launch["brief_file"]).read_text().splitlines()
    step = int(re.search(r"(\d+) lines at a time", launch["command"][-1])[1])
    assert sum(map(len, lines)) > 20_000
    assert max(map(len, lines)) < 2_000
    assert sum(map(len, lines[:step])) <= 16_000
    reply = printed("codex")
    assert len(reply) < 3_000
    assert launch["brief_file"] in reply
    assert printed("codex") == ""
    later = ClaudeLog(repo, start=log.clock).user(launch["command"][-1])
    later.tool("Read", {"file_path": launch["brief_file"]}, "> word3 word3").limit()
    assert {hit.session for hit in onward.search("word3").items} == {log.ref}
    assert onward.context().handoff.session == later.ref


def test_work_that_lacked_only_its_commit_is_closed_by_one(repo):
    log = cut_off(repo).user("commit this").limit()
    (repo / "refunds.py").write_text("done")
    assert detailed(repo) == log.id[:8]
    commit(repo, {"refunds.py": "done"})
    assert at_start(repo) == ""


def test_a_session_that_runs_beside_a_cleared_one_gets_a_line(repo):
    ClaudeLog(repo, start=ago(seconds=20)).user("Add refunds").edit("refunds.py")
    text = at_start(repo, source="clear")
    assert "may still be running" in text
    assert "refunds.py" not in text


def test_an_agent_can_resolve_a_session_and_undo_that(repo):
    log = cut_off(repo)
    with server() as connection:
        assert "Resolved" in connection.call("update_memory", ref=log.ref, status="resolved")
        assert at_start(repo) == ""
        assert "only the status" in connection.call("update_memory", ref=log.ref, fails=True)
        connection.call("update_memory", ref=log.ref, status="active")
    assert detailed(repo) == log.id[:8]
