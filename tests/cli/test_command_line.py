import os
import pty
import subprocess

import pytest

from onward.demo import demo_home

from support.command import ONWARD, ask, failure, run
from support.logs import ClaudeLog


def test_the_demo_shows_the_relay_and_touches_nothing_of_the_users(user_home):
    ClaudeLog(user_home).turn("Why did we drop Redis, privately?", "A private reason")
    before = sorted(user_home.rglob("*"))
    shown = run("demo", env={"ONWARD_PROJECT": "other", "ONWARD_HOME": str(user_home / "h")}).stdout
    for part in (
        "hit a usage limit",
        "E assert 2 == 1",
        "?? bikes/dockings.py",
        "It passed after running `python -m bikes.migrate`",
        "because a dock can take two minutes",
        "this edit wrote the text of line 1",
        "drop Redis.",
    ):
        assert part in shown
    assert "private" not in shown
    assert sorted(user_home.rglob("*")) == before


def test_the_demos_logs_have_token_usage():
    with demo_home() as onward:
        used = {row.key: row.output for row in onward.stats(by="agent").items}
    assert used == {"claude": 671, "codex": 1680}


def test_json_has_the_promised_fields(repo):
    log = ClaudeLog(repo).user("A heron").run("make", "no", 2).edit("a.py").limit()
    (session,) = ask("sessions")["items"]
    assert session.keys() >= {
        "ref",
        "agent",
        "native_id",
        "project",
        "cwd",
        "title",
        "parent",
        "started_at",
    }
    assert (session["ended"], session["updated_at"][-1]) == ("rate_limited", "Z")
    assert ask("show", log.ref)["items"][0].keys() >= {"ref", "role", "text", "at"}
    page = ask("search", "heron")
    assert page["next_cursor"] is None
    assert page["items"][0].keys() >= {
        "ref",
        "kind",
        "session",
        "agent",
        "project",
        "at",
        "snippet",
        "score",
    }
    handoff = ask("summary")["handoff"]
    assert (handoff["session"], handoff["files_edited"], handoff["plan"]) == (log.ref, ["a.py"], [])
    assert handoff["commands"][0].items() >= {("command", "make"), ("exit", 2)}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["status"], "example.com/team/app"),
        (["sessions"], "rate limited"),
        (["sources"], ".jsonl"),
        (["explain", "a.py"], "[/var/log] list[str]"),
        (["search", "--force"], "[/var/log] list[str]"),
        (["show", "claude:", "--tools"], "shell (exit 2)"),
        (["project", "list"], "* example.com/team/app"),
        (["ingest"], "Read 6 messages in 1 session from 1 log."),
    ],
)
def test_each_command_prints_text_without_logged_escape_codes(repo, arguments, expected):
    ClaudeLog(repo).user("[/var/log] list[str] --force \x1b[2J\x07").run("make", "no", 2).edit(
        "a.py"
    ).limit()
    shown = run(*arguments).stdout
    assert expected in shown
    assert not {"\x1b", "\x07"} & set(shown)


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["show", "claude:nothing"], 1, "not_found"),
        (["ingest", "--path", "missing.jsonl"], 1, "not_found"),
        (["context", "--output", "missing/brief.md"], 1, "file_error"),
        (["sessions", "--home", "README.md"], 1, "bad_home"),
        (["sessions", "--limit", "1001"], 2, "invalid_limit"),
        (["sessions", "--cursor", "x"], 2, "invalid_cursor"),
        (["sessions", "--since", "soon"], 2, "invalid_argument"),
        (["sesions"], 2, "invalid_argument"),
        (["forget", "claude:"], 2, "confirmation_required"),
    ],
)
def test_a_failure_is_one_json_error_and_an_exit_status(repo, arguments, status, code):
    ClaudeLog(repo).turn("One", "Two")
    assert failure(*arguments, status=status)["code"] == code


def test_text_survives_a_locale_that_is_not_utf8(repo):
    text = "“Curly” 数据库"
    ClaudeLog(repo).user(text).limit()
    locale = {"LANG": "C", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert text in run("context", env=locale).stdout
    assert text in run("search", "数据", env=locale).stdout
    run("context", "--output", "brief.md", env=locale | {"PYTHONIOENCODING": "cp1252"})
    assert text in (repo / "brief.md").read_text(encoding="utf-8")


def test_the_home_is_the_flag_else_the_variable_else_in_the_users_folder(user_home):
    variable = {"ONWARD_HOME": str(user_home / "b"), "XDG_DATA_HOME": str(user_home / "c")}
    assert ask("--home", "a", "status", env=variable)["home"] == str(user_home / "a")
    assert ask("status", env=variable)["home"] == str(user_home / "b")
    assert ask("status", env=variable | {"ONWARD_HOME": ""})["home"] == str(user_home / ".onward")


def test_ingest_shows_progress_on_a_terminal_only(repo):
    ClaudeLog(repo).turn("One", "Two")
    ours, theirs = pty.openpty()
    subprocess.run(
        [*ONWARD, "ingest"], stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"Reading logs" in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert run("ingest", "--rebuild").stderr == ""


def test_a_format_given_as_the_briefs_file_is_refused(repo):
    assert "--json" in run("context", "-o", "json", status=2).stderr
    assert not (repo / "json").exists()
