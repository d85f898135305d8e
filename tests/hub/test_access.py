"""What the database itself allows, asked in plain SQL under each role."""

import pytest
from psycopg import errors

from support.teams import PROJECT

OTHER = "example.com/team/payroll"
SAMPLES = {
    "text": "x",
    "bytea": b"x",
    "bigint": 1,
    "integer": 1,
    "smallint": 1,
    "real": 1,
    "tsvector": "x",
}


@pytest.fixture
def tables(team):
    """Every table of a project's data, `sessions` first, with the columns that need a value."""
    sql = """SELECT table_name::text, column_name::text, data_type::text
        FROM information_schema.columns
        WHERE table_schema = 'onward' AND table_name NOT IN ('grants', 'migrations', 'withheld')
            AND is_nullable = 'NO' AND column_default IS NULL
        ORDER BY table_name != 'sessions', 1"""
    found = {}
    for table, column, kind in team.owner.sql(sql):
        found.setdefault(table, {})[column] = SAMPLES.get(kind, "{}")
    assert found.keys() > {"sessions", "records", "memories"}
    return found


def insert(member, table, row, **changed):
    row = row | {"project": PROJECT} | changed
    marks = ", ".join(["%s"] * len(row))
    sql = f"INSERT INTO onward.{table} ({', '.join(row)}) VALUES ({marks})"
    return member.sql(sql, *row.values())


def fill(member, tables):
    """A row in each table. Returns the tables, now pointing at the member's session."""
    insert(member, "sessions", tables["sessions"])
    [(session,)] = member.sql("SELECT id FROM onward.sessions WHERE owner = session_user")
    rows = {
        table: row | {"session": session} if "session" in row else row
        for table, row in tables.items()
    }
    for table in list(rows)[1:]:
        insert(member, table, rows[table])
    return rows


def owners(member, tables):
    found = [member.sql(f"SELECT owner FROM onward.{table} ORDER BY 1") for table in tables]
    assert all(each == found[0] for each in found), found
    return [owner for (owner,) in found[0]]


def test_a_role_reads_only_the_projects_granted_to_it(team, tables, alice, bob):
    carol = team.member("carol", granted=False)
    fill(alice, tables)
    assert owners(bob, tables) == ["alice"]
    assert owners(carol, tables) == []
    team.owner.grant_hub("carol", project=OTHER)
    assert owners(carol, tables) == []
    assert carol.sql("SELECT project FROM onward.grants") == [(OTHER,)]


def test_a_role_adds_only_to_the_projects_granted_to_it(tables, alice):
    for table, row in fill(alice, tables).items():
        with pytest.raises(errors.InsufficientPrivilege):
            insert(alice, table, row, project=OTHER)
        with pytest.raises(errors.InsufficientPrivilege):
            alice.sql(f"UPDATE onward.{table} SET project = %s", OTHER)


def test_a_role_changes_only_its_own_rows(tables, alice, bob):
    fill(alice, tables)
    for table in tables:
        assert bob.sql(f"UPDATE onward.{table} SET owner = 'bob'") == 0
        assert bob.sql(f"DELETE FROM onward.{table}") == 0
        with pytest.raises(errors.InsufficientPrivilege):
            bob.sql(f"TRUNCATE onward.{table} CASCADE")
    assert owners(alice, tables) == ["alice"]


def test_a_role_cannot_write_under_another_name(tables, alice, bob):
    for table, row in fill(bob, tables).items():
        with pytest.raises(errors.InsufficientPrivilege):
            insert(bob, table, row, owner="alice")
        with pytest.raises(errors.InsufficientPrivilege):
            bob.sql(f"UPDATE onward.{table} SET owner = 'alice'")


def test_nothing_can_be_attached_to_a_colleagues_session(tables, alice, bob):
    attached = {table: row for table, row in fill(alice, tables).items() if "session" in row}
    assert "records" in attached
    for table, row in attached.items():
        fresh = {name: 2 for name, value in row.items() if value == 1}
        with pytest.raises((errors.InsufficientPrivilege, errors.ForeignKeyViolation)):
            insert(bob, table, row | fresh)


def test_a_ref_that_one_member_took_is_still_free_for_another(tables, alice, bob):
    fill(bob, tables)
    fill(alice, tables)
    assert owners(alice, tables) == ["alice", "bob"]


def test_a_revoked_member_reads_no_colleague_but_can_withdraw(team, tables, alice, bob):
    fill(alice, tables)
    fill(bob, tables)
    team.owner.revoke_hub("bob")
    assert owners(bob, tables) == ["bob"]
    with pytest.raises(errors.InsufficientPrivilege):
        insert(bob, "sessions", tables["sessions"], ref="claude:new")
    assert bob.sql("DELETE FROM onward.sessions WHERE owner = 'bob'") == 1
    assert bob.sql("DELETE FROM onward.memories WHERE owner = 'bob'") == 1
    assert owners(team.owner, tables) == ["alice"]


def test_a_member_changes_neither_grants_nor_the_schema(alice):
    for statement in (
        f"INSERT INTO onward.grants VALUES ('{OTHER}', 'alice')",
        f"UPDATE onward.grants SET project = '{OTHER}'",
        "DELETE FROM onward.grants",
        "INSERT INTO onward.migrations VALUES (99)",
        "ALTER TABLE onward.sessions DISABLE ROW LEVEL SECURITY",
        "CREATE TABLE onward.mine ()",
    ):
        with pytest.raises(errors.InsufficientPrivilege):
            alice.sql(statement)


def test_a_group_shares_its_grant_but_not_its_name(team, tables, alice):
    dana = team.member("dana", granted=False)
    with team.server.connect() as db:
        db.execute("CREATE ROLE backend ROLE dana")
    team.owner.grant_hub("backend")
    fill(dana, tables)
    assert owners(alice, tables) == ["dana"]
    with pytest.raises(errors.InsufficientPrivilege):
        dana.sql("SET ROLE backend; UPDATE onward.sessions SET owner = 'backend'")
    team.owner.revoke_hub("dana")
    assert "as a member of the role backend" in team.owner.warnings[0]


def test_a_new_role_with_a_dropped_ones_name_has_no_grant(team, tables, alice):
    fill(alice, tables)
    erin = team.member("erin")
    with team.server.connect() as db:
        db.execute("DROP ROLE erin; CREATE ROLE erin LOGIN")
    assert owners(erin, tables) == []


def test_default_privileges_of_the_database_open_nothing(team, alice):
    team.owner.sql("DROP SCHEMA onward CASCADE")
    team.owner.sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO alice")
    team.owner.sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO alice")
    team.owner.init_hub(team.owner.url)
    for statement in (
        "TRUNCATE onward.memories",
        "CREATE TABLE onward.mine ()",
        f"INSERT INTO onward.grants VALUES ('{OTHER}', 'alice')",
    ):
        with pytest.raises(errors.InsufficientPrivilege):
            alice.sql(statement)


def test_what_a_member_holds_back_is_known_to_no_colleague(alice, bob):
    sql = "INSERT INTO onward.withheld (owner, machine, key) VALUES ('alice', 'm', %s)"
    assert alice.sql(sql, "one") == 1
    assert bob.sql("SELECT * FROM onward.withheld") == []
    assert bob.sql("DELETE FROM onward.withheld") == 0
    with pytest.raises(errors.InsufficientPrivilege):
        bob.sql(sql, "two")


def test_only_known_functions_go_round_the_policies(team):
    sql = """SELECT relname FROM pg_class WHERE relnamespace = 'onward'::regnamespace
            AND relkind IN ('r', 'p', 'v', 'm') AND NOT relrowsecurity
        UNION SELECT proname FROM pg_proc
        WHERE pronamespace = 'onward'::regnamespace AND prosecdef ORDER BY 1"""
    assert team.owner.sql(sql) == [("holders",), ("settle",)]


def test_the_search_index_answers_only_for_granted_projects(team, tables, alice, bob):
    fill(alice, tables)
    sql = "SELECT count(*) FROM onward.holders('{x}')"
    assert bob.sql(sql) == [(1,)]
    team.owner.revoke_hub("bob")
    assert bob.sql(sql) == [(0,)]
