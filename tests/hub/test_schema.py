import subprocess

import pytest

from onward import OnwardError
from onward.hub import schema

from support.postgres import programs


def append(monkeypatch, *migrations):
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, *migrations))


def add_session(member):
    sql = "INSERT INTO onward.sessions (project, ref, agent) VALUES ((onward.granted())[1], %s, %s)"
    member.sql(sql, "claude:one", "claude")


def test_init_migrates_an_older_hub_and_keeps_what_it_holds(team, alice, monkeypatch):
    add_session(alice)
    append(monkeypatch, "ALTER TABLE onward.sessions ADD mood text")
    assert "owner migrates it" in alice.hub_status().error
    for _ in range(2):
        team.owner.init_hub(team.owner.url)
    assert alice.sql("SELECT ref, mood FROM onward.sessions") == [("claude:one", None)]
    assert alice.hub_status().projects[0].sessions == 1


def test_a_migration_that_fails_changes_nothing(team, monkeypatch):
    with monkeypatch.context() as patch:
        append(patch, "CREATE TABLE onward.half ()", "SELECT 1 / 0")
        with pytest.raises(OnwardError, match="division by zero"):
            team.owner.init_hub(team.owner.url)
    assert team.owner.sql("SELECT to_regclass('onward.half')") == [(None,)]
    assert team.owner.hub_status().error is None


def test_a_newer_hub_is_refused(team, alice):
    team.owner.sql("INSERT INTO onward.migrations VALUES (999)")
    for work, url in ((alice.join_hub, alice.url), (team.owner.init_hub, team.owner.url)):
        with pytest.raises(OnwardError, match=r"version 999.*upgrade Onward"):
            work(url)


def test_init_refuses_a_database_that_cannot_be_a_hub(team):
    server = team.server
    latin = server.add_database("keeper", "TEMPLATE template0 ENCODING 'LATIN1'")
    with pytest.raises(OnwardError, match="UTF8"):
        team.owner.init_hub(server.url("keeper", latin))
    team.owner.sql("DROP SCHEMA onward CASCADE; CREATE SCHEMA onward")
    with pytest.raises(OnwardError, match="not a hub"):
        team.owner.init_hub(team.owner.url)


def test_the_owner_can_back_it_up_and_restore_it(team, alice):
    add_session(alice)
    copy = team.server.add_database("keeper")
    dumped = subprocess.check_output([programs() / "pg_dump", "-Fc", team.owner.url])
    restore = [programs() / "pg_restore", "-d", team.server.url("keeper", copy)]
    subprocess.run(restore, input=dumped, check=True)
    [project] = alice.join_hub(team.server.url("alice", copy)).projects
    assert (project.granted, project.sessions) == (True, 1)
