import socket
import tempfile
import time
import traceback

import pytest

from onward import OnwardError
from onward.hub.address import Address
from onward.hub.connection import connect

from support import command
from support.postgres import WITH_PASSWORD

PASSWORD = "plum" + "tart"


def code_of(work, *arguments, **options):
    with pytest.raises(OnwardError) as raised:
        work(*arguments, **options)
    return raised.value.code


def ask(url, sql="SELECT 1", seconds=10):
    with connect(Address(url), seconds) as hub:
        return hub.value(sql)


def stored(member):
    return b"".join(each.read_bytes() for each in member.home.rglob("*") if each.is_file())


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (f"postgres://al:{PASSWORD}@db.example:6543/t", "postgresql://al@db.example:6543/t"),
        (f" PostgreSQL://db/t?password={PASSWORD}\r\n", "postgresql://db/t"),
        (f"host=/run/pg user=a@b sslpassword={PASSWORD}", "postgresql://a%40b@/?host=/run/pg"),
        (
            "postgresql://[::1]:5/t?sslmode=require",
            "postgresql:///t?host=%3A%3A1&port=5&sslmode=require",
        ),
        ("service=team", "postgresql:///?service=team"),
    ],
)
def test_an_address_is_kept_whole_but_for_its_passwords(typed, kept):
    assert Address(typed).url == kept
    assert Address(kept).parameters == Address(typed).parameters


@pytest.mark.parametrize(
    "typed",
    [
        f"postgresql://al:x@{PASSWORD}@db/t",
        f"postgresql://al:12/{PASSWORD}@db/t",
        f"postgresql://al:{PASSWORD}%zz@db/t",
        f"postgresql://al:{PASSWORD}/t",
        f"mysql://al:{PASSWORD}@db/t",
        f"host=db password=x {PASSWORD}",
        "",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(typed):
    with pytest.raises(OnwardError) as raised:
        Address(typed)
    assert raised.value.code == "invalid_url"
    assert PASSWORD not in raised.value.message
    assert raised.value.__context__ is None


def test_a_password_comes_from_libpq_and_is_never_kept_or_shown(team):
    team.server.add_role(WITH_PASSWORD)
    with team.server.connect() as db:
        db.execute(f"ALTER ROLE {WITH_PASSWORD} PASSWORD '{PASSWORD}'")
    member, url = team.member("alice"), team.server.url(WITH_PASSWORD, team.database)

    mistyped = url.replace("@", f":{PASSWORD}x@")
    wrong = member.run("hub", "join", mistyped, status=1)
    right = member.run("hub", "join", url.replace("@", f":{PASSWORD}@"))
    assert "refused the role or its password" in wrong.stderr
    assert "was not saved" in right.stderr
    assert PASSWORD not in wrong.stderr + right.stdout + right.stderr
    with pytest.raises(OnwardError) as raised:
        member.join_hub(mistyped)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert PASSWORD.encode() not in stored(member)

    assert "wants a password" in member.hub_status().error
    (passwords := member.user_home / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
    passwords.chmod(0o600)
    assert member.hub_status().server.startswith("PostgreSQL")


def test_each_wrong_url_names_its_cause_and_leaves_the_joined_hub(team, alice):
    url = team.server.url
    assert code_of(alice.join_hub, url("alice", "absent")) == "hub_no_database"
    assert code_of(alice.join_hub, url("absent", team.database)) == "hub_login"
    assert code_of(alice.join_hub, url("alice", "postgres")) == "hub_not_initialised"
    assert code_of(alice.join_hub, f"{alice.url}&sslmode=perhaps") == "invalid_url"
    assert code_of(alice.join_hub, f"{alice.url}&port=1") == "hub_unreachable"
    assert alice.hub_status().url == alice.url


def test_a_server_that_says_nothing_is_given_up():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as silent:
        silent.bind(f"{folder}/.s.PGSQL.5432")
        silent.listen()
        assert code_of(ask, f"host={folder}", seconds=0.1) == "hub_timeout"


def test_a_slow_query_is_given_up_unless_it_is_allowed_more(team):
    assert code_of(ask, team.owner.url, "SELECT pg_sleep(600)", seconds=0.3) == "hub_timeout"
    with connect(Address(team.owner.url), 1) as hub:
        hub.allow(60)
        assert hub.value("SELECT 7 FROM pg_sleep(1.1)") == 7


def test_ones_own_work_between_queries_need_not_count_against_the_hub(team):
    answers = []

    def slowly():
        with connect(Address(team.owner.url), 1.5) as hub:
            hub.count_only_waiting()
            time.sleep(1.6)
            answers.append(hub.value("SELECT 7"))
            hub.value("SELECT pg_sleep(600)")

    assert (code_of(slowly), answers) == ("hub_timeout", [7])


def test_status_of_a_hub_that_is_down_is_a_warning(team, alice):
    with team.server.connect() as db:
        db.execute(f"ALTER DATABASE {team.database} ALLOW_CONNECTIONS false")
    done = alice.run("hub", "status")
    assert alice.url in done.stdout
    assert "Warning" in done.stderr and "not currently accepting connections" in done.stderr


def test_other_commands_import_nothing_of_the_hub(repo):
    for arguments in (["search", "redis"], ["sessions"], ["context"], ["--help"]):
        imported = command.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert "onward.base" in imported
        assert "psycopg" not in imported and "onward.hub" not in imported


def test_without_the_extra_a_command_says_how_to_add_it(repo, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['psycopg'] = None")
    error = command.failure("hub", "status", env={"PYTHONPATH": str(tmp_path)})
    assert error["code"] == "missing_extra" and ".[hub" in error["message"]
