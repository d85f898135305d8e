import json
from contextlib import closing

import pytest

from onward.agents.registry import recognise

from .test_opencode import Store, busy, turn
from support.command import ask, run


@pytest.fixture
def store(user_home, repo):
    with closing(Store(user_home / ".local/share/kilo", repo)) as opened:
        opened.version_1("ses_1", busy())
    return opened.path.rename(opened.folder / "kilo.db")


def test_its_sessions_are_handed_off_under_its_own_name(store):
    commands = ask("context", "--session", "kilo:ses_1")["handoff"]["commands"]
    assert 2 in [each["exit"] for each in commands]


def test_a_variable_can_name_another_database(store, tmp_path, monkeypatch):
    monkeypatch.setenv("KILO_DB", str(store.rename(tmp_path / "mine.sqlite")))
    assert ask("context", "--session", "kilo:ses_1")["handoff"]["commands"]


def test_a_copy_is_told_from_opencodes_by_a_table(tmp_path):
    with closing(Store(tmp_path / "copies", tmp_path)) as copy:
        assert recognise(str(copy.path)).name == "opencode"
        copy.db.execute("CREATE TABLE kilo_board (id)")
        assert recognise(str(copy.path)).name == "kilo"


def test_a_slash_command_is_shown_as_it_was_typed(user_home, repo):
    (folder := repo / ".kilo/command").mkdir(parents=True)
    (folder / "ship.md").write_text("Prepare the release notes for $ARGUMENTS")
    with closing(Store(user_home / ".local/share/kilo", repo)) as store:
        store.version_1("ses_1", turn("Prepare the release notes for 2.0"))
    store.path.rename(store.folder / "kilo.db")
    assert "/ship 2.0" in json.dumps(ask("context", "--session", "kilo:ses_1"))


def test_setup_adds_the_server_to_the_settings_file_that_exists(user_home):
    (folder := user_home / ".config/kilo").mkdir(parents=True)
    (folder / "kilo.jsonc").write_text("{}")
    run("setup", "--yes", "--no-model")
    assert "onward" in json.loads((folder / "kilo.jsonc").read_text())["mcp"]
    assert '"kilo"' in (folder / "plugins/onward.js").read_text()
    assert not (folder / "kilo.json").exists()
