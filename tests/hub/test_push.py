import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard

from onward import OnwardError
from onward.daemon import loop
from onward.hub import upload

from support.machines import Machine
from support.repos import git, make_repo


def refs(member):
    return {ref for (ref,) in member.sql("SELECT ref FROM onward.sessions")}


def text(member):
    """All that a member can read on the hub."""
    parts = member.sql(
        "SELECT string_agg(data, '' ORDER BY part) FROM onward.records GROUP BY session"
    )
    found = [zstandard.decompress(data) for (data,) in parts]
    for terms, postings, texts in member.sql("SELECT terms, postings, texts FROM onward.segments"):
        chunks = zstandard.ZstdDecompressor().stream_reader(texts, read_across_frames=True)
        found += [terms, zstandard.decompress(postings), chunks.read()]
    found += member.sql("SELECT * FROM onward.sessions")
    found += member.sql("SELECT * FROM onward.memories")
    return repr(found).lower()


@pytest.fixture
def desktop(team, alice):
    """Alice's second machine."""
    made = Machine(team.folder / "desktop", team.upstream)
    made.join_hub(alice.url)
    return made


def test_a_first_push_shows_what_would_go_and_asks_once(alice, bob):
    log = alice.log().turn("Fix the login", "Fixed")
    alice.remember("We dropped Redis")
    asked = alice.run("hub", "push", status=2).stderr
    assert "1 session and 1 memory" in asked
    assert "Fix the login" in asked
    assert text(bob) == "[]"
    assert "Sent 1 session and 1 memory." in alice.run("hub", "push", "--yes").stdout
    assert "redis" in text(bob)
    assert alice.push_hub().sessions == 0
    log.turn("Now the logout", "Done")
    assert json.loads(alice.run("hub", "push", "--json").stdout)["sessions"] == 1
    assert "now the logout" in text(bob)


def test_consent_is_for_one_project_and_one_hub(team, alice, postgres):
    other = make_repo(team.folder / "other")
    git(other, "remote", "add", "origin", "git@example.com:team/other.git")
    team.owner.do(lambda it: it.grant_hub("alice"), other)
    alice.log(other).turn("About the quokka", "Yes")
    alice.remember("I like the quokka", is_global=True)
    alice.push_hub(agree=True)
    with pytest.raises(OnwardError, match="not agreed"):
        alice.do(lambda it: it.push_hub(), other)
    alice.merge_projects("example.com/team/other", "example.com/team/app")
    with pytest.raises(OnwardError, match="not agreed"):
        alice.push_hub()
    alice.do(lambda it: loop._push(it._caller, threading.Event()))
    assert "quokka" not in text(alice)
    alice.push_hub(agree=True)
    second = postgres.add_database("keeper")
    team.owner.init_hub(postgres.url("keeper", second))
    alice.join_hub(postgres.url("alice", second))
    with pytest.raises(OnwardError, match="not agreed"):
        alice.push_hub()
    postgres.drop_database(second)


def test_the_daemon_sends_only_after_consent(alice):
    log = alice.log().turn("Fix the login", "Fixed")
    alice.ingest()
    alice.do(lambda it: loop._push(it._caller, threading.Event()))
    assert not refs(alice)
    alice.push_hub(agree=True)
    later = alice.log().turn("Fix the logout", "Fixed")
    alice.ingest()
    alice.do(lambda it: loop._push(it._caller, threading.Event()))
    assert refs(alice) == {log.ref, later.ref}


@pytest.mark.parametrize(
    ("bar", "is_sent"), [("hold_from_hub", False), ("hide", True), ("forget", True)]
)
def test_a_barred_session_takes_its_subagents_copies_and_handoff_along(alice, bar, is_sent):
    log = alice.log().turn("About the quokka", "The quokka is fine")
    log.subagent("a1").turn("Look for the quokka", "Found")
    alice.handoff()
    fork = alice.do(lambda _: log.fork()).turn("About the wombat", "Fine too")
    second = alice.do(lambda _: fork.fork()).turn("About the emu", "Also fine")
    memory = alice.remember("Feed the quokka").ref
    if is_sent:
        assert alice.push_hub(agree=True).sessions == 4
    getattr(alice, bar)(log.ref)
    getattr(alice, bar)(memory)
    alice.push_hub(agree=True)
    assert refs(alice) == {fork.ref, second.ref}
    assert "wombat" in text(alice)
    assert "quokka" not in text(alice)
    assert alice.push_hub().sessions == 0


def test_holding_withdraws_at_once_and_releasing_sends_again(alice):
    log = alice.log().turn("About the quokka", "Fine")
    alice.push_hub(agree=True)
    assert log.ref in alice.run("hub", "hold", log.ref[:15]).stdout
    assert not refs(alice)
    alice.run("hub", "release", log.ref)
    assert alice.push_hub().sessions == 1


def test_tool_output_can_be_held_back_after_it_was_sent(alice):
    log = alice.log().user("Run the tests").injected("A quokka in a file")
    log.run("make test", "error: quokka escaped", exit=2).assistant("They fail")
    alice.handoff()
    alice.push_hub(agree=True)
    assert "quokka" in text(alice)
    alice.hold_from_hub(tool_output=True)
    assert "quokka" not in text(alice)
    alice.push_hub()
    assert "make test" in text(alice)
    assert alice.sql("SELECT 1 FROM onward.segments")
    assert "quokka" not in text(alice)


def test_an_excluded_project_is_withdrawn_and_stays_away(alice):
    alice.log().turn("About the quokka", "Fine")
    alice.remember("Feed the quokka")
    alice.push_hub(agree=True)
    alice.exclude_project()
    done = alice.push_hub()
    assert (done.withdrawn_sessions, done.withdrawn_memories, text(alice)) == (1, 1, "[]")
    assert "excluded" in alice.warnings[0]


def test_forgetting_reaches_the_hub_after_a_grant_has_ended(team, alice, bob):
    log = alice.log().turn("About the quokka", "Fine")
    alice.push_hub(agree=True)
    team.owner.revoke_hub("alice")
    alice.forget(log.ref)
    with pytest.raises(OnwardError, match="not granted"):
        alice.push_hub()
    assert not refs(bob)


def test_a_second_machine_erases_nothing_and_honours_what_the_first_holds(alice, desktop):
    log = alice.log().turn("About the quokka", "Fine")
    alice.remember("Feed the wombat")
    alice.push_hub(agree=True)
    own = desktop.log().user("About the emu").run("ls", "numbat.txt")
    desktop.push_hub(agree=True)
    assert refs(alice) == {log.ref, own.ref}
    assert "wombat" in text(alice)
    shutil.copy(log.path, own.path.parent)
    assert (desktop.push_hub().sessions, alice.push_hub().sessions) == (0, 0)
    alice.hold_from_hub(log.ref, tool_output=True)
    desktop.push_hub()
    assert refs(alice) == {own.ref}
    assert "numbat" not in text(alice)


def test_a_machine_that_never_pushed_can_hold_back_what_another_sent(alice, desktop):
    log = alice.log().turn("About the quokka", "Fine")
    alice.push_hub(agree=True)
    shutil.copy(log.path, desktop.log().path.parent)
    desktop.hold_from_hub(log.ref)
    assert not refs(alice)
    assert alice.push_hub().sessions == 0


def test_a_push_that_stops_keeps_whole_batches_and_the_next_sends_the_rest(alice, monkeypatch):
    logs = [alice.log().turn(f"Task {number}", "Done") for number in range(3)]
    copy, calls = upload._copy, iter([False, True])

    def stopping(hub, table, *rest):
        copy(hub, table, *rest)
        if table == "records" and next(calls):
            hub.db.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as patch:
        patch.setattr(upload, "BATCH_ROWS", 2)
        patch.setattr(upload, "_copy", stopping)
        with pytest.raises(OnwardError):
            alice.push_hub(agree=True)
    assert len(refs(alice)) == 2
    assert alice.push_hub().sessions == 1
    assert refs(alice) == {each.ref for each in logs}


def test_what_is_held_back_during_a_push_does_not_go(alice, monkeypatch):
    older, newer = (alice.log().turn(f"Task {number}", "Done") for number in range(2))
    send, sent = upload.send_sessions, []

    def sending(hub, batch):
        sent.extend(each.ref for each in batch)
        send(hub, batch)
        alice.hold_from_hub(older.ref)

    monkeypatch.setattr(upload, "BATCH_ROWS", 1)
    monkeypatch.setattr(upload, "send_sessions", sending)
    alice.push_hub(agree=True)
    assert sent == [newer.ref]


def test_members_who_push_at_once_lose_nothing(team):
    members = [team.member(f"member{number}") for number in range(4)]
    logs = [each.log().turn("A NUL\0 here", "Done") for each in members for _ in range(3)]
    with ThreadPoolExecutor(len(members)) as pool:
        list(pool.map(lambda each: each.run("hub", "push", "--yes"), members))
    assert refs(members[0]) == {each.ref for each in logs}


@pytest.mark.parametrize("choice", ["--keep", "--withdraw"])
def test_leaving_offers_to_withdraw_and_ends_consent(alice, bob, choice):
    logs = [each.log().turn("Fix the login", "Fixed") for each in (bob, alice)]
    alice.remember("Feed the quokka")
    alice.push_hub(agree=True)
    bob.push_hub(agree=True)
    assert "1 session and 1 memory" in alice.run("hub", "leave", status=2).stderr
    alice.run("hub", "leave", choice)
    assert refs(bob) == {each.ref for each in logs[: 1 + (choice == "--keep")]}
    assert ("quokka" in text(bob)) == (choice == "--keep")
    assert alice.hub_status().url is None
    alice.join_hub(alice.url)
    with pytest.raises(OnwardError, match="not agreed"):
        alice.push_hub()
