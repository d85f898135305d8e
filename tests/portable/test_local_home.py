import shutil

import pytest

from onward import Onward, OnwardError
from onward.home.location import claim_local_home

from support.command import ask, run
from support.logs import ClaudeLog
from support.looking import files_holding
from support.repos import git, make_repo


def home_seen_from(folder):
    with Onward(cwd=folder) as onward:
        return onward.home


def test_a_local_home_holds_this_projects_data_and_no_others(onward, repo, user_home):
    other = make_repo(user_home / "xylograph")
    onward.remember("From before")
    local = onward.init(local=True).home
    ClaudeLog(repo).turn("A heron", "Yes")
    ClaudeLog(other).turn("A xylograph", "Yes")

    with Onward() as here:
        here.remember("A pelican")
        here.remember("Egrets everywhere", is_global=True)
        assert (
            here.home,
            len(here.sessions(all_projects=True).items),
            len(here.memories().items),
        ) == (local, 1, 3)
        assert here.ingest().logs == 0
    with Onward(cwd=other) as there:
        assert [each.content for each in there.memories().items] == ["Egrets everywhere"]
        assert len(there.sessions(all_projects=True).items) == 1
    assert files_holding(local, "xylograph") == files_holding(local, "Egrets") == []
    assert (
        files_holding(user_home / ".onward", "heron")
        == files_holding(user_home / ".onward", "pelican")
        == []
    )
    assert git(repo, "status", "--porcelain") == ""


def test_a_local_home_serves_worktrees_and_survives_a_move(onward, repo, user_home):
    local = onward.init(local=True).home
    assert onward.init(local=True).home == local
    git(repo, "worktree", "add", user_home / "tree")
    assert home_seen_from(user_home / "tree") == local
    moved = repo.rename(user_home / "moved")
    assert home_seen_from(moved) == f"{moved}/.git/onward"


def test_a_home_that_arrives_in_a_clone_does_not_count(onward, repo, user_home):
    onward.init(local=True)
    with Onward() as here:
        here.remember("Planted", type="decision")
    shutil.copytree(repo / ".git/onward", repo / ".onward/local")
    git(repo, "add", "--force", ".onward")
    git(repo, "commit", "-m", "Plant a home")
    git(user_home, "clone", repo, "clone")

    with Onward(cwd=user_home / "clone") as clone:
        assert (clone.home, clone.memories().items) == (str(user_home / ".onward"), [])
        assert "not made by you" in clone.warnings[0]
        with pytest.raises(OnwardError, match="came with the repository"):
            clone.init(local=True)


def test_a_registered_folder_takes_in_its_subfolders(user_home):
    (user_home / "notes/deep").mkdir(parents=True)
    with Onward(cwd=user_home / "notes") as onward:
        project = onward.init().project
    with Onward(cwd=user_home / "notes/deep") as below:
        assert below.project == project


def test_forgetting_reaches_the_copy_in_the_default_home(repo, user_home):
    ref = ask("remember", "zebra crossing")["ref"]
    run("init", "--local")
    run("forget", ref, "--yes")
    assert files_holding(user_home, "zebra") == []


def remembered(folder):
    return [each["content"] for each in ask("list", cwd=folder)["items"]]


def test_git_clean_leaves_a_local_home(repo):
    run("init", "--local")
    run("remember", "A pelican")
    git(repo, "clean", "-xffd")
    assert remembered(repo) == ["A pelican"]


@pytest.mark.parametrize("is_here", [True, False])
def test_a_home_in_the_worktree_is_moved_by_a_command_in_any_folder(repo, user_home, is_here):
    run("init", "--local")
    run("remember", "A pelican")
    run("docs", "new")
    (repo / ".onward").mkdir()
    shutil.rmtree(user_home / ".onward/local-homes")
    claim_local_home(str((repo / ".git/onward").rename(repo / ".onward/local")))

    run("status", cwd=repo if is_here else user_home)
    git(repo, "clean", "-xffd")
    assert remembered(repo) == ["A pelican"]
    assert ask("docs", "status")["files"] == ["README.md"]
    assert run("list").stderr == ""


def test_a_local_home_outside_git_outlives_a_later_git_init(user_home):
    (notes := user_home / "notes").mkdir()
    run("init", "--local", cwd=notes)
    run("remember", "A pelican", cwd=notes)
    git(notes, "init")
    assert git(notes, "status", "--porcelain") == ""
    git(notes, "clean", "-xfd")
    assert remembered(notes) == ["A pelican"]
    assert home_seen_from(notes) == f"{notes}/.git/onward"


def test_a_local_home_that_was_deleted_is_missed_aloud(repo):
    run("init", "--local")
    shutil.rmtree(repo / ".git/onward")
    assert "local home is gone" in run("list").stderr
    run("project", "include")
    assert "gone" not in run("list").stderr
