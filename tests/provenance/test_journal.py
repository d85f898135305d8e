from datetime import UTC, datetime

from onward import Onward

from support.command import run
from support.logs import ClaudeLog, CodexLog
from support.repos import commit, git
from support.server import server

MONDAY, TUESDAY = (datetime(2026, 3, day, 12).astimezone(UTC) for day in (2, 3))
ON_TUESDAY = {"since": "2026-03-03", "until": "2026-03-03"}


def entries(replay):
    return [entry for day in replay.days for entry in day.entries]


def commits(log, subject, hash="abc1234", options=""):
    log.run(f'git commit {options} -m "{subject}"', f"[main {hash}] {subject}")


def cache_session(folder):
    log = ClaudeLog(folder, start=TUESDAY)
    log.user("Add an eviction policy to the response cache")
    log.edit("cache.py")
    commits(log, "Evict old responses")
    log.assistant("All tests pass. The cache now drops its oldest response first.")
    return log


def test_a_day_is_told_from_the_logs_when_the_folder_is_gone(user_home):
    cache_session(user_home / "gone")
    with Onward(cwd=user_home) as onward:
        onward.ingest()
    with Onward(cwd=user_home, project=user_home / "gone") as onward:
        replay = onward.replay(**ON_TUESDAY)
    [entry] = entries(replay)
    assert entry.asked == "Add an eviction policy to the response cache"
    assert entry.done == "The cache now drops its oldest response first."
    assert [(each.hash, each.subject) for each in replay.commits] == [
        ("abc1234", "Evict old responses")
    ]
    assert (replay.files, entry.left_open) == (["cache.py"], None)


def test_a_session_that_spans_days_counts_only_the_day_asked_for(onward, repo):
    first = CodexLog(repo, start=MONDAY).turn("Explain the retry backoff schedule", "It doubles.")
    first.clock = TUESDAY
    first.user("Describe the webhook signature scheme")
    first.limit()
    [entry] = entries(onward.replay(**ON_TUESDAY))
    assert entry.asked == "Describe the webhook signature scheme"
    assert entry.left_open == "cut off by a usage limit"
    [entry] = entries(onward.replay(since="2026-03-02", until="2026-03-02"))
    assert (entry.asked, entry.left_open) == ("Explain the retry backoff schedule", None)


def test_a_subagents_edits_and_commits_are_its_parents(onward, repo):
    log = ClaudeLog(repo, start=TUESDAY)
    log.user("Rename the billing module everywhere")
    helper = log.subagent("helper")
    helper.user("Rename it")
    helper.edit("billing.py")
    commits(helper, "Rename billing")
    [entry] = entries(onward.replay(**ON_TUESDAY))
    assert (entry.session, entry.files, len(entry.commits)) == (log.ref, ["billing.py"], 1)


def test_failed_amended_and_undone_commits_are_not_counted(onward, repo):
    log = cache_session(repo)
    commits(log, "Evict the oldest response", "def5678", "--amend")
    commits(log, "A mistake", "0123abc")
    log.run("git reset --hard HEAD~1")
    log.run('rtk git commit -m "Refused"', "FAILED: git commit\nlint errors")
    [entry] = entries(onward.replay(**ON_TUESDAY))
    assert [each.subject for each in entry.commits] == ["Evict the oldest response"]


def test_git_adds_the_users_own_commits_once_and_nobody_elses(onward, repo, monkeypatch):
    cache_session(repo)
    git(repo, "config", "user.email", "me@example.com")
    monkeypatch.setenv("GIT_AUTHOR_DATE", TUESDAY.isoformat())
    for subject, author in (("Evict old responses", "me"), ("By hand", "me"), ("Pulled", "other")):
        git(repo, "commit", "--allow-empty", "-m", subject, f"--author=A <{author}@example.com>")
    [day] = onward.replay(**ON_TUESDAY).days
    assert [each.subject for each in day.other_commits] == ["By hand"]
    assert day.entries[0].commits[0].hash == git(repo, "rev-parse", "HEAD~2").strip()


def test_all_projects_have_a_page_each(onward, repo, user_home):
    for folder in (repo, user_home / "other"):
        cache_session(folder)
    assert len(onward.replay(**ON_TUESDAY).days) == 1
    assert len({day.project for day in onward.replay(**ON_TUESDAY, all_projects=True).days}) == 2


def test_the_command_takes_a_day_and_says_less_of_each_in_a_week(repo):
    cache_session(repo)
    day = run("replay", "2026-03-03", cwd=repo).stdout
    assert "Tuesday 2026-03-03" in day
    assert "Add an eviction policy" in day and "Committed abc1234: Evict old responses" in day
    for later in (4, 5):
        ClaudeLog(repo, start=TUESDAY.replace(day=later)).turn("Explain the webhook scheme", "No.")
    week = run("replay", "--since", "2026-03-02", "--until", "2026-03-08", cwd=repo).stdout
    assert "Committed: Evict old responses" in week and "Add an eviction policy" not in week
    assert "not both" in run("replay", "today", "--since", "2h", cwd=repo, status=2).stderr


def test_discarded_edits_show_as_reverted_or_deleted(onward, repo):
    (repo / "README.md").write_text("edited")
    (repo / "draft.txt").write_text("new")
    first = onward.save_snapshot().ref
    git(repo, "checkout", "README.md")
    (repo / "draft.txt").unlink()
    second = onward.save_snapshot().ref
    for replay in (onward.replay(snapshot=first), onward.replay(snapshot=first, until=second)):
        assert {path: replay.remark(path) for path in replay.files} == {
            "README.md": "reverted",
            "draft.txt": "deleted",
        }


def test_an_end_changes_neither_the_first_commit_nor_the_deleted_mark(onward, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", MONDAY.isoformat())
    git(repo, "commit", "--amend", "--no-edit")
    monkeypatch.setenv("GIT_COMMITTER_DATE", TUESDAY.isoformat())
    (repo / "README.md").unlink()
    commit(repo, {"a.txt": "one"}, "Replace it")
    for until in (None, "2026-03-04", "today"):
        replay = onward.replay(since=TUESDAY, until=until)
        assert [each.subject for each in replay.commits] == ["Replace it"]
        assert (replay.deleted, replay.uncommitted_known) == (["README.md"], until != "2026-03-04")


def test_an_untracked_file_has_a_diff_of_its_own(onward, repo):
    (repo / "README.md").write_text("edited\n")
    (repo / "new.txt").write_text("new\n")
    assert "\ndiff --git a/new.txt b/new.txt\n" in onward.replay(diff=True).diff


def test_a_decision_superseded_after_the_end_does_not_look_live(onward):
    start = onward.save_snapshot().ref
    old = onward.remember("Use tabs", type="decision")
    onward.remember("A todo", type="todo")
    end = onward.save_snapshot().ref
    onward.remember("Use spaces", type="decision", supersedes=old.ref)
    [shown] = onward.replay(snapshot=start, until=end).memories
    assert (shown.content, shown.status) == ("Use tabs", "superseded")


def test_an_agent_reads_a_days_journal_of_its_own_project_only(repo):
    cache_session(repo)
    with server() as connection:
        day = connection.call("replay", **ON_TUESDAY)
        assert "## Tuesday 2026-03-03" in day and "Committed abc1234: `Evict old responses`" in day
        assert "all_projects" in connection.call("replay", all_projects=True, fails=True)


def test_a_lone_question_has_the_whole_line(repo):
    asked = "Review the changes in this branch and compare them with the release notes"
    CodexLog(repo, start=TUESDAY).turn(asked, "They agree.")
    assert asked in run("replay", "2026-03-03").stdout


def test_an_empty_list_of_sessions_names_its_filters(repo):
    cache_session(repo)
    shown = run("sessions", "--branch", "gone", "--since", "2026-03-03")
    assert "No sessions on branch gone in that period" in shown.stderr
