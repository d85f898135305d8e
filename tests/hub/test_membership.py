import pytest

from onward import OnwardError

from support.teams import PROJECT


def test_a_member_who_joins_sees_their_grant_and_has_sent_nothing(team, alice):
    status = alice.hub_status()
    assert (status.url, status.role, status.is_owner) == (alice.url, "alice", False)
    [project] = status.projects
    assert (project.project, project.granted, project.sessions) == (PROJECT, True, 0)
    assert "nothing sent" in alice.run("hub", "status").stdout
    assert team.owner.sql("SELECT count(*) FROM onward.sessions") == [(0,)]


def test_joining_without_a_grant_says_who_can_give_one(team):
    carol = team.member("carol", granted=False)
    assert "onward hub grant carol" in carol.warnings[0]
    assert carol.hub_status().projects == []


def test_only_the_owner_starts_a_hub_and_grants(team, alice):
    for work, argument in ((alice.init_hub, alice.url), (alice.grant_hub, "alice")):
        with pytest.raises(OnwardError) as raised:
            work(argument)
        assert raised.value.code == "hub_not_owner"


def test_an_owner_who_works_as_a_member_stays_that_member(team, alice, bob):
    alice.init_hub(team.owner.url)
    assert alice.revoke_hub("bob", url=team.owner.url).roles == ["alice"]
    assert alice.hub_status().role == "alice"


def test_a_role_is_found_as_it_was_made_and_its_name_stays_text(team):
    odd = 'Jo "x"; --'
    for role in (odd, "alice"):
        team.server.add_role(role)
    team.owner.grant_hub(odd)
    assert team.owner.grant_hub("Alice").roles == [odd, "alice"]
    with pytest.raises(OnwardError, match="no role named zed"):
        team.owner.grant_hub("zed")


def test_the_owner_needs_no_clone_of_a_project_to_grant_it(team, alice):
    done = team.owner.run("hub", "grant", "alice", "--project", "git@example.com:team/web.git")
    assert done.stdout == "example.com/team/web is granted to alice.\n"


def test_a_restore_does_not_bring_back_an_earlier_hub(team, alice, tmp_path):
    alice.run("backup", tmp_path / "backup")
    alice.join_hub(team.owner.url)
    alice.run("restore", tmp_path / "backup", "--yes")
    assert alice.hub_status().url == team.owner.url


def test_status_says_what_was_sent_and_only_by_this_role(alice, bob):
    alice.remember("We dropped Redis.")
    alice.push_hub(agree=True)
    [sent], [other] = alice.hub_status().projects, bob.hub_status().projects
    assert (sent.memories, sent.sending, other.memories, other.sending) == (1, True, 0, False)
    assert "sent 0 sessions and 1 memory" in alice.run("hub", "status").stdout
