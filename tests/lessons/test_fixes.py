import pytest

from onward.lessons import fixes
from onward.lessons.library import Library

from support.logs import ClaudeLog, CodexLog
from support.repos import commit

NO_YAML = "E   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.1s"
# The check, its error, the fix, that error in other circumstances, and a different error.
KNOWN = [
    (
        "pytest",
        NO_YAML,
        "pip install pyyaml",
        "  File \"/b/c.py\", line 9\nModuleNotFoundError: No module named 'yaml'",
        "E   ModuleNotFoundError: No module named 'redis'",
    ),
    (
        "pytest",
        "E   sqlite3.OperationalError: no such column: orders.discount\n1 failed in 0.2s",
        "python manage.py migrate",
        "django.db.utils.OperationalError: no such column: users.nick",
        "E   sqlite3.OperationalError: database is locked",
    ),
    (
        "pytest",
        "FAILED tests/test_a.py::test_a - KeyError: 'DATABASE_URL'\n1 failed in 0.2s",
        "export DATABASE_URL=sqlite://",
        "E   KeyError: 'DATABASE_URL'",
        "E   KeyError: 'STRIPE_KEY'",
    ),
    (
        "python scripts/report.py",
        "FileNotFoundError: [Errno 2] No such file or directory: '/a/shop/.env'",
        "cp .env.example .env",
        "FileNotFoundError: [Errno 2] No such file or directory: '/home/b/.env'",
        "FileNotFoundError: [Errno 2] No such file or directory: '/a/shop/data.csv'",
    ),
    (
        "pytest",
        "E   RuntimeError: fixture cache 3fa85f64 is stale for run 1812 (user alice)\n"
        "1 failed in 1s",
        "./scripts/refresh.sh",
        "E   RuntimeError: fixture cache deadbeef is stale for run 7 (user bob)",
        "E   RuntimeError: fixture cache 3fa85f64 is locked",
    ),
    (
        "npm test",
        "Error: connect ECONNREFUSED 127.0.0.1:5432\nTests: 1 failed, 1 total",
        "docker compose up -d db",
        "2026-01-02T10:11:12Z Error: connect ECONNREFUSED ::1:55012",
        "Error: connect ECONNREFUSED 127.0.0.1:6379",
    ),
    (
        "npx tsc",
        "src/a.ts(3,9): error TS2339: Property 'coupon' does not exist on type 'PrismaClient'.",
        "npx prisma generate",
        "lib/b.ts:30:1 - error TS2339: Property 'refund' does not exist on type 'PrismaClient'.",
        "src/a.ts(3,9): error TS2339: Property 'lenght' does not exist on type 'string'.",
    ),
    (
        "npm test",
        "  ● Test suite failed to run\n    Cannot find module '../gen/api' from 'src/a.test.ts'",
        "npm run codegen",
        "Error: Cannot find module '/b/shop/gen/api'",
        "  ● Test suite failed to run\n    Cannot find module './utils' from 'src/a.test.ts'",
    ),
    (
        "npm install",
        "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree",
        "npm install --legacy-peer-deps",
        "npm error ERESOLVE unable to resolve dependency tree",
        "npm ERR! code E404\nnpm ERR! 404 Not Found - GET https://example.com/left",
    ),
    (
        "go test ./...",
        "api/server.go:14:9: undefined: pb.RefundRequest\nFAIL\tshop/api [build failed]",
        "make proto",
        "cmd/main.go:4:1: undefined: pb.Coupon",
        "api/server.go:14:9: undefined: total",
    ),
    (
        "go build ./...",
        "a.go:4:2: missing go.sum entry for module providing package example.com/x/y; to add:",
        "go mod tidy",
        "b/c.go:9:2: missing go.sum entry for module providing package example.com/q/r; to add:",
        "a.go:4:2: no required module provides package example.com/other/z; to add it:",
    ),
    (
        "cargo test",
        "error[E0432]: unresolved import `serde_json`\n --> src/a.rs:1:5",
        "cargo add serde_json",
        "error[E0432]: unresolved import `serde_json`\n --> lib/b.rs:7:5",
        "error[E0432]: unresolved import `tokio`\n --> src/a.rs:1:5",
    ),
    (
        "cargo fmt --check",
        "Diff in /a/src/main.rs:4:\n-fn a( ){}\n+fn a() {}",
        "cargo fmt",
        "Diff in /b/src/lib.rs at line 90:",
        "error: expected one of `!` or `::`, found `a`",
    ),
    (
        "cargo test",
        "thread 'db::opens' panicked at src/db.rs:4:9:\nDATABASE_URL must be set: NotPresent",
        "source .env",
        "thread 'api::lists' panicked at src/api.rs:40:1:\nDATABASE_URL must be set: NotPresent",
        "thread 'db::opens' panicked at src/db.rs:4:9:\nREDIS_URL must be set: NotPresent",
    ),
    (
        "mvn test",
        "[ERROR] /a/Cart.java:[3,25] package com.shop.proto does not exist\n[INFO] BUILD FAILURE",
        "mvn generate-sources",
        "Order.java:8: error: package com.shop.proto does not exist",
        "[ERROR] /a/Cart.java:[3,25] package org.slf4j does not exist\n[INFO] BUILD FAILURE",
    ),
    (
        "mvn test",
        "[ERROR] Failed to execute goal org.apache:compiler:3.1:compile (default) on project shop:"
        " Fatal error compiling: invalid target release: 21 -> [Help 1]",
        "export JAVA_HOME=/opt/jdk21",
        "[ERROR] Failed to execute goal org.apache:compiler:3.8:compile (main) on project api:"
        " Fatal error compiling: invalid target release: 21 -> [Help 1]",
        "[ERROR] Failed to execute goal org.apache:surefire:3.1:test (default) on project shop:"
        " There are test failures.",
    ),
    (
        "./gradlew test",
        "* What went wrong:\nExecution failed for task ':test'.\n"
        "> SDK location is not set\nBUILD FAILED",
        "export ANDROID_HOME=/opt/sdk",
        "Execution failed for task ':app:lint'.\n> SDK location is not set",
        "Execution failed for task ':test'.\n> There were failing tests. See the report at: file:///a",
    ),
    (
        "bundle exec rspec",
        "ActiveRecord::PendingMigrationError:\n  Migrations are pending. To resolve this, run:",
        "bin/rails db:migrate",
        "Migrations are pending. To resolve this, run:",
        "ActiveRecord::RecordInvalid:\n  Validation failed: Name can't be blank",
    ),
    (
        "bundle exec rake test",
        "Could not find gem 'pg (~> 1.5)' in locally installed gems.",
        "bundle install",
        "Could not find gem 'pg (~> 1.6)' in locally installed gems.",
        "a.rb:1:in `require': cannot load such file -- nokogiri (LoadError)",
    ),
    (
        "make",
        "src/a.c:2:10: fatal error: zlib.h: No such file or directory\nmake: *** [a.o] Error 1",
        "apt-get install -y zlib1g-dev",
        "lib/b.c:9:10: fatal error: 'zlib.h' file not found",
        "src/a.c:2:10: fatal error: png.h: No such file or directory\nmake: *** [a.o] Error 1",
    ),
    (
        "make test",
        "/bin/sh: 1: protoc: not found\nmake: *** [Makefile:3: test] Error 127",
        "brew install protobuf",
        "bash: protoc: command not found",
        "bash: jq: command not found",
    ),
    (
        "ruff format --check .",
        "Would reformat: src/a.py\n1 file would be reformatted",
        "ruff format .",
        "Would reformat: lib/b.py",
        "src/a.py:1:8: F401 [*] `os` imported but unused",
    ),
]


def session(folder, *steps):
    """A step is a command that works, a path that is edited, or the arguments of `run`."""
    log = ClaudeLog(folder)
    log.user("Get the checks to pass.")
    for step in steps:
        if isinstance(step, tuple):
            log.run(*step)
        elif " " not in step and step.endswith((".py", ".go")):
            log.edit(step)
        else:
            log.run(step)
    log.assistant("Done.")
    return log


def listed(onward, text=None):
    return [each.text for each in onward.lessons(text, kind="fix", all_projects=True).items]


def pushed(onward, output):
    [project] = {each.project for each in onward.sessions(all_projects=True).items}
    library = Library(onward._caller, project)
    library.learn()
    return [each.text for each in fixes.for_failure(library, output)]


@pytest.mark.parametrize(("check", "error", "fix", "again", "other"), KNOWN)
def test_an_error_is_known_again_and_another_is_not(onward, check, error, fix, again, other):
    rerun = [] if fix.startswith(check) else [check]
    session("/work/shop", (check, error, 1), "git status", "cat README.md", fix, *rerun)
    [text] = listed(onward)
    assert f"`{fix}`" in text and "README" not in text
    painted = "".join(f"\x1b[31m{line}\x1b[0m\r\n" for line in again.splitlines())
    assert pushed(onward, painted) == listed(onward, painted) == [text]
    assert pushed(onward, other) == listed(onward, other) == []


def test_an_attempt_after_which_the_error_stayed_is_left_out(onward):
    failure = ("pytest", NO_YAML, 1)
    session("/work/shop", failure, "pip install yml", failure, "pip install pyyaml", "pytest")
    assert listed(onward) == [
        "`pytest` failed with “ModuleNotFoundError: No module named 'yaml'”."
        " It passed after running `pip install pyyaml`."
    ]


@pytest.mark.parametrize(
    "rest",
    [
        ["pip install pyyaml"],
        ["pytest"],
        ["pip install pyyaml", "ruff check ."],
        ["pip install pyyaml", "pytest tests/test_other.py"],
        ["pip install pyyaml", ("pytest | tail -1", "1 failed in 0.2s")],
        ["UV_CACHE_DIR=/tmp/uv pytest"],
        ["mkdir -p /tmp/cache", "export XDG_CACHE_HOME=/tmp/cache", "sudo pytest"],
        ["pytest -p no:cacheprovider --basetemp /tmp/t -q"],
    ],
)
def test_without_a_remedy_and_a_pass_of_the_same_check_there_is_no_fix(onward, rest):
    session("/work/shop", ("pytest", NO_YAML, 1), *rest)
    assert listed(onward) == listed(onward, NO_YAML) == []


def test_getting_round_a_sandbox_is_no_fix(onward):
    denial = "open /home/a/.cache/go-build/1f: operation not permitted"
    log = CodexLog("/work/shop")
    log.user("Run the tests.")
    log.ran("go test ./...", 1, denial)
    log.ran("go clean -cache")
    log.ran("env GOCACHE=/tmp/go go test ./...", 0, "ok  \tshop\t0.1s")
    assert listed(onward) == listed(onward, denial) == []


def test_what_a_passing_run_prints_is_no_error(onward):
    noise = "ERROR: payment gateway refused the card"
    session("/work/shop", ("pytest", f"{noise}\n3 passed in 0.1s"))
    error = "E   RuntimeError: the schema is out of date"
    session("/work/shop", ("pytest", f"{noise}\n{error}\n1 failed in 1s", 1), "make db", "pytest")
    [text] = listed(onward)
    assert "schema is out of date" in text
    assert pushed(onward, noise) == []


def test_a_test_written_first_is_not_listed_but_its_error_is_found(onward):
    error = "E   AssertionError: assert 0 == 90\nFAILED tests/test_cart.py::test_discount"
    session("/work/shop", "tests/test_cart.py", ("pytest", error, 1), "cart.py", "pytest")
    assert listed(onward) == []
    [text] = listed(onward, error)
    assert "editing cart.py" in text
    assert pushed(onward, error.replace("test_discount", "test_tax")) == []


def test_a_slip_mended_in_one_file_is_not_brought_up_for_another(onward):
    error = 'cart.go:4:2: "bytes" imported and not used'
    session("/work/shop", "cart.go", ("go build", error, 1), "cart.go", "go build")
    assert len(pushed(onward, error)) == 1
    assert pushed(onward, error.replace("cart", "tax")) == []


@pytest.mark.parametrize(
    ("check", "error"),
    [
        ("ruff check", "{0}.py:3:1: T201 `print` found in {0}"),
        ("ruff check", "T201 `print` found\n --> {0}.py:3:1"),
        ("npx eslint .", "/a/{0}.py\n  3:1  error  '{0}' is never used  no-unused-vars"),
        ("golangci-lint run", "{0}.go:3:1: Error return value of `{0}` is not checked (errcheck)"),
        ("rubocop", "{0}.rb:3:1: C: [Correctable] Style/StringLiterals: Prefer single quotes."),
        ("cargo clippy", "error: `{0}` is unneeded\n = help: see https://x/rust-clippy/a#no_need"),
        ("make lint", "{0}.c:3:1: error: unused variable '{0}' [-Werror=unused-variable]"),
    ],
)
def test_a_lint_rule_is_listed_once_it_trips_again_with_how_it_was_met(onward, check, error):
    for name, expected in (("cart", 0), ("tax", 1)):
        log = session("/work/shop", f"{name}.py", (check, error.format(name), 1))
        edit = {"old_string": "print(a)", "new_string": "log(a)"}
        log.tool("Edit", {"file_path": f"/work/shop/{name}.py", **edit})
        log.run(check)
        assert len(listed(onward)) == expected
    [text] = pushed(onward, error.format("refund"))
    assert "`print(a)` became `log(a)`" in text


def test_a_launcher_that_refuses_is_named(onward):
    refusal = "error: unrecognized subcommand 'bun'"
    session("/work/shop", ("rtk bun run test 2>&1 | tail", refusal), "bun run test")
    assert "without `rtk`, as `bun run test`" in pushed(onward, refusal)[0]
    assert pushed(onward, refusal.replace("bun", "tset")) == []


def test_a_fix_fades_with_its_files(onward, repo):
    commit(repo, {"settings.py": "", "main.py": ""})
    error = "E   RuntimeError: no currency is configured\n1 failed in 1s"
    session(repo, ("pytest", error, 1), "settings.py", "pytest")
    assert len(listed(onward)) == 1
    (repo / "settings.py").unlink()
    assert listed(onward) == []


@pytest.mark.parametrize(
    "removal", ["rm -f .git/index.lock", "git clean -fdx", "rm -rf ~/.m2", "rm -rf *"]
)
def test_a_remedy_that_may_lose_work_is_not_passed_on(onward, repo, removal):
    error = "fatal: Unable to create '.git/index.lock': File exists."
    session(repo, ("git commit -m a", error, 128), removal, "git commit -m a")
    assert listed(onward) == pushed(onward, error) == []


@pytest.mark.parametrize(
    ("folder", "said"),
    [
        ("tmp/run-81xQ", "removing a leftover folder in `tmp/`"),
        (".cache/build", "running `rm -rf .cache/build`"),
    ],
)
def test_a_removal_is_told_with_a_caution_and_without_a_random_name(onward, repo, folder, said):
    error = f"error: Cannot find module 'react' from '{folder}/a.test.ts'"
    session(repo, ("bun test", error, 1), f"rm -rf {folder}", "bun test")
    [text] = listed(onward)
    assert text.endswith(f"after {said}. Check first that nothing still needs it.")


def test_a_long_command_is_told_by_what_was_put_in_front(onward):
    check = f"go test ./cart -run {'|'.join(['TestDiscountIsApplied'] * 9)!r}"
    session("/work/shop", (check, "zsh: command not found: go", 127), f"mise exec -- {check}")
    [text] = listed(onward)
    assert text.startswith("`go test ./cart …` failed")
    assert text.endswith("It passed with `mise exec --` in front.")
