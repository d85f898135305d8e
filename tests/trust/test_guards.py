"""Losing a file of the home never undoes what protects privacy."""

import shutil

import pytest

from onward import Onward
from onward.home import erasures

from support.contents import damage
from support.logs import ClaudeLog
from support.machines import bare_repository
from support.repos import git, make_repo

CLIENT = "example.com/client/books"


def move_away(path):
    path.rename(f"{path}.damaged")


def sessions():
    with Onward() as onward:
        return [each.ref for each in onward.sessions(all_projects=True).items]


@pytest.fixture
def excluded(repo, user_home):
    client = make_repo(user_home / "code/books", "git@example.com:client/books.git")
    git(client, "worktree", "add", "--quiet", side := user_home / "code/side")
    ClaudeLog(side).turn("Sum the ledger", "Done.")
    with Onward(cwd=client) as onward:
        onward.ingest()
        onward.remember("The ledger is private")
        onward.exclude_project(forget=True)
    shutil.rmtree(side)
    ClaudeLog(client).turn("Sum it again", "Done.")
    ClaudeLog(side).turn("And once more", "Done.")


@pytest.mark.parametrize("is_from_before_guards", [False, True])
def test_an_exclusion_outlasts_projects_db(excluded, home, tmp_path, is_from_before_guards):
    if is_from_before_guards:
        shutil.rmtree(home / "guards")
        sessions()
    move_away(home / "projects.db")
    assert sessions() == []
    (home / "config.toml").write_text("[mcp]\nall_projects = true\n")
    with Onward() as onward:
        onward.init_sync(bare_repository(tmp_path / "remote.git"))
        assert onward.sync().sent.memories == 0
        onward.confine()
        assert onward.search("ledger", all_projects=True).items == []


def test_including_a_project_outlasts_projects_db_too(excluded, home):
    with Onward() as onward:
        onward.include_project(CLIENT)
    move_away(home / "projects.db")
    with Onward() as onward:
        assert not any(each.excluded for each in onward.projects().items)


def test_a_local_home_without_its_projects_db_reads_no_other_project(excluded, repo):
    own = ClaudeLog(repo).turn("Fix the login", "Done.")
    with Onward() as onward:
        onward.init(local=True)
    move_away(repo / ".git/onward/projects.db")
    assert sessions() == [own.ref]


@pytest.mark.parametrize("name", ["history.db", "memory.db"])
def test_what_is_forgotten_or_hidden_stays_so_without_a_database(repo, home, tmp_path, name):
    forgotten, hidden, kept = (ClaudeLog(repo).turn(f"Task {n}", "Done.").ref for n in range(3))
    with Onward() as onward:
        memory = onward.remember("A private thought").ref
        onward.export(tmp_path / "all.json")
        onward.forget(forgotten)
        onward.forget(memory)
        onward.hide(hidden)
    move_away(home / name)
    assert sessions() == [kept]
    with Onward() as onward:
        assert onward.import_file(tmp_path / "all.json").memories == 0


def test_restoring_over_a_damaged_database_brings_nothing_forgotten_back(repo, home, tmp_path):
    ref = ClaudeLog(repo).turn("A private question", "Done.").ref
    with Onward() as onward:
        backup = onward.backup(tmp_path).path
        onward.forget(ref)
    damage(home / "history.db")
    with Onward() as onward:
        assert onward.restore(backup, overwrite=True).kept.forgotten == 1
    assert sessions() == []


def test_erased_projects_are_known_without_erasures_json(excluded, home):
    (home / "erasures.json").write_text("")
    assert CLIENT in erasures.load(str(home)).unsent
