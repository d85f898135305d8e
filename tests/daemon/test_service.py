import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from onward.daemon import service

from support.command import ask

KEY = "key-" + "for-the-endpoint"


def test_the_service_gets_the_path_and_a_lasting_ssh_socket(user_home):
    path = os.environ["PATH"]
    env = {"PATH": f"{path}:.:/opt/my tools", "SSH_AUTH_SOCK": "/run/user/1/keyring/ssh"}
    unit = Path(ask("daemon", "install", env=env, status=1)["file"]).read_text()
    assert f'Environment="PATH={path}:/opt/my tools"\n' in unit
    assert 'Environment="SSH_AUTH_SOCK=/run/user/1/keyring/ssh"\n' in unit


def test_a_socket_that_ends_with_the_login_is_lent_and_not_written(user_home):
    made = ask("daemon", "install", env={"SSH_AUTH_SOCK": "/tmp/ssh-Ab12/agent.7"}, status=1)
    assert "SSH_AUTH_SOCK" not in Path(made["file"]).read_text()
    assert "systemctl --user import-environment SSH_AUTH_SOCK" in made["left_to_you"]


def test_the_key_is_named_and_never_written(user_home):
    (user_home / ".onward").mkdir()
    (user_home / ".onward/config.toml").write_text('[embedding]\napi_key_env = "MY_KEY"\n')
    made = ask("daemon", "install", env={"MY_KEY": KEY}, status=1)
    assert "MY_KEY" in made["notes"][0]
    assert KEY not in f"{made}{Path(made['file']).read_text()}"


@pytest.fixture
def launchd_job(user_home, monkeypatch):
    show = [sys.executable, "-c", "import os, sys; print(os.environ['MY_KEY'], sys.argv[-1])"]
    monkeypatch.setattr(service, "program", lambda: show)
    monkeypatch.setattr(service, "_file", lambda: str(user_home / "job.plist"))
    monkeypatch.setenv("SSH_AUTH_SOCK", "/private/tmp/com.apple.launchd.Ab12/Listeners")
    return plistlib.loads(Path(service.install(f"{user_home}/it's", "MY_KEY").file).read_bytes())


def test_launchd_keeps_the_messages_and_its_own_socket(launchd_job, user_home):
    assert launchd_job["StandardErrorPath"] == f"{user_home}/it's/daemon.log"
    assert launchd_job["EnvironmentVariables"] == {"PATH": os.environ["PATH"]}


def test_the_daemon_gets_the_key_from_the_login_shell(launchd_job, user_home):
    (user_home / ".profile").write_text(f"export MY_KEY={KEY}\n")
    printed = subprocess.check_output(launchd_job["ProgramArguments"], text=True)
    assert printed.splitlines()[-1] == f"{KEY} {user_home}/it's"
