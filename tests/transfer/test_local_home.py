import pytest

from onward import Onward, OnwardError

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
    assert (repo / ".git/info/exclude").read_text().count("/.onward/local/") == 1
    git(repo, "worktree", "add", user_home / "tree")
    assert home_seen_from(user_home / "tree") == local
    moved = repo.rename(user_home / "moved")
    assert home_seen_from(moved) == f"{moved}/.onward/local"


def test_a_home_that_arrives_in_a_clone_does_not_count(onward, repo, user_home):
    onward.init(local=True)
    with Onward() as here:
        here.remember("Planted", type="decision")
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


def test_a_local_home_that_git_clean_took_is_missed_aloud(repo):
    run("init", "--local")
    git(repo, "clean", "-xfd")
    assert "local home is gone" in run("list").stderr
    run("project", "include")
    assert "gone" not in run("list").stderr
