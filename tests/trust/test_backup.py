import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from onward import Onward

from support.command import ask, failure, run
from support.contents import assert_intact, contents
from support.looking import files_holding
from support.server import server

REPLACER = """
import itertools
from onward import Onward
with Onward() as onward:
    ref = None
    for number in itertools.count():
        ref = onward.remember(f"Version {number}", type="issue", supersedes=ref).ref
        if not number:
            print(flush=True)
"""


def test_a_backup_restores_a_whole_home_elsewhere(lived_in, home, tmp_path):
    with Onward() as onward:
        onward.configure({"brief.budget": 500})
        onward.docs.write("draft.md", "Not saved yet")
    done = ask("backup", tmp_path)
    assert (done["sessions"], done["memories"], done["snapshots"], done["docs"]) == (4, 1, 1, 1)
    assert stat.S_IMODE(Path(done["path"]).stat().st_mode) == 0o600
    new = tmp_path / "new home"
    assert ask("restore", tmp_path, "--home", new)["replaced"] is None
    assert contents(new) == contents()
    assert (new / "config.toml").read_text() == (home / "config.toml").read_text()
    assert stat.S_IMODE(new.stat().st_mode) == 0o700
    assert ask("docs", "save", "Draft", "--home", new)["files"] == ["draft.md"]


def test_a_backup_of_a_home_that_is_being_written_is_of_one_moment(lived_in, tmp_path):
    with subprocess.Popen([sys.executable, "-c", REPLACER], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            run("backup", tmp_path / "live.zip")
        finally:
            writer.kill()
    run("restore", tmp_path / "live.zip", "--home", tmp_path / "new")
    assert len(ask("list", "--type", "issue", "--home", tmp_path / "new")["items"]) == 1
    assert_intact(tmp_path / "new")


def test_restoring_over_data_asks_keeps_it_and_reaches_open_connections(lived_in, onward, tmp_path):
    before, backup = contents(), onward.backup(tmp_path).path
    onward.remember("A later thought")
    with server() as connection:
        assert "A later thought" in connection.call("list")
        assert failure("restore", backup, status=2)["code"] == "confirmation_required"
        kept = ask("restore", backup, "--yes")["replaced"]
        assert "A later thought" not in connection.call("list")
    assert [each.content for each in onward.memories().items] == ["Money is in cents"]
    assert contents() == before
    assert "A later thought" in contents(kept)["memories"]


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda files: files.pop("onward-backup.json"), "invalid_backup"),
        (lambda files: files.pop("memory.db"), "invalid_backup"),
        (lambda files: files.update({"memory.db": b"x" * 5000}), "damaged"),
        (lambda files: files.update({"onward-backup.json": '{"version": 2}'}), "newer_export"),
    ],
)
def test_a_bad_backup_changes_nothing(lived_in, tmp_path, spoil, code):
    before, path = contents(), ask("backup", tmp_path)["path"]
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    spoil(files)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    assert failure("restore", path, "--yes")["code"] == code
    assert contents() == before


def test_a_backup_never_replaces_a_file_unasked_or_goes_into_the_home(lived_in, repo, home):
    assert failure("backup", "README.md", status=2)["code"] == "confirmation_required"
    assert failure("backup", home)["code"] == "inside_home"


def test_forgetting_spares_the_rest_of_what_a_restore_put_aside(onward, home, tmp_path):
    typo = onward.remember("An aardvark typo").ref
    backup = onward.backup(tmp_path).path
    onward.remember("Saved nowhere else")
    kept = onward.restore(backup, overwrite=True).replaced
    onward.forget(typo)
    assert files_holding(home, "aardvark") == []
    assert [each["content"] for each in ask("list", "--home", kept)["items"]] == [
        "Saved nowhere else"
    ]


def test_a_backup_names_the_homes_that_it_leaves_out(repo, home, user_home):
    run("remember", "Money is in cents")
    run("init", "--local")
    assert f"{home} is another home" in run("backup", f"{user_home}/new/").stderr
    assert len(list(user_home.glob("new/onward-*.zip"))) == 1
    assert f"{repo}/.git/onward is another" in run("backup", cwd=user_home).stderr
