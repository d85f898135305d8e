import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from onward import OnwardError

from support.command import ONWARD, ask, failure, run
from support.repos import git
from support.server import server


def test_one_worktree_explores_while_another_saves_on_the_trunk(docs, other, edit, checkout):
    assert docs.explore("My idea!").branch == "my-idea"
    edit(docs, "one", "ONE", "Try it")
    edit(other, "five", "FIVE", "Carry on")
    assert (other.status().branch, other.status().branches) == ("main", ["main", "my-idea"])
    assert "ONE" not in other.read("plan.md").content
    assert "+ONE" in other.diff("main", "my idea").diff
    assert not docs.integrate(preview=True).integrated
    on_disk = Path(other.status().path, "plan.md")
    assert docs.integrate().files == ["plan.md"]
    assert docs.status().branch == "main"
    assert (
        on_disk.read_text()
        == (checkout / "plan.md").read_text()
        == "Goal\n\nONE\ntwo\nthree\nfour\nFIVE\n"
    )
    assert docs.explore("my idea").branches == ["main", "my-idea"]


@pytest.fixture
def disputed(docs, other, edit):
    docs.explore("idea")
    edit(docs, "one", "uno", "Spanish")
    edit(other, "one", "eins", "German")
    edit(other, "five", "FIVE", "Louder")


def test_a_conflict_changes_nothing_and_is_finished_by_editing(disputed, docs, other, checkout):
    before = git(checkout, "for-each-ref"), (checkout / "plan.md").read_text()
    error = failure("docs", "integrate")
    assert error["code"] == "conflict"
    assert "plan.md" in error["message"]
    assert "--resolve mark" in error["message"]
    assert (git(checkout, "for-each-ref"), (checkout / "plan.md").read_text()) == before
    assert ask("docs", "integrate", "--preview")["conflicts"] == ["plan.md"]
    run("docs", "integrate", "--resolve", "mark", status=1)
    marked = (checkout / "plan.md").read_text()
    assert "<<<<<<< main\neins\n=======\nuno\n>>>>>>> idea\n" in marked
    assert failure("docs", "save", "Oops")["code"] == "conflict_markers"
    assert failure("docs", "integrate", "--resolve", "edited")["code"] == "conflict_markers"
    (checkout / "plan.md").write_text("Goal\n\nboth\n")
    run("docs", "integrate", "--resolve", "edited")
    assert other.read("plan.md").content == "Goal\n\nboth\n"
    assert (docs.status().branch, docs.status().changes) == ("main", [])


@pytest.mark.parametrize(("side", "word"), [("source", "uno"), ("target", "eins")])
def test_a_side_wins_only_the_disputed_lines(disputed, other, side, word):
    other.integrate("idea", resolve=side)
    assert other.read("plan.md").content == f"Goal\n\n{word}\ntwo\nthree\nfour\nFIVE\n"


def test_agents_branch_conflict_and_resolve_over_mcp(repo):
    with server() as first, server() as second:
        first.call("docs_write", path="plan.md", content="one\n", message="Plan")
        first.call("docs_write", path="plan.md", content="uno\n", branch="my idea")
        second.call("docs_write", path="plan.md", content="eins\n")
        second.call("docs_write", action="save", message="German")
        assert "uno" in second.call("docs_read", path="plan.md", branch="my idea")
        assert 'resolve="mark"' in first.call(
            "docs_write", action="integrate", branch="my idea", fails=True
        )
        assert "+uno" in first.call("docs_read", action="preview", branch="my idea")
        first.call("docs_write", path="plan.md", content="both\n")
        first.call("docs_write", action="integrate", branch="my idea", resolve="edited")
        assert "===== doc:context/plan.md =====\nboth" in second.call("docs_read")
        assert "Unsaved: nothing" in second.call("docs_read", action="status")
        assert "Integrate my-idea" in second.call("docs_read", action="recent")
        assert "both" in second.call("read", ref="doc:context/pl")


def test_unsaved_edits_ride_along_with_what_others_save(docs, other, edit):
    edit(docs, "one", "ONE")
    edit(other, "five", "FIVE", "Louder")
    assert docs.read("plan.md").content == "Goal\n\nONE\ntwo\nthree\nfour\nFIVE\n"
    assert docs.status().changes == ["plan.md"]


def test_a_save_that_conflicts_keeps_both_sides(docs, other, edit):
    edit(docs, "one", "uno")
    edit(other, "one", "eins", "German")
    with pytest.raises(OnwardError, match=r"plan\.md"):
        docs.save("Spanish")
    assert "uno" in docs.read("plan.md").content
    assert "eins" in other.read("plan.md").content
    docs.save("Spanish", resolve="edited")
    assert "uno" in other.read("plan.md").content
    assert "German" in [each.subject for each in docs.recent().items]


def test_plain_git_commits_amends_renames_and_deletions_reach_the_others(docs, other, checkout):
    (checkout / "by-hand.md").write_text("x")
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "By hand")
    git(checkout, "branch", "spare")
    assert ask("docs", "status", cwd=checkout)["branches"] == ["main", "spare"]
    assert other.files() == ["README.md", "by-hand.md", "plan.md"]
    git(checkout, "reset", "--hard", "HEAD~1")
    git(checkout, "branch", "-D", "spare")
    git(checkout, "branch", "-m", "trunk")
    assert (docs.status().trunk, docs.status().branches) == ("trunk", ["trunk"])
    assert other.explore("trunk").files == ["README.md", "plan.md"]


def test_the_users_git_settings_do_not_matter(repo, user_home):
    (user_home / "hooks").mkdir()
    for name in ("pre-commit", "reference-transaction", "post-checkout"):
        (user_home / "hooks" / name).write_text("#!/bin/sh\nexit 1\n")
        (user_home / "hooks" / name).chmod(0o700)
    (user_home / "ignored").write_text("*.md\n")
    (user_home / ".gitconfig").write_text(
        "[core]\nhooksPath=~/hooks\nexcludesFile=~/ignored\n[commit]\ngpgSign=true\n"
        "[init]\ndefaultBranch=odd\n[user]\nname=Dev\nemail=dev@example.com\n"
    )
    path = Path(ask("docs", "new", "--dir", "notes [1]")["path"])
    (path / "a.md").write_text("x")
    assert ask("docs", "status")["changes"] == ["a.md"]
    run("docs", "save", "Add")
    assert ask("docs", "recent")["items"][0]["author"] == "Dev"
    assert (path.parent, git(repo, "status", "--porcelain")) == (repo, "")


def test_concurrent_saves_all_succeed(docs, other):
    places = [(Path(each.status().path), each) for each in (docs, other)]

    def save(number):
        path = places[number % 2][0]
        (path / f"{number}.md").write_text("x")
        run("docs", "save", f"Add {number}", cwd=path)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(8)))
    assert len(docs.files()) == len(other.files()) == 10
    assert docs.status().changes == other.status().changes == []


def test_a_lock_that_a_kill_left_is_cleared(docs, checkout):
    for lock in (checkout / ".git/index.lock", checkout.parent / "shared.git/refs/heads/main.lock"):
        lock.touch()
        os.utime(lock, (0, 0))
    (checkout / "a.md").write_text("x")
    assert (
        subprocess.run(
            [*ONWARD, "docs", "save", "Add"], capture_output=True, check=False
        ).returncode
        == 0
    )
    assert docs.recent().items[0].files == ["a.md"]


def test_a_resolution_that_was_saved_can_still_be_integrated(disputed, other, checkout):
    assert "not been edited" in failure("docs", "integrate", "--resolve", "edited")["message"]
    run("docs", "integrate", "--resolve", "mark", status=1)
    (checkout / "plan.md").write_text("both\n")
    assert "--resolve edited" in run("docs", "save", "Resolved").stderr
    run("docs", "integrate", "--resolve", "edited")
    assert other.read("plan.md").content == "both\n"


def test_removing_a_link_leaves_what_it_points_to(docs, checkout, repo):
    (repo / "kept.txt").write_text("kept")
    (checkout / "link.md").symlink_to(repo / "kept.txt")
    assert docs.remove("link.md").files == ["link.md"]
    assert (repo / "kept.txt").exists()
    assert not (checkout / "link.md").is_symlink()


@pytest.mark.parametrize(
    "wordings",
    [
        ("C++ parser", "C# parser", "C parser", "C* parser", ".C parser"),
        ("a < b", "a > b", "a/b"),
        ("काम", "कीम", "go 🚀", "go 🐢"),
        ("long " * 40 + "one", "long " * 40 + "two"),
    ],
)
def test_different_wordings_get_their_own_branches_and_sets(docs, wordings):
    branches = [docs.explore(each).branch for each in wordings]
    assert len(set(branches)) == len(wordings)
    respaced = [f" {each.upper().replace(' ', '  ')}" for each in wordings]
    assert [docs.explore(each).branch for each in respaced] == branches
    sets = [docs.new(each).name for each in wordings]
    assert [docs.using(each).status().name for each in respaced] == sets == branches


def test_a_branch_from_the_first_release_is_reached_by_its_wording_and_no_other(docs, checkout):
    docs.explore("c-parser")
    record = checkout.parent / "set.json"
    record.write_text(record.read_text().replace(',"exact_names":true', ""))
    wordings = ("C++ parser", "C# parser", "c++  Parser", "c-parser")
    reached = [docs.explore(each).branch for each in wordings]
    assert reached == ["c-parser", "c#-parser", "c-parser", "c-parser"]
