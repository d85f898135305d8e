import pytest

from support.machines import Machine, bare_repository
from support.repos import make_repo


@pytest.fixture
def remote(tmp_path):
    return bare_repository(tmp_path.resolve() / "remote.git")


@pytest.fixture
def machine(tmp_path, remote):
    upstream = make_repo(tmp_path / "upstream")

    def make(name, **choices):
        made = Machine(tmp_path.resolve() / name, upstream)
        made.init_sync(remote, machine=name, **{"history": True} | choices)
        return made

    return make


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def server(machine):
    return machine("server")


@pytest.fixture
def sync():
    return lambda *machines: [each.sync() for each in machines]
