import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import onward
from onward import Onward
from onward.daemon import demand, life
from onward.git.checkout import read_text
from onward.home import diagnostics

from support.command import ONWARD, ask, run
from support.logs import ClaudeLog
from support.looking import eventually, files_holding

pytestmark = pytest.mark.skipif(not demand.IS_POSSIBLE, reason="hooks start no daemon here")
SETUP = ("setup", "--no-model", "--agent", "claude")


def hook(**settings):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "yes"}
    run("hook", "claude", input=json.dumps(payload), **settings)


def configure(**settings):
    with Onward() as opened:
        opened.configure({f"daemon.{name}": value for name, value in settings.items()})


def started(home, **settings):
    hook(**settings)
    return eventually(lambda: life.status(str(home)).process)


def has_ended(home):
    return eventually(lambda: not demand.is_locked(demand.attempt_file(str(home))))


def logged(home):
    return read_text(diagnostics.log_file(str(home)))


@pytest.fixture
def home(repo, user_home):
    """Its hooks may start the daemon."""
    configure(on_demand=True)
    return user_home / ".onward"


def test_only_a_hook_starts_it_and_only_once_setup_has_asked(repo, user_home):
    home = user_home / ".onward"
    run("hooks", "install", "--agent", "claude", "--yes")
    assert not demand.is_due(str(home))
    assert "Hooks will start the daemon" in run(*SETUP, "--yes").stderr
    run("search", "word")
    run("context")
    assert not os.path.exists(demand.attempt_file(str(home)))
    process = started(home)
    assert ask("daemon", "status")["process"]["pid"] == process.pid == os.getsid(process.pid)
    assert f"Running as process {process.pid}; a hook started it" in run("status").stdout


def test_setup_with_nobody_to_ask_agrees_to_nothing_and_yes_keeps_a_no(home):
    run(*SETUP, "--yes")
    configure(on_demand=None)
    assert ask(*SETUP)["daemon_allowed"] is None
    configure(on_demand=False)
    assert ask(*SETUP, "--yes")["daemon_allowed"] is False
    demand.start(str(home))
    assert not demand.is_locked(demand.attempt_file(str(home)))


def test_a_project_with_a_local_home_uses_the_shared_daemon(home):
    run("init", "--local")
    process = started(home)
    assert ask("daemon", "status")["process"]["pid"] == process.pid


def test_racing_hooks_start_one_and_the_next_hook_follows_a_stop(home):
    with ThreadPoolExecutor(6) as pool:
        (first,) = {each.pid for each in pool.map(lambda _: started(home), range(6))}
    eventually(lambda: logged(home).count("Keeping") == 1)
    assert ask("daemon", "stop") == {
        "running": False,
        "process": None,
        "allowed": True,
        "stopped": True,
    }
    assert run("daemon", "stop").stdout == "No daemon was running.\n"
    assert started(home).pid != first


def test_one_that_cannot_start_is_not_tried_again_for_a_minute(home, monkeypatch, tmp_path):
    tries = tmp_path / "tries"
    monkeypatch.setattr(demand, "program", lambda: ["sh", "-c", f"echo >> '{tries}'; exit 1"])
    monkeypatch.setattr(subprocess.Popen, "__del__", subprocess.Popen.wait)
    for _ in range(5):
        demand.start(str(home))
    assert tries.read_text() == "\n"
    advice = {each["name"]: each for each in ask("doctor")["checks"]}["Daemon"]
    assert "did not end in good order" in advice["detail"]
    os.utime(demand.attempt_file(str(home)), (0, 0))
    demand.start(str(home))
    assert tries.read_text() == "\n\n"


def test_a_killed_one_is_not_said_to_run(home):
    os.kill(started(home).pid, signal.SIGKILL)
    assert has_ended(home)
    assert not ask("daemon", "stop")["stopped"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"idle_minutes": 0.001}, "nothing has asked it"), ({"on_demand": False}, "does not allow")],
)
def test_it_leaves_when_idle_or_forbidden(home, change, reason):
    started(home)
    configure(**change)
    assert has_ended(home)
    assert reason in logged(home)


def test_it_leaves_a_deleted_home_deleted(home, tmp_path):
    started(home)
    eventually((home / "history.db").exists)
    assert has_ended(home.rename(tmp_path / "trash"))
    assert not home.exists()


def test_it_leaves_when_upgraded(home, tmp_path):
    installed = shutil.copytree(Path(onward.__file__).parent, tmp_path / "site/onward")
    started(home, env={"PYTHONPATH": str(installed.parent)})
    (installed / "base/version.py").write_text('__version__ = "99"\n')
    assert has_ended(home)
    assert "upgraded" in logged(home)


def test_removing_the_last_hooks_stops_it_for_good(home):
    run(*SETUP, "--agent", "codex", "--yes")
    started(home)
    run("setup", "--remove", "--agent", "codex", "--yes")
    assert life.status(str(home)) == life.DaemonStatus(False, None, True)
    started(home)
    run("setup", "--remove", "--agent", "claude", "--yes")
    assert life.status(str(home)) == life.DaemonStatus(False, None, None)


def test_one_started_by_hand_takes_over_and_stays_until_stopped(home):
    started(home)
    with subprocess.Popen([*ONWARD, "daemon"], stderr=subprocess.PIPE) as by_hand:
        try:
            assert b"up to date" in by_hand.stderr.readline()
            run("setup", "--remove", "--yes")
            assert ask("daemon", "status")["process"]["pid"] == by_hand.pid
            assert ask("daemon", "stop")["stopped"]
            assert by_hand.wait(60) == 0
        finally:
            by_hand.kill()


def test_forget_and_restore_hold_while_it_runs(home, repo, tmp_path):
    log = ClaudeLog(repo).user("aardvark").assistant("Noted.")
    process = started(home)
    run("remember", "pangolin")
    assert ask("search", "aardvark")["items"]
    run("backup", backup := tmp_path / "all.zip")
    run("forget", log.ref, "--yes")
    assert not ask("search", "aardvark")["items"]
    assert not files_holding(home, "aardvark")
    run("remember", "wombat")
    assert ask("search", "wombat")["items"]
    assert life.status(str(home)).process == process
    run("restore", backup, "--yes")
    found = [bool(ask("search", word)["items"]) for word in ("pangolin", "wombat", "aardvark")]
    assert found == [True, False, False]
    assert not diagnostics.failures(str(home))


def test_a_restore_does_not_lift_the_ban(home, tmp_path):
    run("backup", backup := tmp_path / "all.zip")
    configure(on_demand=False)
    run("restore", backup, "--yes")
    assert ask("daemon", "status")["allowed"] is False
