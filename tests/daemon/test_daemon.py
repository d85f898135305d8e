import subprocess
from pathlib import Path

import pytest

from support.command import ONWARD, ask, run
from support.logs import ClaudeLog, CodexLog
from support.looking import eventually, files_holding


@pytest.fixture
def start_daemon():
    started = []

    def start(*options):
        started.append(subprocess.Popen([*ONWARD, "daemon", *options], stderr=subprocess.PIPE))
        assert b"up to date" in started[0].stderr.readline()

    yield start
    with started[0] as daemon:
        daemon.terminate()
        assert (daemon.wait(timeout=60), daemon.stderr.read()) == (0, b"")


def test_it_follows_a_log_and_runs_once_per_home(repo, user_home, start_daemon):
    log = ClaudeLog(repo).user("aardvark")
    start_daemon()
    eventually(lambda: files_holding(user_home / ".onward", "aardvark"))
    assert "already running" in run("daemon", status=1).stderr
    log.assistant("pangolin")
    eventually(lambda: files_holding(user_home / ".onward", "pangolin"))


def test_a_rescan_finds_an_agent_that_was_installed_later(repo, user_home, start_daemon):
    start_daemon("--rescan", "1")
    CodexLog(repo).user("pangolin")
    eventually(lambda: files_holding(user_home / ".onward", "pangolin"))


def test_the_service_file_carries_the_home_and_the_agents_variables(user_home):
    service = ask(
        "daemon", "install", "--home", user_home / "50% $x", env={"CODEX_HOME": "/c d"}, status=1
    )
    unit = Path(service["file"]).read_text()
    assert f'"daemon" "--home" "{user_home}/50%% $$x"\n' in unit
    assert 'Environment="CODEX_HOME=/c d"\n' in unit
    assert service["left_to_you"][-1] == "systemctl --user enable --now onward.service"
    run("daemon", "uninstall")
    assert not Path(service["file"]).exists()
