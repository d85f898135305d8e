import pytest

from onward.shell import reports
from onward.shell.steps import steps_in
from onward.shell.verdicts import verdicts


def kinds(line):
    return [check.kind for step in steps_in(line) for check in step.checks]


CHECKS = {
    "test": [
        "zorp exec --quiet -- go test ./...",
        "rtk test bun run test",
        "docker compose -f ci.yml run --rm web bundle exec rspec spec/a_spec.rb",
        "./gradlew :app:testDebugUnitTest",
        "./mvnw -q clean test",
        "timeout 60 env A=1 uv run --with x python -m pytest",
        "python manage.py test shop",
        "bash scripts/run_tests.sh",
        "python tests/test_a.py",
        "vendor/bin/phpunit",
        "pnpm --filter web test:e2e",
        "cargo +nightly nextest run",
        "node --test",
        "php artisan test",
        "T='mix test'; $T",
        "nix develop -c just test",
        "docker exec app sh -c 'npm test'",
        "xcodebuild -scheme App test",
    ],
    "lint": ["npx eslint .", "cargo clippy", "cargo fmt --check", "ruff format --check ."],
    "types": ["yarn type-check", "npx tsc --noEmit", "poetry run mypy src"],
    "build": ["make -j4", "cmake --build out", "dotnet build", "cargo check", "npm run build:dev"],
    "all": ["just ci", "./check.sh", "mvn verify"],
}


@pytest.mark.parametrize(("kind", "line"), [(k, line) for k in CHECKS for line in CHECKS[k]])
def test_a_check_is_known_by_its_words_behind_any_launcher(kind, line):
    assert kinds(line) == [kind]


@pytest.mark.parametrize(
    "line",
    [
        *('git commit -m "fix test"', "grep test a", "cat test.py", "mkdir build", "test -f a"),
        *("rtk git checkout test", "npm ci", "pip install pytest", "./build/app", "cd tests"),
        *("gh pr checks", "kubectl -n test get pods", "pytest --version", "ruff format ."),
        *("npm run test:watch", "which mypy", "sudo rm -rf build", "app --env test", "make clean"),
        *("python app.py --mode test", "docker logs test", "go run ./cmd/lint", "rg -l x | wc -l"),
        *(
            "python tool.py tests/test_a.py",
            "black tests",
            "ruff format tests",
            "rake db:test:load",
        ),
    ],
)
def test_a_word_that_is_only_data_is_no_check(line):
    assert kinds(line) == []


def results(line, exit, output=""):
    return [each.result for each in verdicts(steps_in(line), exit, output).values()]


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        ("=== 3 passed, 1 xfailed in 0.1s ===", "=== 1 failed, 2 passed in 0.1s ==="),
        ("3 passed in 0.12s", "1 error in 0.12s"),
        ("Ran 3 tests in 0.1s\n\nOK", "Ran 3 tests in 0.1s\n\nFAILED (failures=1)"),
        ("error: logged\n 41 pass\n 0 fail", "error: logged\n 41 pass\n 2 fail"),
        ("Tests:       4 passed, 4 total", "Tests:       1 failed, 3 passed, 4 total"),
        ("      Tests  4 passed (4)", "      Tests  1 failed | 3 passed (4)"),
        ("  4 passing (9ms)", "  4 passing (9ms)\n  1 failing"),
        ("# pass 3\n# fail 0", "# pass 3\n# fail 1"),
        ("ok  \tapp/a\t0.1s", "ok  \tapp/a\t0.1s\nFAIL"),
        ("test result: ok. 3 passed; 0 failed;", "test result: FAILED. 2 passed; 1 failed;"),
        ("[INFO] Tests run: 3, Failures: 0, Errors: 0", "[ERROR] Tests run: 3, Failures: 1"),
        ("BUILD SUCCESSFUL in 2s", "BUILD FAILED in 2s"),
        ("3 examples, 0 failures", "3 examples, 1 failure"),
        (
            "3 runs, 5 assertions, 0 failures, 0 errors",
            "3 runs, 5 assertions, 0 failures, 1 errors",
        ),
        ("Passed!  - Failed:     0, Passed:     3", "Failed!  - Failed:     1, Passed:     2"),
        ("OK (3 tests, 5 assertions)", "Tests: 3, Assertions: 5, Failures: 1."),
        ("\t Executed 3 tests, with 0 failures (0 unexpected)", "Executed 3 tests, with 1 failure"),
        ("1 doctest, 3 tests, 0 failures", "3 tests, 1 failure"),
        ("100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3"),
        ("     Summary [   0.1s] 3 tests run: 3 passed", "Summary [ 0.1s] 3 tests run: 1 failed"),
        ("\x1b[32m3 passed\x1b[0m in 1s", "make: *** [Makefile:2: test] Error 1"),
    ],
)
def test_a_summary_decides_when_a_pipe_hides_the_status(passing, failing):
    assert results("zorp test | tail", 0, passing) == ["passed"]
    assert results("zorp test | tail", 0, failing) == ["failed"]


@pytest.mark.parametrize(
    ("line", "exit", "output", "expected"),
    [
        ("pytest | tail", 0, "error: logged by a test", ["unknown"]),
        ("pytest || true", 0, "", ["unknown"]),
        ("pytest | grep FAILED", 1, "", ["unknown"]),
        ("pytest &", 0, "", ["unknown"]),
        ("go test ./... | head -1", 0, "ok  \ta\t0.1s", ["unknown"]),
        ("set -o pipefail; pytest | tail", 1, "", ["failed"]),
        ("set -e; mypy .; pytest", 0, "", ["passed", "passed"]),
        ("mypy .; pytest", 0, "", ["unknown", "passed"]),
        ('tsc; echo "rc=$?"', 0, "rc=2", ["failed"]),
        ("tsc | tail; echo $?", 0, "0", ["unknown"]),
        ("tsc | tail; echo ${PIPESTATUS[0]}", 0, "0", ["passed"]),
        ("tsc && echo fine || echo broken", 0, "broken", ["failed"]),
        ("pytest > log; rc=$?; tail log; exit $rc", 1, "", ["failed"]),
        ("ruff check && pytest", 1, "1 failed in 1s", ["passed", "failed"]),
        ("ruff check && pytest", 1, "Found 2 errors.", ["failed", "not_run"]),
        ("pytest && git push", 1, "2 passed in 1s\nrejected", ["passed"]),
        ("cd gone && pytest", 1, "bash: cd: gone: No such file or directory", ["not_run"]),
        ("for d in a b; do pytest $d; done", 0, "1 failed in 1s\n1 passed in 1s", ["failed"]),
        ("pytest", 127, "", ["not_run"]),
        ("timeout 5 pytest", 124, "", ["unknown"]),
        ("pytest", 1, "bash: line 1: x: command not found\n1 failed in 1s", ["failed"]),
    ],
)
def test_a_status_belongs_to_the_command_that_gave_it(line, exit, output, expected):
    assert results(line, exit, output) == expected


def test_the_failing_test_and_its_reason_come_before_noise():
    noise = "".join(f"ld: warning: object {n}.o cannot be used\n" for n in range(30))
    output = f"{noise}--- FAIL: TestFee (0.00s)\n    fee_test.go:18: got 7\nFAIL\n{noise}"
    assert reports.telling_lines(output, 2) == [
        "--- FAIL: TestFee (0.00s)",
        "fee_test.go:18: got 7",
    ]
