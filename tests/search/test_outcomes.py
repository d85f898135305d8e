from datetime import UTC, datetime, timedelta

import pytest

from support.command import ask, run
from support.logs import ClaudeLog

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
COMMIT = 'git commit -m "Cache prices"', "[main abc1234] Cache prices"
LATER = datetime.now(UTC) + timedelta(hours=1)


def outcome(onward, query="memcached"):
    return onward.search(query).items[0].outcome


def cached(repo):
    log = ClaudeLog(repo).user("Speed up the prices").edit("src/cache.py")
    return log.assistant("Prices are in memcached now").user("Go on")


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("git add src/cache.py", "ls", "committed"),
        ("cd src && git add .", "ls", "committed"),
        ("git add -A", "git revert --no-edit abc1234", "reverted"),
        ("git add -A", "git revert --no-edit HEAD", "reverted"),
        ("git add -A", "git revert --no-edit 9999999", "committed"),
        ("git add -A", "git reset --hard HEAD~1", None),
        ("git restore src/cache.py", "ls", "reverted"),
        ("git checkout -- src", "ls", "reverted"),
        ("git checkout main", "ls", None),
        ("git add README.md", "ls", None),
        ("git add -p src/cache.py", "ls", None),
        ("git add -A && git restore --staged src/cache.py", "ls", None),
        ("git stash && git add -A", "ls", None),
        ("git -C /elsewhere add -A", "ls", None),
    ],
)
def test_a_hit_says_what_git_did_with_its_edits(onward, repo, before, after, status):
    cached(repo).run(before).run(*COMMIT).run(after, '[main def5678] Revert "It"')
    found = outcome(onward)
    assert (found and found.status) == status


def test_a_commit_that_failed_is_no_outcome(onward, repo):
    cached(repo).run('git commit -am "Cache prices"', "hook failed", 1)
    assert outcome(onward) is None


def test_work_split_over_commits_is_not_credited_to_the_last(repo):
    log = ClaudeLog(repo).user("Use memcached").edit("cache.py").edit("README.md")
    log.run("git add cache.py").run(*COMMIT).run("git commit -m Docs README.md")
    assert "committed in 2 commits" in run("search", "memcached").stdout


def test_a_revert_in_another_session_counts(onward, repo):
    cached(repo).run("git add -A").run(*COMMIT)
    ClaudeLog(repo, start=LATER).user("Undo").run("git revert abc1234", "[main def5678] Revert")
    assert outcome(onward).status == "reverted"


def test_edits_that_were_redone_before_the_commit_are_only_changed(onward, repo):
    cached(repo).edit("src/cache.py").run("git add -A").run(*COMMIT)
    assert outcome(onward).status == "changed"


def test_the_terminal_and_json_give_the_commit_and_later_changes(repo):
    cached(repo).run("git add -A").run(*COMMIT)
    ClaudeLog(repo, start=LATER).user("Tidy").edit("src/cache.py")
    found = ask("search", "memcached")["items"][0]["outcome"]
    assert (found["text"], found["changed_files"]) == ("Cache prices", ["src/cache.py"])
    printed = run("search", "memcached").stdout
    assert "committed in abc1234" in printed and "1 file edited again since" in printed


def test_a_plan_is_refused_only_if_the_session_went_on(onward, repo):
    log = ClaudeLog(repo).user("Plan it")
    log.tool("ExitPlanMode", {"plan": "Use memcached"}, REFUSAL, error=True)
    assert outcome(onward) is None
    log.user("Keep it in the process")
    assert outcome(onward).status == "refused"


@pytest.mark.parametrize(
    ("answer", "objects"),
    [("No, keep SQLite", True), ("Let's not", True), ("No problem", False), ("Now do it", False)],
)
def test_an_objection_to_a_reply_is_quoted(onward, repo, answer, objects):
    ClaudeLog(repo).turn("What next?", "I would add memcached").user(answer)
    found = outcome(onward)
    assert (found and found.text) == (answer if objects else None)


def test_a_hit_that_misses_most_of_the_query_is_weak(onward, repo):
    cached(repo)
    assert not onward.search("why are prices in memcached").items[0].weak
    assert not onward.search("emcache").items[0].weak
    assert onward.search("saffron prices").items[0].weak
    assert "weak match" in run("search", "saffron prices").stdout


def test_a_person_is_told_which_other_project_has_a_match(repo):
    (other := repo.parent / "bakery").mkdir()
    cached(other)
    assert "matches in bakery" in run("search", "memcached").stderr
    assert "bakery" not in run("search", "saffron prices").stderr
