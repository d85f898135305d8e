from support.teams import PROJECT


def test_a_member_who_joins_sees_their_grant_and_has_sent_nothing(team, alice):
    status = alice.hub_status()
    assert (status.url, status.role, status.is_owner) == (alice.url, "alice", False)
    [project] = status.projects
    assert (project.project, project.granted, project.sessions) == (PROJECT, True, 0)
    assert "nothing sent" in alice.run("hub", "status").stdout
    assert team.owner.sql("SELECT count(*) FROM onward.sessions") == [(0,)]
