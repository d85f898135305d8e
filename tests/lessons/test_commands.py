import json

import pytest

from support.logs import ClaudeLog
from support.repos import commit

REFUSAL = "error: unrecognized subcommand 'bun'"


def session(folder, *runs):
    log = ClaudeLog(folder)
    log.user("Get on with the next feature.")
    for run in runs:
        log.run(*([run] if isinstance(run, str) else run))
    log.assistant("Done.")
    return log


def lines(onward):
    return [each.text for each in onward.lessons(kind="command").items]


def scripts(*names):
    return json.dumps({"scripts": dict.fromkeys(names, "true")})


@pytest.fixture
def elsewhere(onward):
    """A project whose folder is not on this machine, so that nothing fades."""
    return lambda: [each.text for each in onward.lessons(all_projects=True).items]


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("timeout 120 uv run pytest -q --tb=short 2>&1", "Test: `uv run pytest`."),
        ("UV_CACHE_DIR=/tmp/uv uv run pytest -p no:cacheprovider", "Test: `uv run pytest`."),
        ("python -m pytest --basetemp /tmp/x", "Test: `python -m pytest`."),
        ("env GOCACHE=/tmp/go go test -count=1 ./...", "Test: `go test ./...`."),
        ("DATABASE=test make test", "Test: `DATABASE=test make test`."),
        ("pytest tests/test_a.py::test_b -x", "Test: `pytest …`."),
        ("cargo test --workspace --offline", "Test: `cargo test --workspace`."),
        ("cargo clippy -- -D warnings", "Lint: `cargo clippy -- -D warnings`."),
        ("uv run ruff check --fix .", "Lint: `uv run ruff check .`."),
        ("mypy src/", "Type check: `mypy src/`."),
        ("cd web && pnpm build > /tmp/log", "Build: `pnpm build` in `web/`."),
        (
            "cd /work/shop/web && pnpm exec tsc --noEmit",
            "Type check: `pnpm exec tsc --noEmit` in `web/`.",
        ),
        ("./gradlew build -x test --no-daemon", "Build: `./gradlew build -x test`."),
        ("mise run check", "All checks: `mise run check`."),
        ("cargo run -- --port 80", "Run: `cargo run`."),
        ("npm run dev", "Run: `npm run dev`."),
        ("uv run uvicorn shop.app:app --port 9", "Run: `uv run uvicorn shop.app:app`."),
        ("python manage.py runserver", "Run: `python manage.py runserver`."),
    ],
)
def test_a_command_is_told_without_what_served_only_one_run(elsewhere, command, line):
    session("/work/shop", command)
    assert elsewhere() == [line]


@pytest.mark.parametrize(
    "run",
    [
        ("pytest", "1 failed in 0.1s", 1),
        ("cd /tmp/copy && pytest",),
        ("git commit -m 'make test'",),
        ("npm run migrate",),
        ("python /tmp/main.py",),
    ],
)
def test_what_never_passed_or_is_not_the_projects_is_no_lesson(elsewhere, run):
    session("/work/shop", run)
    assert elsewhere() == []


def test_many_spellings_make_one_line_with_the_whole_suite(elsewhere):
    session("/work/shop", "pytest tests/test_a.py", ("pytest -q | tail -3", "4 passed in 0.1s"))
    session("/work/shop", "pytest tests/test_a.py", "pytest -k price")
    assert elsewhere() == ["Test: `pytest`."]


def test_each_part_of_a_project_has_its_command_on_the_line(elsewhere):
    for _ in range(2):
        session("/work/shop", "cd api && pytest", "cd /work/shop/web && npm test")
    assert elsewhere() == ["Test: `pytest` in `api/`; `npm test` in `web/`."]


def test_a_form_that_keeps_failing_is_noted_and_found_by_its_error(onward, repo):
    commit(repo, {"package.json": scripts("test")})
    for _ in range(2):
        session(repo, ("rtk bun run test", REFUSAL, 2), "bun run test")
    [found] = onward.lessons(f"{REFUSAL}\n\nUsage: rtk", kind="command").items
    assert found.text == (
        "Test: `bun run test`. `rtk bun run test` keeps failing (unrecognized subcommand 'bun')."
    )
    assert onward.lessons("Segmentation fault").items == []


def test_a_failure_that_an_edit_or_a_way_round_the_sandbox_mended_is_not_noted(elsewhere):
    for _ in range(3):
        log = session("/work/shop", ("make test", "1 failed in 0.1s", 2))
        log.edit("shop.py")
        log.run("pytest")
        log.run("go vet ./...", "open /cache: operation not permitted", 1)
        log.run("GOCACHE=/tmp/go go vet ./...")
    assert elsewhere() == ["Test: `pytest`.", "Lint: `go vet ./...`."]


def test_a_new_habit_wins_over_a_longer_old_one(elsewhere):
    for command in ["npm test"] * 7 + ["pnpm test"] * 4:
        session("/work/shop", command)
    assert elsewhere() == ["Test: `pnpm test`."]


@pytest.mark.parametrize(
    ("command", "file", "before", "after"),
    [
        ("npm run lint", "package.json", scripts("lint"), scripts("test")),
        ("make lint", "Makefile", "lint test: x\n\ttrue\n", ".PHONY: lint\ntest:\n\tlint\n"),
        ("just lint", "justfile", "lint *args:\n  true\n", "lint-all:\n  true\n"),
        ("mise run lint", "mise.toml", "[tasks.lint]\n", "[tasks.test]\n"),
        ("./scripts/lint.sh", "scripts/lint.sh", "true", None),
        ("cargo clippy", "Cargo.toml", "[package]", None),
    ],
)
def test_a_command_fades_with_its_task_or_file(onward, repo, command, file, before, after):
    commit(repo, {file: "\ufeff" + before})
    session(repo, command)
    assert lines(onward) == [f"Lint: `{command}`."]
    (repo / file).write_text(after) if after else (repo / file).unlink()
    assert lines(onward) == []


def test_a_path_inside_the_project_is_told_from_the_commands_folder(elsewhere):
    session("/work/shop", "/work/shop/.venv/bin/pytest /work/shop/tests", "/opt/bin/mypy")
    assert elsewhere() == ["Test: `.venv/bin/pytest tests`."]
