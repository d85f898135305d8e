import pytest

from support.logs import ClaudeLog, CodexLog
from support.looking import handoff

GO_FAILS = "--- FAIL: TestFee (0.00s)\nFAIL\nFAIL\tshop/fees\t0.1s"
HOOK_FAILS = "$ npm test\n 1 fail\nhusky - pre-commit script failed (code 1)"


@pytest.fixture
def log(repo):
    return ClaudeLog(repo).user("Go")


def failing(onward, log):
    return [each.part for each in handoff(onward, log).failing]


def text(onward, log):
    return onward.context(log.ref).text


@pytest.mark.parametrize(
    "runs",
    [
        [("rtk bun run test", "", 2), ("bun run test", "", 0)],
        [("git add a", "", 1), ("rtk git add a", "", 0)],
        [("bun run lint", "", 1), ("bun run lint:fix | tail", "", 0)],
        [("bun run lint:fix", "", 1), ("bun run lint", "", 0)],
        [("go test ./...", GO_FAILS, 1), ("go test ./fees -run 'TestTax|TestFee'", "", 0)],
        [("pytest", "FAILED t/a.py::test_x - no", 1), ("pytest t/a.py", "", 0)],
        [("just test", GO_FAILS, 1), ("go test ./...", "ok  \tshop/fees\t0.1s", 0)],
        [("go build", "go: cannot find main module", 1), ("cd core && go build", "", 0)],
        [("npm test", "", 1), ("git commit -m x", HOOK_FAILS, 1), ("git commit -m x", "", 0)],
        [("git stash && pytest", "1 failed in 1s", 1), ("git stash pop", "", 0)],
        [("pytest", "<sandbox_violations>", 1)],
    ],
)
def test_what_was_mended_or_never_ran_is_not_failing(onward, log, runs):
    for run in runs:
        log.run(*run)
    assert failing(onward, log) == []


@pytest.mark.parametrize(
    ("first", "output", "later"),
    [
        ("bun run test:e2e", "", "bun run test:unit"),
        ("cargo test", "", "cargo check"),
        ("cargo test", "", "npm test"),
        ("go test ./...", GO_FAILS, "go test ./fees -run TestTax"),
        ("go test ./...", GO_FAILS, "go test ./tax"),
        ("pytest", "", "git commit -m 'Fix the test'"),
        ("pytest", "FAILED t/a.py::test_x - no\n9 failed in 1s", "pytest t/a.py"),
    ],
)
def test_a_pass_of_something_else_leaves_a_failure(onward, log, first, output, later):
    assert failing(onward, log.run(first, output, 1).run(later)) == [first]


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.edit("fees.go"),
        lambda log: log.run("gofmt -w ."),
        lambda log: log.run("git checkout main"),
        lambda log: log.run("python - <<E\nopen('a', 'w').write('')\nE"),
    ],
)
def test_a_failure_before_an_edit_is_not_called_still_failing(onward, log, change):
    assert "Still failing" in text(onward, log.run("go test ./...", GO_FAILS, 1))
    brief = text(onward, change(log))
    assert "Still failing" not in brief
    assert "files were edited since" in brief
    assert "TestFee" in brief


def test_a_rerun_with_a_hidden_result_makes_a_failure_unknown(onward, log):
    log.run("pytest", "", 1).edit("a.py").run("pytest | grep x", "x")
    assert failing(onward, log) == []
    assert "- `pytest`: result unknown" in text(onward, log)


def test_a_second_look_at_a_counted_failure_does_not_hide_it(onward, log):
    log.run("pytest | tail -1", "1 failed, 3 passed in 1s").run("pytest | grep x", "x")
    assert "### Still failing" in text(onward, log)


def test_stashing_the_work_and_bringing_it_back_is_no_edit(onward, log):
    log.run("pytest", "1 failed in 1s", 1).run("git stash && pytest | tail -1; git stash pop")
    assert "### Still failing" in text(onward, log)
    log.run("git stash").edit("a.py").run("git stash pop")
    assert "files were edited since" in text(onward, log)


def test_only_the_check_is_shown_of_a_line_that_changes_things(onward, log):
    brief = text(onward, log.run("git checkout -- . && go test ./...", GO_FAILS, 1))
    assert "`go test ./...` (exit 1" in brief
    assert "checkout -- ." not in brief
    assert "checkout -- ." not in text(onward, log.run("git checkout -- . && git merge x", "", 1))


def test_each_check_is_listed_once_with_those_still_to_run(onward, repo):
    log = ClaudeLog(repo).user(
        "Fix `build`, then run `just lint` and `pytest`. Never run `just e2e`."
    )
    brief = text(onward, log.run("pytest -q").run("pytest").edit("a.py").run("mypy ."))
    assert "- `mypy .`: exit 0\n- `pytest`: exit 0, but files changed since\n" in brief
    assert "not run: `just lint`\n" in brief


def test_a_command_of_any_name_is_a_test_if_it_prints_a_summary(onward, log):
    assert failing(onward, log.run("./zorp | tail", "3 examples, 1 failure")) == ["./zorp"]


def test_a_log_that_is_only_read_is_no_failure(onward, log):
    assert failing(onward, log.run("cat out.log", "3 examples, 1 failure")) == []


def test_a_subagents_edit_and_rerun_count(onward, log):
    child = log.run("pytest", "", 1).subagent("a1").user("Fix it").edit("a.py")
    assert handoff(onward, log).failing[0].edited_since
    child.run("pytest")
    assert failing(onward, log) == []


def in_background(log, command):
    started = "Command running in background with ID: b1. Output is being written to: /b1"
    return log.tool("Bash", {"command": command, "run_in_background": True}, started)


def test_a_background_run_gets_its_status_from_its_notification(onward, log):
    assert "- `pytest -q`: left running" in text(onward, in_background(log, "pytest -q"))
    log.assistant("Waiting.").user(
        "<task-notification><task-id>b1</task-id><status>failed</status><summary>Background"
        ' command "Tests" failed with exit code 1</summary></task-notification>'
    )
    assert failing(onward, log) == ["pytest -q"]


def test_a_background_run_gets_the_output_that_was_fetched_for_it(onward, log):
    fetched = (
        "<retrieval_status>success</retrieval_status><task_id>b1</task_id>"
        f"<exit_code>0</exit_code><output>\n{GO_FAILS}\n</output>"
    )
    in_background(log, "go test ./... | tail").tool("TaskOutput", {"task_id": "b1"}, fetched)
    assert "TestFee" in handoff(onward, log).failing[0].lines[0]


@pytest.mark.parametrize(
    ("so_far", "said"), [(GO_FAILS, "### Still failing"), ("ok  \tshop/fees\t0.1s", "left running")]
)
def test_a_check_that_is_still_running_can_have_failed_but_not_passed(onward, repo, so_far, said):
    output = f"Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n{so_far}"
    log = CodexLog(repo).user("Fix the fees").call("exec_command", {"cmd": "go test ./..."}, output)
    assert said in text(onward, log)
