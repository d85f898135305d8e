import os
from datetime import UTC, datetime

from onward import Onward

from support.logs import ClaudeLog, CodexLog
from support.repos import commit, git


def subjects(replay):
    return [each.subject for each in replay.commits]


def test_replay_says_all_that_happened_since_the_snapshot(onward, repo):
    ClaudeLog(repo).turn("Before", "Yes")
    todo = onward.remember("Ship it", type="todo")
    for name in ("same.txt", "more.txt", "kept.txt"):
        (repo / name).write_text("dirty")
    snapshot = onward.save_snapshot()

    (repo / "more.txt").write_text("dirtier")
    git(repo, "add", "kept.txt")
    git(repo, "commit", "-m", "Keep it")
    (repo / "新 file.txt").write_text("new\n")
    (repo / "README.md").unlink()
    onward.finish_todo(todo.ref)
    onward.remember("A finding")
    log = CodexLog(repo, start=datetime.now(UTC)).turn("After", "Yes")

    replay = onward.replay(diff=True)
    assert (replay.anchor.ref, subjects(replay)) == (snapshot.ref, ["Keep it"])
    assert replay.files == ["README.md", "more.txt", "新 file.txt"]
    assert [(each.title, each.previous_status, each.status) for each in replay.todos] == [
        ("Ship it", "pending", "done")
    ]
    assert ([each.content for each in replay.memories], [each.ref for each in replay.sessions]) == (
        ["A finding"],
        [log.ref],
    )
    assert "+++ b/新 file.txt\n@@ -0,0 +1,1 @@\n+new" in replay.diff
    assert "--- a/README.md" in replay.diff


def test_a_repeat_is_skipped_but_a_changed_file_or_todo_is_not(onward, repo):
    (repo / "a.txt").write_text("one")
    first = onward.save_snapshot()
    again = onward.save_snapshot()
    assert (again.ref, again.created) == (first.ref, False)
    (repo / "a.txt").write_text("two")
    assert onward.save_snapshot().created
    onward.remember("A todo", type="todo")
    assert [(each.change, each.title) for each in onward.save_snapshot().todos] == [
        ("added", "A todo")
    ]
    assert len(onward.snapshots().items) == 3


def test_nothing_is_written_to_the_repository_and_its_lock_does_not_matter(onward, repo):
    def state():
        return {path: path.stat().st_mtime_ns for path in repo.rglob("*")}

    os.utime(repo / "README.md", (1, 1))
    (repo / "new.txt").write_text("new")
    before = state()
    onward.replay(diff=True)
    assert state() == before
    (repo / ".git/index.lock").touch()
    before = state()
    assert [each.path for each in onward.save_snapshot().files] == ["new.txt"]
    assert state() == before


def test_replay_survives_the_loss_of_the_anchor_commit(onward, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
    git(repo, "commit", "--amend", "--no-edit")
    commit(repo, {"a.txt": "one"}, "Draft")
    onward.save_snapshot()
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    git(repo, "reset", "--hard", "HEAD~")
    commit(repo, {"b.txt": "two"}, "Redone")
    assert (subjects(onward.replay()), onward.replay().files) == (["Redone"], ["a.txt", "b.txt"])

    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "--prune=now")
    replay = onward.replay()
    assert (replay.anchor.commit_gone, subjects(replay), replay.files) == (
        True,
        ["Redone"],
        ["b.txt"],
    )


def test_with_no_snapshot_the_time_alone_is_used(onward, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z")
    git(repo, "commit", "--amend", "--no-edit")
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    commit(repo, {"a.txt": "one"}, "Recent")
    for name in ("old.txt", "new.txt"):
        (repo / name).write_text("dirty")
    os.utime(repo / "old.txt", (1, 1))
    for replay in (onward.replay(), onward.replay(since="2h")):
        assert (replay.anchor.ref, subjects(replay), replay.files) == (
            None,
            ["Recent"],
            ["a.txt", "new.txt"],
        )
    assert subjects(onward.replay(since="2025-06-01")) == ["Recent", "Start"]


def test_snapshots_work_outside_git_and_before_a_first_commit(user_home):
    folder = user_home / "plain"
    folder.mkdir()
    (folder / "old.txt").write_text("old")
    os.utime(folder / "old.txt", (1, 1))
    with Onward(cwd=folder) as onward:
        assert onward.save_snapshot().head is None
        (folder / "new.txt").write_text("new")
        assert onward.replay().files == ["new.txt"]
        git(folder, "init")
        assert len(onward.save_snapshot().files) == 2
        commit(folder, {"third.txt": "3"}, "First")
        assert (subjects(onward.replay()), onward.replay().files) == (["First"], ["third.txt"])


def test_each_worktree_replays_from_its_own_snapshot(onward, repo, user_home):
    own = onward.save_snapshot()
    git(repo, "worktree", "add", user_home / "tree")
    with Onward(cwd=user_home / "tree") as other:
        assert other.save_snapshot().created
    assert onward.replay().anchor.ref == own.ref


def test_replay_names_commits_that_a_reset_took_away(onward, repo):
    commit(repo, {"gone.py": "x"}, "Add a file")
    onward.save_snapshot()
    git(repo, "reset", "--hard", "HEAD~1")
    replay = onward.replay()
    assert ([each.subject for each in replay.undone], replay.deleted) == (
        ["Add a file"],
        ["gone.py"],
    )
