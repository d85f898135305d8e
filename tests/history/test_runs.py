import sqlite3
from contextlib import closing

import pytest

from onward import Onward
from onward.agents.run_states import state_of
from onward.history import runs
from onward.history.sessions import Sessions
from onward.home.folder import Home

from support.logs import ClaudeLog, CodexLog
from support.looking import files_holding, handoff


def states(onward, log):
    return [(each.command, each.exit, each.state) for each in handoff(onward, log).commands]


def test_a_run_without_a_status_says_why(onward, repo):
    log = ClaudeLog(repo).user("Go").run("make", "no rule", 2)
    log.tool("Bash", {"command": "rm a"}, "The user doesn't want to proceed.", error=True)
    started = "Command running in background with ID: b1"
    log.tool("Bash", {"command": "serve"}, started, toolUseResult={"backgroundTaskId": "b1"})
    log.run("curl a", "<sandbox_violations>deny network</sandbox_violations>", 7)
    log.run("quiet", exit=None).assistant("Next", stop="tool_use").run("migrate", exit=None)
    assert states(onward, log) == [
        ("make", 2, "exited"),
        ("rm a", None, "refused"),
        ("serve", None, "running"),
        ("curl a", 7, "denied"),
        ("quiet", None, "not_logged"),
        ("migrate", None, "unfinished"),
    ]


def test_a_sessions_runs_have_their_folder_and_all_their_output_however_late(onward, repo):
    log = CodexLog(repo, paginated=False).user("Go")
    running = "Process running with session ID 7\nOutput:\nstart"
    log.call("exec_command", {"cmd": "make test", "workdir": "api"}, running)
    for step in range(600):
        log.assistant(f"Waiting {step}", "commentary")
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 3\nOutput:\nerror: late")
    onward.session(log.ref)

    with closing(Home(onward.home)) as home:
        sessions = Sessions.of(home)
        stored = sessions.resolve(log.ref)
        [run] = runs.of_session(sessions, stored)
        assert (run.folder, run.exit) == (f"{repo}/api", 3)
        assert runs.output_of(sessions, stored, run) == "start\nerror: late"


def test_runs_travel_in_an_export_and_are_forgotten_with_their_session(onward, repo, tmp_path):
    log = CodexLog(repo).user("Go")
    running = "Process running with session ID 7\nOutput:\n"
    log.call("exec_command", {"cmd": "serve", "workdir": "walrus"}, running)
    onward.export(tmp_path / "all.json", history=True)
    log.path.unlink()
    with Onward(home=tmp_path / "other", cwd=repo) as other:
        other.import_file(tmp_path / "all.json")
        assert [(c.folder, c.state) for c in handoff(other, log).commands] == [
            ("walrus", "running")
        ]
        other.forget(log.ref)
    assert files_holding(tmp_path / "other", "walrus") == []


def test_commands_stored_without_a_folder_or_state_are_runs_too(onward, repo):
    log = ClaudeLog(repo).user("Go").run("make", "no", 2)
    log.tool("Bash", {"command": "rm a"}, "The user doesn't want to proceed.", error=True)
    log.run("migrate", exit=None)
    onward.ingest()
    log.path.unlink()
    with closing(sqlite3.connect(f"{onward.home}/history.db")) as db, db:
        db.execute("UPDATE stored_messages SET folder = NULL, state = NULL")
    assert [each[2] for each in states(onward, log)] == ["exited", "stopped", "unfinished"]


@pytest.mark.parametrize(
    ("command", "output", "exit", "branch"),
    [
        ("git switch -c fix/a", "", 0, "fix/a"),
        ("git fetch && git checkout -q -b a origin/main && git status", "", 0, "a"),
        ("git checkout a", "Switched to branch 'a'", 0, "a"),
        ("git switch -c a && pytest", "Switched to a new branch 'a'\n1 failed", 1, "a"),
        ("git switch -c a", "fatal: a branch named 'a' already exists", 128, "main"),
        ("git switch -c a; ls", "fatal: no", 0, "main"),
        ("git checkout README", "", 0, "main"),
        ("cd /elsewhere && git switch -c a", "Switched to a new branch 'a'", 0, "main"),
        ("git -C ../other switch -c a", "Switched to a new branch 'a'", 0, "main"),
        ("pytest -k 'git switch'", "Switched to a new branch 'a'", 0, "main"),
    ],
)
def test_a_session_is_on_the_branch_that_it_switched_to(
    onward, repo, command, output, exit, branch
):
    log = CodexLog(repo, git={"branch": "main"}).user("Go").ran(command, exit, output)
    assert onward.session(log.ref).branch == branch


@pytest.mark.parametrize(
    ("answer", "failed", "state"),
    [
        ("This command requires approval", True, "denied"),
        ("ls in '~/.ssh' was blocked. For security, …", True, "denied"),
        ("User denied this operation", True, "refused"),
        ("Timed out", True, "stopped"),
        ("Command moved to background (PID: 7).", False, "running"),
        ("3 requests blocked", False, "not_logged"),
    ],
)
def test_each_agents_way_of_giving_no_status_is_told_apart(answer, failed, state):
    assert state_of(answer, None, failed, final=True) == state
