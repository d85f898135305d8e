"""Checks as they are run in projects of many languages."""

import pytest

from support.logs import ClaudeLog
from support.looking import handoff

PYTEST = "FAILED tests/test_a.py::test_two - assert 1 == 2\n=== 1 failed, 11 passed in 0.3s ==="
JEST = "Test Suites: 1 failed, 3 passed, 4 total\nTests:       1 failed, 20 passed, 21 total"
CARGO = "test parse::empty ... FAILED\ntest result: FAILED. 2 passed; 1 failed; 0 ignored"
RSPEC = "14 examples, 1 failure\n\nrspec ./spec/user_spec.rb:12 # User is valid"


@pytest.fixture
def log(repo):
    return ClaudeLog(repo).user("Go")


@pytest.mark.parametrize(
    ("first", "output", "later", "its_output"),
    [
        ("pytest", PYTEST, "pytest tests/test_b.py", ""),
        ("pytest", PYTEST, "pytest --deselect tests/test_a.py::test_two", ""),
        ("pytest", PYTEST, "pytest | grep assert", "assert 1 == 2"),
        ("cargo test -p core", CARGO, "cargo test -p cli", ""),
        ("cargo test", CARGO, "cargo test x", "test result: ok. 0 passed; 3 filtered out"),
        ("nx test api", JEST, "nx test web", ""),
        ("yarn workspace api test", JEST, "yarn workspace web test", ""),
        ("make -C api test", PYTEST, "make -C web test", ""),
        ("zorp api pytest", PYTEST, "zorp worker pytest", "3 passed in 1s"),
        ("tox -e py39", PYTEST, "tox -e lint", ""),
        ("ctest -R parser", "", "ctest -R lexer", ""),
        ("./gradlew test", "", "./gradlew build -x test", ""),
        ("mvn clean install", "", "mvn install -DskipTests", ""),
        ("dotnet format --verify-no-changes", "", "dotnet test", ""),
    ],
)
def test_a_run_of_other_tests_leaves_it_still_failing(
    onward, log, first, output, later, its_output
):
    log.run(first, output, 1).run(later, its_output)
    assert f"`{first}`" in onward.context(log.ref).text.partition("Still failing")[2]


@pytest.mark.parametrize(
    ("first", "output", "later", "its_output"),
    [
        ("pytest", PYTEST, "pytest --lf", "1 passed in 1s"),
        ("make test", PYTEST, "pytest", "12 passed in 1s"),
        ("pytest tests/test_a.py", PYTEST, "git rm tests/test_a.py", ""),
        ("black --check .", "", "black .", ""),
        ("npx prettier --check .", "", "npx prettier --write .", ""),
        ("cargo check", "", "cargo build", ""),
        ("pytest", PYTEST, "coverage run -m pytest", ""),
        ("mypy src", "", "make lint", "mypy src\nSuccess: no issues found in 9 source files"),
        ("./manage.py test shop.tests.A", "", "./manage.py test shop", ""),
        ("cargo test -p core", CARGO, "cargo test --workspace", ""),
        ("bazel test //pkg:a_test", "", "bazel test //pkg/...", ""),
        ("npm run lint", "", "yarn lint", ""),
        ("cargo test", CARGO, "cargo nextest run", ""),
        ("cargo test", CARGO, "cargo test parse::empty", ""),
        ("./mvnw test -Dtest=AppTest", "", "mvn clean verify", ""),
        ("./gradlew :app:test", "", "./gradlew test", ""),
        ("rspec", RSPEC, "rspec spec/user_spec.rb:12", ""),
        ("(cd api && npm test)", JEST, "npm --prefix api test", ""),
    ],
)
def test_another_spelling_mends_a_failure(onward, log, first, output, later, its_output):
    log.run(first, output, 1).edit("a.py").run(later, its_output)
    assert handoff(onward, log).failing == []


@pytest.mark.parametrize(
    "run",
    [
        ("timeout 60 pytest", "..", 124),
        ("cargo test", "error: failed to download\n  Could not resolve host: a.example", 101),
        ("uv run pytest", "error: failed to open file: Operation not permitted (os error 1)", 2),
        ("docker compose exec web pytest", 'service "web" is not running', 1),
        ("pytest -k nothing", "12 deselected in 0.1s", 5),
        ("rubocop -A | tail", "2 files inspected, 1 offense detected, 1 offense corrected", 0),
        ("make test | tail", "ok 3 - reports that the build failed", 0),
    ],
)
def test_a_check_that_found_no_fault_is_not_failing(onward, log, run):
    assert handoff(onward, log.run(*run)).failing == []


def test_a_failure_while_the_work_was_stashed_is_not_the_works(onward, log):
    log.run("git stash").run("pytest", PYTEST, 1).run("git stash pop")
    assert handoff(onward, log).failing == []


@pytest.mark.parametrize("line", ["vulture tests", "radon cc tests", "pytest /tmp/test_repro.py"])
def test_a_one_off_that_sounds_like_a_check_is_moved_past(onward, log, line):
    assert handoff(onward, log.run(line, "", 1).run("make")).failing == []


@pytest.mark.parametrize(
    "output",
    [
        "  py311: FAIL code 1 (2.1 seconds)\n  evaluation failed :( (2.2 seconds)",
        "[error] Failed: Total 5, Failed 1, Errors 0, Passed 4",
        "Executed 3 out of 3 tests: 2 tests pass and 1 fails locally.",
        "Failed:    web#build\n\n ERROR  run failed: command exited (1)",
        "E   ImportError: cannot import name 'a'",
        "[ERROR] /a/A.java:[3,1] cannot find symbol",
        "00:03 +11 -1: Some tests failed.",
        "Ran 4 tests containing 9 assertions.\n1 failures, 0 errors.",
        "FAIL Required test coverage of 90% not reached.\n12 passed in 1s",
        "src/a.py:1:1: F401 'os' imported but unused",
    ],
)
def test_a_piped_check_that_signs_off_with_a_failure_is_failing(onward, log, output):
    failing = handoff(onward, log.run("zorp test | tail", output)).failing
    assert [each.part for each in failing] == ["zorp test"]


@pytest.mark.parametrize(
    ("line", "exit", "shown"),
    [
        ("docker compose down -v && docker compose up", 1, "`docker compose …`"),
        ("git push --force && gh pr create", 1, "`git push …; gh pr …`"),
        ("git -C a checkout x && git -C a merge y", 0, "`git checkout …; git merge …`: exit 0"),
    ],
)
def test_a_line_that_is_unsafe_to_repeat_is_only_outlined(onward, log, line, exit, shown):
    brief = onward.context(log.run(line, "a line of output. " * 9, exit).ref).text
    assert shown in brief
    assert line not in brief


def test_a_run_without_the_features_that_failed_does_not_clear_it(onward, log):
    log.run("cargo test --all-features", CARGO, 101).run("cargo test", "")
    assert [each.command for each in handoff(onward, log).failing] == ["cargo test --all-features"]
    log.run("cargo test --all-features", "")
    assert handoff(onward, log).failing == []
