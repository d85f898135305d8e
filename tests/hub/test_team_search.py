"""`search --team` is held against what the sender finds on their own machine."""

import json
import shutil
import socket

import pytest

from onward import OnwardError

TURNS = [
    ("Why did we drop Redis?", "The cache was dropped because eviction lost sessions."),
    ("Fix parseConfigFile for me", "It now calls load_user_settings in src/app/config.py."),
    ("数据库连接失败了", "我修复了连接池的问题。"),
    ("データベースの接続", "接続プールを直しました。"),
    ("Почему падают миграции?", "Миграция ждала блокировку."),
    ("Port the C++ parser", "The café's naïve tokenizer is gone. Lost eviction is another matter."),
    ("The user can load settings", "Kubernetes restarts the pod; it's 100% O'Brien's idea."),
]
QUERIES = [
    "why did we drop redis",
    '"eviction lost"',
    '"lost redis"',
    '"eviction lost" tokenizer',
    "parseConfigFile",
    "config file",
    "load_user_settings",
    "src/app/config.py",
    "kubern",
    "连接池",
    "数据库",
    '"连接失败"',
    "接続",
    "миграциями",
    "C++",
    "cafe naive",
    "O'Brien's 100%",
    "the",
    "ECONNREFUSED",
    "redis -cache",
    "'); DROP TABLE onward.sessions; -- \\ & | ! :*",
]


def refs(page):
    return [hit.ref for hit in page.items]


def worked(member, turns=TURNS, **settings):
    for prompt, reply in turns:
        log = member.log(**settings)
        log.turn(prompt, reply)
    return log


def pushed(member):
    member.push_hub(agree=True)


def test_a_query_finds_the_same_on_the_hub_as_on_the_senders_machine(alice, bob):
    worked(alice).run("make serve", "connect ECONNREFUSED to redis", exit=1)
    pushed(alice)
    for query in QUERIES:
        there, here = alice.search(query), bob.search(query, team=True)
        assert bob.warnings == []
        firsts = [[hit.session for hit in each.items[:1]] for each in (here, there)]
        assert firsts[0] == firsts[1], query
        told = [{hit.ref: (hit.snippet, hit.matches) for hit in it.items} for it in (here, there)]
        assert told[0] == told[1], query
        assert all(hit.owner == "alice" for hit in here.items)
    assert refs(bob.search("redis")) == []


def test_filters_mean_the_same(alice, bob):
    worked(alice, TURNS[:1], gitBranch="cache")
    other = worked(alice, [("Bring Redis back", "Done.")], gitBranch="main")
    pushed(alice)
    filters = [
        {"branch": "cache"},
        {"agent": "codex"},
        {"agent": "claude"},
        {"until": "2001-01-01"},
        {"since": "2001-01-01"},
        {"kind": "memory"},
        {"session": f"claude:{other.id}"},
    ]
    found = [set(refs(bob.search("redis", team=True, **each))) for each in filters]
    assert found == [set(refs(alice.search("redis", **each))) for each in filters]
    assert list(map(len, found)) == [1, 0, 2, 0, 2, 0, 1]


def test_the_better_hit_comes_first_whoever_has_it(alice, bob):
    worked(alice, [("The flaky deploy timeout", "Raised."), ("A note on the lunch rota", "Ok.")])
    worked(bob, [("Deploy the docs", "Done."), ("Plan the lunch menu for Friday", "Soup.")])
    pushed(alice)
    owners = [
        [hit.owner for hit in bob.search(query, team=True).items]
        for query in ("flaky deploy timeout", "lunch menu")
    ]
    assert owners == [["alice", None], [None, "alice"]]


def test_a_session_appears_once_whoever_holds_it(team, alice, bob):
    worked(alice, TURNS[:1])
    shutil.copytree(alice.user_home / ".claude", bob.user_home / ".claude")
    for log in (bob.user_home / ".claude").rglob("*.jsonl"):
        log.write_text(log.read_text().replace(str(alice.repo), str(bob.repo)))
    pushed(alice)
    pushed(bob)
    assert [hit.owner for hit in alice.search("redis", team=True).items] == [None]
    [hit] = team.member("carol").search("redis", team=True).items
    assert hit.owner in ("alice", "bob")
    assert not hit.folded


def test_pages_hold_every_hit_once_and_in_order(alice, bob):
    for member, sessions in ((alice, 60), (bob, 20)):
        for session in range(sessions):
            log = member.log()
            for turn in range(4):
                log.turn(f"widget {member.role} {session} {turn}" + " more" * turn, "Done.")
    pushed(alice)
    whole = refs(bob.search("widget", team=True, limit=1000))
    paged, cursor = [], None
    while not paged or cursor:
        page = bob.search("widget", team=True, limit=70, cursor=cursor)
        paged, cursor = paged + refs(page), page.next_cursor
    assert paged == whole
    assert len(set(whole)) == len(whole) == 320


def test_a_colleagues_memory_is_found_as_it_now_stands(alice, bob):
    ref = alice.remember("We use Redis for queues", type="decision").ref
    alice.update(ref, content="We dropped Redis for queues")
    pushed(alice)
    [hit] = bob.search("redis", team=True).items
    assert (hit.ref, hit.owner, hit.snippet) == (ref, "alice", "We dropped Redis for queues")
    assert [hit.owner for hit in alice.search("redis", team=True).items] == [None]
    assert refs(bob.search("redis", team=True, type="todo")) == []
    alice.archive(ref)
    pushed(alice)
    assert refs(bob.search("redis", team=True)) == []
    assert refs(bob.search("redis", team=True, status="all")) == [ref]


def test_a_substring_search_says_what_the_hub_cannot_do(alice, bob):
    worked(alice)
    pushed(alice)
    exact = bob.search("eviction lost", exact=True, team=True)
    assert refs(exact) == refs(alice.search("eviction lost", exact=True)) != []
    inside = bob.search("ubernete", team=True)
    assert refs(inside) == []
    assert "whole words only" in inside.notice
    assert "whole words only" in exact.notice


def test_other_projects_are_searched_only_when_asked_and_granted(team, alice, bob, tmp_path):
    worked(alice)
    pushed(alice)
    for wide in (False, True):
        found = bob.do(
            lambda it, wide=wide: it.search("redis", team=True, all_projects=wide), tmp_path
        )
        assert len(found.items) == wide
    stranger = team.member("carol", granted=False)
    assert refs(stranger.search("redis", team=True, all_projects=True)) == []
    assert refs(stranger.search("redis", team=True)) == []
    assert "not granted" in stranger.warnings[0]
    holders = "SELECT * FROM onward.holders('{0redi}')"
    assert (len(bob.sql(holders)), stranger.sql(holders)) == (1, [])


def test_rows_that_no_push_wrote_are_passed_over(alice, bob):
    worked(alice)
    pushed(alice)
    for column in ("texts", "postings"):
        alice.sql(f"UPDATE onward.segments SET {column} = 'nonsense'")
        assert refs(bob.search("redis", team=True)) == []


def test_a_silent_hub_leaves_local_results_and_a_warning(team, bob):
    worked(bob, TURNS[:1])
    config, folder = bob.home / "config.toml", team.server.folder
    (silent := folder / "silent").mkdir()
    config.write_text(config.read_text().replace(str(folder), str(silent)))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(silent / ".s.PGSQL.5432"))
        listener.listen()
        assert [hit.owner for hit in bob.search("redis", team=True).items] == [None]
    assert "did not answer in time" in bob.warnings[0]
    assert len(bob.search("redis", team=True).items) == 1
    assert "cannot be reached" in bob.warnings[0]


def test_the_command_says_whose_a_hit_is(alice, bob):
    worked(alice, TURNS[:1])
    pushed(alice)
    assert "from alice" in bob.run("search", "--team", "redis").stdout
    found = json.loads(bob.run("search", "--team", "redis", "--json").stdout)
    assert found["items"][0]["owner"] == "alice"


def test_without_a_hub_it_says_how_to_join_one(bob):
    (bob.home / "config.toml").unlink()
    with pytest.raises(OnwardError, match="hub join"):
        bob.search("redis", team=True)
