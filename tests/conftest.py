import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from onward import Onward

from support.daemons import end_daemons_under
from support.embedding import running_endpoint
from support.repos import make_repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Every other variable is dropped, so no agent's setting can lead a test out of its scratch home.
KEPT = ("SYSTEMROOT", "TMPDIR", "LD_LIBRARY_PATH", "PYTEST_CURRENT_TEST")
PROGRAMS = ("git", "sh", "cat")


def pytest_addoption(parser):
    parser.addoption("--rewrite-golden", action="store_true", help="Record tests/golden anew.")


@pytest.fixture(scope="session")
def bare_environment(tmp_path_factory, pytestconfig):
    """A PATH with no agent on it, and somewhere to keep compiled modules between runs."""
    folder = tmp_path_factory.mktemp("bin")
    for program in PROGRAMS:
        (folder / program).symlink_to(shutil.which(program))
    return {
        "PATH": str(folder),
        "PYTHONPYCACHEPREFIX": str(pytestconfig.cache.mkdir("bytecode")),
        "GIT_CONFIG_NOSYSTEM": "1",
        "LANG": "C.UTF-8",
        "HF_HUB_OFFLINE": "1",
    }


@pytest.fixture
def no_daemon_left(tmp_path):
    """After `setup --yes`, any hook starts one."""
    yield
    end_daemons_under(tmp_path)


@pytest.fixture(autouse=True)
def user_home(tmp_path, no_daemon_left, monkeypatch, bare_environment):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    for name, value in {**bare_environment, "HOME": home, "USERPROFILE": home}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def repo(user_home, monkeypatch):
    """A project with one commit, as the current folder."""
    folder = make_repo(user_home / "code/app", "git@example.com:team/app.git")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def onward(repo):
    with Onward(catch_up_seconds=60) as opened:
        yield opened


@pytest.fixture
def endpoint():
    """The home is set to use it. Ask for it before `onward`, which reads its settings once."""
    with running_endpoint() as server:
        yield server
