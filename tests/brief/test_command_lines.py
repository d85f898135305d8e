from support.logs import ClaudeLog

COMMIT = "git commit -m \"$(cat <<'EOF'\n%s\nEOF\n)\""


def test_a_commit_that_went_through_later_is_not_still_failing(onward, repo):
    log = ClaudeLog(repo).user("Commit").run(COMMIT % "Fix" + " && git status", "refused", 1)
    assert "Still failing" in onward.context(log.ref).text
    log.run(COMMIT % "Fix it", "done", 0)
    assert "Still failing" not in onward.context(log.ref).text


def test_a_check_after_a_here_document_is_seen(onward, repo):
    log = ClaudeLog(repo).user("Go").run("cat > a.py <<E\nx\nE\npytest | tail", "1 failed", 0)
    assert "Still failing" in onward.context(log.ref).text
