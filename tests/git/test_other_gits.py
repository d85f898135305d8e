"""Whatever the version of the user's git, and whatever its settings."""

import os
from pathlib import Path

import pytest

from onward import Onward
from onward.base.errors import OnwardError
from onward.docs import merges
from onward.git import commands
from onward.git.checkout import find_checkout
from onward.git.repository import Repository

from support.gits import each_git  # noqa: F401
from support.machines import Machine
from support.repos import commit, git, make_repo

pytestmark = pytest.mark.usefixtures("each_git")

UNUSUAL = """
[init]
defaultRefFormat = reftable
defaultObjectFormat = sha256
[push]
gpgSign = true
pushOption = ci.skip
[diff]
noprefix = true
"""


def needs_reftable():
    if commands.version() < (2, 45):
        pytest.skip("This git has no reftable")


@pytest.mark.parametrize("kind", ["sha1", "sha256"])
def test_memories_and_docs_travel_whatever_the_settings_and_the_remotes_hash(tmp_path, kind):
    upstream, remote = make_repo(tmp_path / "upstream"), tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", f"--object-format={kind}", remote)
    laptop, server = (Machine(tmp_path.resolve() / name, upstream) for name in ("laptop", "server"))
    for each in (laptop, server):
        (each.user_home / ".gitconfig").write_text(UNUSUAL)
        each.env["GIT_DEFAULT_HASH"] = "sha256"
        each.init_sync(remote, machine=each.name)
    laptop.remember("Money is cents")
    laptop.do(
        lambda it: (it.docs.new("notes"), it.docs.write("a/plan.md", "One\n"), it.docs.save("Plan"))
    )
    assert laptop.sync().sent.docs == 1
    server.sync()
    assert server.contents() == ["Money is cents"]
    server.do(lambda it: (it.docs.write("a/plan.md", "Two\n"), it.docs.save("Again")))
    server.sync()
    laptop.sync()
    assert laptop.do(lambda it: Path(it.docs.status().path, "a/plan.md").read_text()) == "Two\n"
    assert (laptop.sync().sent.docs, laptop.sync_status().pending.docs) == (0, 0)
    assert laptop.warnings == []


def test_a_merge_joins_both_sides_and_marks_only_what_conflicts(tmp_path):
    folder = make_repo(tmp_path / "docs")
    lines = "".join(f"{number}\n" for number in range(9))
    commit(folder, {"both.md": lines, "disputed.md": "base\n", "old.md": "moved\n" * 9})
    git(folder, "switch", "-c", "side")
    git(folder, "mv", "old.md", "new.md")
    source = commit(folder, {"both.md": f"{lines}last\n", "disputed.md": "theirs\n"})
    git(folder, "switch", "main")
    clean = commit(folder, {"both.md": f"first\n{lines}"})
    target = commit(folder, {"disputed.md": "ours\n"})
    repository = Repository(str(folder))
    assert merges.merge(repository, clean, source).conflicts == {}
    merged = merges.merge(repository, target, source)
    assert {name: list(at) for name, at in merged.conflicts.items()} == {
        "disputed.md": ["1", "2", "3"]
    }
    assert set(repository.tree(merged.tree)) == {"README.md", "both.md", "disputed.md", "new.md"}
    both, disputed = repository.blobs(f"{merged.tree}:{name}.md" for name in ("both", "disputed"))
    assert both.decode() == f"first\n{lines}last\n"
    assert merges.labelled(disputed, "a", "b") == b"<<<<<<< a\nours\n=======\ntheirs\n>>>>>>> b\n"
    assert git(folder, "status", "--short") == ""


def test_a_reftable_tells_where_head_was_and_what_branches_there_are(tmp_path, monkeypatch):
    needs_reftable()
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    folder = make_repo(tmp_path / "app")
    first = git(folder, "rev-parse", "HEAD")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2000000000 +0000")
    second = commit(folder, {"a": "a"})
    moves = find_checkout(str(folder)).head_moves()
    assert (moves[0][1], moves[1:]) == (first, [(2_000_000_000_000, second)])
    repository = Repository(str(folder))
    assert (repository.branch, repository.refs()) == ("main", {"main": second})


def test_a_diff_has_the_usual_prefixes(onward, repo):
    onward.save_snapshot()
    git(repo, "config", "diff.noprefix", "true")
    commit(repo, {"README.md": "New\n"})
    assert "--- a/README.md\n+++ b/README.md" in onward.replay(diff=True).diff


def test_a_partial_clone_downloads_nothing_and_says_what_is_missing(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "1600000000 +0000")
        upstream = make_repo(tmp_path / "upstream")
    commit(upstream, {"README.md": "New\n"})
    git(upstream, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", upstream.as_uri(), "app")
    packs = os.listdir(tmp_path / "app/.git/objects/pack")
    with Onward(cwd=tmp_path / "app") as onward:
        assert onward.replay(since="1h", diff=True).files == ["README.md"]
        assert "partial clone" in onward.warnings[0]
    assert os.listdir(tmp_path / "app/.git/objects/pack") == packs


def test_a_repository_that_git_cannot_read_is_not_taken_for_a_plain_folder(onward, repo):
    (repo / ".git/index").write_text("damaged")
    with pytest.raises(OnwardError, match=r"Git cannot read .*index"):
        onward.save_snapshot()
    assert onward.replay().files == []
    assert "Git cannot read" in onward.warnings[0]
    onward.handoff("Carry on with the refunds")
    assert "holds only the todos" in onward.warnings[-1]
    assert [each.status for each in onward.doctor().checks if each.name == "git"] == ["problem"]
