import pytest

from support.postgres import MISSING, programs, running_server
from support.teams import Team


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip(MISSING)
    with running_server() as server:
        yield server


@pytest.fixture
def team(postgres, tmp_path):
    """An initialised hub. `team.member(role)` adds one who is granted the project and joined."""
    made = Team(postgres, tmp_path.resolve())
    yield made
    postgres.drop_database(made.database)


@pytest.fixture
def alice(team):
    return team.member("alice")


@pytest.fixture
def bob(team):
    return team.member("bob")
