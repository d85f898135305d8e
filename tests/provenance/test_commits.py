import shutil
from datetime import timedelta
from unittest import mock

import pytest

from onward import Onward, OnwardError

from support.command import ask, failure, run
from support.logs import ClaudeLog
from support.machines import Machine, bare_repository
from support.repos import commit, git
from support.server import server

RETRY = "retries = backoff(attempts=5)\n"
CACHE = "cache = LeastRecentlyUsed(size=100)\n"
SUBJECT = "Retry a failed payment five times"


def writes(log, name="pay.py", text=RETRY, **outcome):
    log.user(f"Improve {name}")
    log.tool("Write", {"file_path": log.spelled(name), "content": text}, **outcome)
    return log.assistant("The gateway drops one call in ten")


def committed(repo, log, files, subject, later=2):
    at = (log.clock + timedelta(seconds=later)).isoformat()
    with mock.patch.dict("os.environ", GIT_AUTHOR_DATE=at, GIT_COMMITTER_DATE=at):
        return commit(repo, files, subject)


def commits(repo, log, files, subject=SUBJECT):
    made = committed(repo, log.user("Commit it"), files, subject)
    log.run(f"git commit -am '{subject}'", f"[main {made[:7]}] {subject}")
    return made


def matches(onward, revision):
    return [(each.session, each.matched) for each in onward.explain(revision).items]


def test_a_commit_leads_to_the_request_and_not_to_who_only_saw_it(onward, repo):
    log = writes(ClaudeLog(repo))
    made = commits(repo, log, {"pay.py": RETRY})
    ClaudeLog(repo).user("What is new?").run("git log --oneline", f"{made[:7]} {SUBJECT}")

    for spelling in (made, made[:7].upper(), "HEAD", "main"):
        (item,) = onward.explain(spelling).items
        assert (item.session, item.matched, item.prompt) == (log.ref, "hash", "Improve pay.py")
        assert item.reason == "The gateway drops one call in ten"
    assert "whose hash is in its log" in run("explain", made).stdout
    assert ask("explain", "HEAD")["commit"]["hash"] == made
    with server(cwd=repo) as agent:
        assert "Improve pay.py" in agent.call("explain_file", path=made[:8])


def test_an_amended_and_then_reworded_commit_keeps_its_session(onward, repo):
    log = writes(ClaudeLog(repo))
    commits(repo, log, {"pay.py": RETRY})
    git(repo, "commit", "--amend", "--no-edit")
    assert matches(onward, "HEAD") == [(log.ref, "subject")]
    git(repo, "commit", "--amend", "-m", "Other words")
    assert matches(onward, "HEAD") == [(log.ref, "time")]


def test_a_squash_names_each_session_and_the_main_author_first(onward, repo):
    small = writes(ClaudeLog(repo))
    commits(repo, small, {"pay.py": RETRY})
    text = CACHE + "cache.warm(from_disk=True)\n"
    large = writes(ClaudeLog(repo, start=small.clock + timedelta(minutes=20)), "cache.py", text)
    commits(repo, large, {"cache.py": text}, "Cache")
    git(repo, "reset", "--soft", "HEAD~2")
    git(repo, "commit", "-m", f"Payments (#4)\n\n* {SUBJECT}")
    assert matches(onward, "HEAD") == [(large.ref, "text"), (small.ref, "subject")]


@pytest.mark.parametrize("text", [RETRY, "n = 5\n"])
def test_a_commit_by_hand_is_matched_by_its_text(onward, repo, text):
    log = writes(ClaudeLog(repo), text=text)
    writes(ClaudeLog(repo), text=text, error=True, result="The user refused")
    writes(ClaudeLog(repo), text=CACHE)
    assert matches(onward, commit(repo, {"pay.py": text}, "wip")) == [(log.ref, "text")]


def test_the_writer_comes_before_the_session_that_only_committed(onward, repo):
    writer = writes(ClaudeLog(repo))
    committer = ClaudeLog(repo, start=writer.clock)
    made = commits(repo, committer, {"pay.py": RETRY})
    assert matches(onward, made) == [(writer.ref, "text"), (committer.ref, "hash")]


def test_a_persons_commit_is_not_credited_for_sharing_a_subject_and_a_file(onward, repo):
    log = writes(ClaudeLog(repo))
    commits(repo, log, {"pay.py": RETRY})
    found = onward.explain(committed(repo, log, {"pay.py": RETRY + CACHE}, SUBJECT, later=20))
    assert (found.items, found.note[:19]) == ([], "No session is known")


def test_files_and_times_alone_are_a_weak_match(onward, repo):
    writes(ClaudeLog(repo))
    found = onward.explain(commit(repo, {"pay.py": CACHE}))
    assert [(each.matched, each.weak) for each in found.items] == [("files", True)]
    assert found.note.startswith("No session is known")


def test_the_logs_answer_when_the_folder_and_the_logs_are_gone(onward, repo, user_home):
    loud = writes(ClaudeLog(repo))
    made = commits(repo, loud, {"pay.py": RETRY})
    quiet = ClaudeLog(repo).user("Go").run("git commit -qm 'Keep the last hundred answers'")
    later = ClaudeLog(repo, start=quiet.clock).user("What is new?")
    later.run("git log --oneline", "abc1234 Keep the last hundred ans...")
    onward.ingest()
    shutil.rmtree(user_home / ".claude")
    repo.rename(repo.with_name("elsewhere"))
    with Onward(cwd=user_home, project=str(repo)) as gone:
        assert matches(gone, made) == [(loud.ref, "hash")]
        assert matches(gone, "abc1234") == [(quiet.ref, "subject")]


def test_matches_reach_another_machine_by_sync_and_by_export(repo, tmp_path):
    here, synced, imported = (Machine(tmp_path / name, repo) for name in ("a", "b", "c"))
    log = writes(here.log())
    remote = bare_repository(tmp_path / "remote.git")
    for machine in (here, synced):
        machine.run("sync", "init", remote, "--history", "--yes")
        machine.sync()
    here.run("export", tmp_path / "all.json", "--history")
    imported.run("import", tmp_path / "all.json")
    for machine in (synced, imported):
        assert matches(machine, commit(machine.repo, {"pay.py": RETRY})) == [(log.ref, "text")]


def test_an_unknown_commit_and_a_shallow_clone_are_explained(onward, repo, tmp_path):
    assert "no commit abcdef12" in failure("explain", "abcdef12")["message"]
    assert "no commit HEAD~9" in failure("explain", "HEAD~9")["message"]
    old = commit(repo, {"pay.py": RETRY})
    commit(repo, {"cache.py": CACHE})
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "shallow")
    with Onward(cwd=tmp_path / "shallow") as shallow:
        assert "--unshallow" in shallow.explain("HEAD").note
        with pytest.raises(OnwardError, match="shallow"):
            shallow.explain(old)


def test_a_file_named_like_a_commit_is_the_file(onward, repo):
    log = writes(ClaudeLog(repo), "deadbeef")
    assert matches(onward, "deadbeef") == [(log.ref, "path")]


CAUSE = "Calls failed because the gateway drops one in ten."


@pytest.mark.parametrize(
    ("before", "closing", "body", "reason"),
    [
        ("Now I have the full picture. Let me implement all three changes.", CAUSE, "", CAUSE),
        (f"Now I have the full picture. {CAUSE} Let me fix it.", "Done.", "", CAUSE),
        ("Let me start with the backend.", "All 12 tests pass. Here's a summary:", "", None),
        ("", "Payments are tried five times.", f"\n\n{CAUSE}\n\nCo-Authored-By: An Agent", CAUSE),
    ],
)
def test_the_reason_tells_why_or_is_left_out(onward, repo, before, closing, body, reason):
    log = ClaudeLog(repo).user("Improve pay.py").assistant(before, "tool_use")
    log.tool("Write", {"file_path": log.spelled("pay.py"), "content": RETRY}).assistant(closing)
    made = committed(repo, log.user("Commit it"), {"pay.py": RETRY}, SUBJECT)
    log.run(f'git commit -am "{SUBJECT}{body}"', f"[main {made[:7]}] {SUBJECT}")
    assert onward.explain(made).items[0].reason == reason


def test_an_edit_of_part_of_a_line_is_matched_by_its_text(onward, repo):
    log = ClaudeLog(repo).user("Rename it")
    committed(repo, log, {"pay.py": RETRY}, "Retry", later=-60)
    edit = {"file_path": log.spelled("pay.py"), "old_string": "backoff", "new_string": "wait"}
    log.tool("Edit", edit | {"replace_all": True})
    made = commit(repo, {"pay.py": RETRY.replace("backoff", "wait")})
    assert matches(onward, made) == [(log.ref, "text")]
