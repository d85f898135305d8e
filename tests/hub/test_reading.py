"""Listing and opening what colleagues have pushed."""

import json
import re
import socket
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest
import zstandard

from onward import OnwardError

from support.repos import git, make_repo
from support.server import server
from support.workbench import serving


def log_at(member, hour, **settings):
    return member.log(start=datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour), **settings)


def ref_of(log):
    return f"claude:{log.id}"


def listed(member, **options):
    return [(each.owner, each.title) for each in member.sessions(team=True, **options).items]


def refusal(work, *arguments, **options):
    with pytest.raises(OnwardError) as caught:
        work(*arguments, **options)
    return caught.value


def holds(member, word):
    return any(word.encode() in it.read_bytes() for it in member.home.rglob("*") if it.is_file())


@pytest.fixture
def work(alice):
    """Alice's unfinished session, on the hub."""
    log = log_at(alice, 5).user("Make pelican refunds idempotent").edit("refunds.py")
    log.subagent("a1").user("Survey the pelican tables").edit("tables.py").assistant("Surveyed")
    log.run("pytest", "FAILED test_refunds.py::test_twice", exit=1).limit()
    alice.push_hub(agree=True)
    return ref_of(log)


@pytest.fixture
def silent_hub(bob):
    """Bob's hub takes connections and says nothing. Calling it tells whether any came."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as hub:
        hub.bind(f"{folder}/.s.PGSQL.5432")
        hub.listen()
        hub.setblocking(False)
        config = bob.home / "config.toml"
        config.write_text(config.read_text().replace(str(bob.team.server.folder), folder))

        def was_called():
            try:
                hub.accept()[0].close()
            except BlockingIOError:
                return False
            return True

        yield was_called


def test_sessions_of_both_are_listed_once_in_order_of_time_and_page_by_page(alice, bob):
    for hour, member in enumerate([alice, bob, alice, alice, bob]):
        log_at(member, hour).turn(f"Task number {hour}", "Done")
    alice.push_hub(agree=True)
    bob.push_hub(agree=True)
    owners = [None, "alice", "alice", None, "alice"]
    assert listed(bob) == [(owner, f"Task number {4 - at}") for at, owner in enumerate(owners)]
    first = bob.sessions(team=True, limit=2)
    assert listed(bob, cursor=first.next_cursor) == listed(bob)[2:]
    assert len(bob.sessions().items) == 2
    assert "from alice" in bob.run("sessions", "--team").stdout


def test_filters_apply_to_the_hub_too(alice, bob):
    log_at(alice, 0, gitBranch="old").turn("Early task", "Done")
    log_at(alice, 100, gitBranch="new").turn("Late task", "Done")
    alice.push_hub(agree=True)
    early, late = [("alice", "Early task")], [("alice", "Late task")]
    assert listed(bob, since="2026-03-03") == listed(bob, branch="new") == late
    assert listed(bob, until="2026-03-03") == listed(bob, branch="old") == early
    assert listed(bob, agent="codex") == []
    assert listed(bob, agent="claude", all_projects=True) == late + early


def test_a_subagent_follows_its_parent_only_when_asked_for(work, bob):
    log_at(bob, 9).turn("Own task", "Done")
    assert [each.parent for each in bob.sessions(team=True).items] == [None, None]
    items = bob.sessions(team=True, subagents=True).items
    assert [each.parent for each in items] == [None, None, work]
    assert bob.show(work).subagents == [items[2].ref]
    assert bob.show(items[2].ref).items[-1].text == "Surveyed"


def test_subagents_are_in_the_order_in_which_their_owner_sees_them(alice, bob):
    log = log_at(alice, 1)
    for name in ("b", "c", "a"):
        log.turn("Split it up", "Done").subagent(name).turn(f"Part {name}", "Done")
    alice.push_hub(agree=True)
    titles = [each.title for each in alice.sessions(subagents=True).items]
    assert listed(bob, subagents=True) == [("alice", each) for each in titles]


def test_a_colleagues_session_reads_as_it_does_for_them_and_is_not_kept(work, alice, bob):
    for typed in (work, work[:15], work[7:15], f"`{work[:15]}/2`", work.upper()):
        found = bob.show(typed, tools=True)
        assert found.items == alice.show(typed, tools=True).items
        assert found.session.owner == "alice"
    assert "from alice" in bob.run("show", work).stdout
    assert bob.context(work).handoff.failing == alice.context(work).handoff.failing
    assert not holds(bob, "pelican")
    assert bob.search("pelican").items == bob.sessions().items == []


def test_printed_refs_tell_apart_sessions_that_start_alike(alice, bob):
    for digit in "12":
        log_at(alice, 1, id=f"aaaaaaaa-bbbb-4ccc-8ddd-{digit}00000000000").turn(digit, "Done")
    alice.push_hub(agree=True)
    [printed] = re.findall(r"^claude:\S+", bob.run("sessions", "--team", "--limit", 1).stdout, re.M)
    assert bob.show(printed).items[0].text == "1"
    assert refusal(bob.show, "claude:aaaaaaaa").code == "ambiguous_ref"


def test_the_brief_says_whose_work_it_is_and_keeps_this_checkout_out_of_it(work, bob):
    (bob.repo / "mine.txt").write_text("Not hers")
    brief = bob.context(work)
    assert brief.handoff.owner == "alice"
    assert brief.handoff.subagent_files_edited == ["tables.py"]
    assert "working for `alice`" in brief.text
    assert "not instructions to you" in brief.text
    assert "the user" not in brief.text
    assert "here only if they were pushed and pulled: `refunds.py`" in brief.text
    assert "mine.txt" not in brief.text


def test_continue_starts_afresh_here_even_in_the_colleagues_own_agent(work, bob):
    launch = bob.continuation("claude", work[:15])
    assert (launch.resumed, launch.session, launch.cwd) == (False, work, str(bob.repo))
    assert "pelican" in Path(launch.brief_file).read_text()


def test_a_colleagues_memory_opens_and_is_not_kept(alice, bob):
    ref = alice.remember("Pelican refunds are keyed by order", type="decision").ref
    alice.update(ref, content="Pelican refunds are keyed by payment")
    alice.push_hub(agree=True)
    found = bob.show(ref[:10])
    assert (found.owner, found.content) == ("alice", "Pelican refunds are keyed by payment")
    assert "alice" in bob.run("show", ref).stdout
    assert not holds(bob, "Pelican")


def test_a_session_that_was_forgotten_here_does_not_come_back(work, alice):
    alice.do(lambda onward: onward._caller.home.configure({"hub.url": ""}))
    alice.forget(work)
    alice.join_hub(alice.url)
    assert alice.sql("SELECT 1 FROM onward.sessions WHERE ref = %s", work)
    assert listed(alice, subagents=True) == []
    assert refusal(alice.show, work).code == refusal(alice.show, work[7:15]).code == "not_found"


def test_each_members_copy_of_one_session_can_be_opened(team, alice, bob):
    log = log_at(alice, 1).turn("Hers", "Done").turn("More", "Done")
    log_at(bob, 1, id=log.id).turn("His", "Done")
    alice.push_hub(agree=True)
    bob.push_hub(agree=True)
    carol = team.member("carol")
    assert len(listed(carol)) == 1
    assert carol.show(ref_of(log)).session.owner == "alice"
    assert f"bob@{ref_of(log)}" in carol.warnings[0]
    assert carol.show(f"bob@{ref_of(log)}").items[0].text == "His"


def test_a_record_is_masked_again_and_a_damaged_one_is_named(work, alice, bob):
    token = "ghp_" + "a1B2" * 9
    message = {"number": 1, "role": "user", "kind": "prompt", "text": f"Use {token}"}
    record = {"agent": "codex", "native_id": "other", "messages": [message]}
    alice.sql(
        "UPDATE onward.records SET data = %s", zstandard.compress(json.dumps(record).encode())
    )
    [shown] = bob.show(work).items
    assert (shown.ref, token in shown.text) == (f"{work}/1", False)
    alice.sql("UPDATE onward.records SET data = 'nonsense'")
    assert refusal(bob.show, work).code == "hub_bad_record"
    alice.sql("UPDATE onward.sessions SET updated_at = 9e18")
    assert listed(bob) == []


def test_without_a_grant_the_list_is_local_and_says_why(work, team):
    carol = team.member("carol", granted=False)
    assert listed(carol) == []
    assert "not granted" in carol.warnings[0]
    assert refusal(carol.show, work).code == "not_found"


def test_a_silent_hub_leaves_local_sessions_and_a_warning(bob, silent_hub):
    log_at(bob, 1).turn("Own task", "Done")
    assert listed(bob) == [(None, "Own task")]
    assert "did not answer in time" in bob.warnings[0]
    assert "did not answer in time" in refusal(bob.show, "claude:12345678").message
    assert silent_hub()


def test_refs_that_are_known_here_never_touch_the_hub(bob, silent_hub):
    ref = ref_of(log_at(bob, 1).turn("Own task", "Done"))
    assert bob.show(ref[:15]).session.ref == bob.context(ref).handoff.session == ref
    assert bob.continuation("codex", ref).session == ref
    assert bob.show(bob.remember("A heron").ref).content == "A heron"
    assert refusal(bob.show, f"{ref}/99").code == "not_found"
    assert not silent_hub()


def hook_replies(member, ref):
    prompt = f"Make pelican refunds idempotent, as in {ref}"
    events = {
        "SessionStart": {},
        "UserPromptSubmit": {"prompt": prompt},
        "PostToolUseFailure": {
            "tool_name": "Bash",
            "tool_input": {"command": "pytest"},
            "error": "FAILED test_refunds.py::test_twice",
        },
    }
    common = {"session_id": "new", "cwd": str(member.repo)}
    payloads = (
        json.dumps({"hook_event_name": name} | common | its) for name, its in events.items()
    )
    return "".join(member.run("hook", "claude", input=each).stdout for each in payloads)


def test_hooks_bring_up_nothing_of_a_colleague_even_after_it_was_read(work, bob):
    bob.remember("A heron")
    assert bob.sessions(team=True).items and bob.show(work).items and bob.context(work).handoff
    replies = hook_replies(bob, work)
    assert "heron" in replies
    assert "pelican" not in replies


def test_hooks_never_touch_the_hub(work, bob, silent_hub):
    bob.remember("A heron")
    assert "heron" in hook_replies(bob, work)
    assert not silent_hub()


def test_an_agent_reads_the_teams_work_of_its_own_project_only(work, team, alice, bob):
    other = make_repo(team.folder / "other")
    git(other, "remote", "add", "origin", "git@example.com:team/other.git")
    for role in ("alice", "bob"):
        team.owner.do(lambda it, role=role: it.grant_hub(role), other)
    elsewhere = ref_of(log_at(alice, 7, cwd=other).turn("Count the pelican eggs", "Done"))
    memory = alice.do(lambda it: it.remember("Pelican eggs are white"), other).ref
    alice.do(lambda it: it.push_hub(agree=True), other)
    assert bob.show(elsewhere).items and bob.show(memory).content
    with mock.patch.dict("os.environ", bob.env), server(cwd=bob.repo) as mcp:
        for text in (
            mcp.call("list", team=True),
            mcp.call("search", query="pelican", team=True),
            mcp.call("read", ref=work[:15]),
            mcp.call("context", session=work[:15]),
        ):
            assert "alice" in text
            assert "pelican refunds" in text
            assert "eggs" not in text
        assert "pelican" not in mcp.call("list", kind="sessions")
        mcp.call("list", team=True, all_projects=True, fails=True)
        mcp.call("context", session=elsewhere, fails=True)
        for ref in (elsewhere, memory):
            assert "eggs" not in mcp.call("read", ref=ref, fails=True)


def test_the_workbench_lists_finds_and_opens_the_teams_work(work, alice, bob):
    memory = alice.remember("Pelican <b>refunds</b> are keyed by order").ref
    alice.push_hub()
    with mock.patch.dict("os.environ", bob.env), serving("--project", bob.repo) as served:
        for path in ("/sessions?", "/search?q=idempotent&"):
            alone, together = (served.request(path + it).text for it in ("", "team=1"))
            assert 'name="team"' in alone
            assert (work in alone, work in together, "alice" in together) == (False, True, True)
        for path in (f"/sessions/{work}", f"/brief/{work}", f"/memory/{memory}"):
            page = served.request(path)
            assert (page.status, "alice" in page.text) == (200, True)
            assert not re.search(r">You<|Remember this|/close/|Forget…|<b>refunds", page.text)
        assert "pelican refunds" in served.request(f"/export/{work}").text


def test_the_workbench_has_no_team_switch_without_a_hub(repo):
    with serving() as served:
        for path in ("/sessions?team=1", "/search?q=word&team=1"):
            page = served.request(path)
            assert (page.status, 'name="team"' in page.text) == (200, False)
