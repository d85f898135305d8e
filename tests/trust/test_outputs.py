"""Files that a person names are private, and take the place of nothing else."""

import stat
import subprocess
from pathlib import Path

import pytest

from support.command import ONWARD, ask, failure, run
from support.repos import git


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_a_plain_backup_goes_to_a_private_folder_outside_the_project(repo, user_home):
    run("remember", "A pelican")
    file = Path(ask("backup")["path"])
    assert file.parent == user_home / "onward-backups"
    assert (mode_of(file.parent), mode_of(file)) == (0o700, 0o600)


@pytest.mark.parametrize("path", [".", "deep/er/all [1].zip"])
def test_git_does_not_add_a_backup_that_is_put_in_the_worktree(repo, path):
    run("remember", "A pelican")
    assert Path(ask("backup", path)["path"]).is_relative_to(repo)
    assert git(repo, "status", "--porcelain") == ""


def test_a_brief_replaces_an_earlier_one_and_is_private(repo):
    run("context", "--output", "brief.md")
    assert mode_of("brief.md") == 0o600
    Path("brief.md").chmod(0o644)
    run("remember", "A pelican")
    run("context", "--output", "brief.md")
    assert ("pelican" in Path("brief.md").read_text(), mode_of("brief.md")) == (True, 0o600)


@pytest.mark.parametrize("text", ["My notes", "{}My notes", "My notes\n{}"])
def test_a_brief_replaces_other_text_only_when_told_to(repo, text):
    Path("notes.md").write_text(text := text.format(run("context").stdout))
    assert failure("context", "-o", "notes.md", status=2)["code"] == "confirmation_required"
    assert Path("notes.md").read_text() == text
    run("context", "-o", "notes.md", "--yes")
    assert "My notes" not in Path("notes.md").read_text()


def test_a_brief_can_be_written_to_a_pipe(repo):
    assert run("context", "-o", "/dev/stdout").stdout.startswith("# Onward brief")


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("remember -", 1, "20,000 characters"),
        ("handoff -", 1, "20,000 characters"),
        ("todo add -", 1, "20,000 characters"),
        ("serve", 1, "64 MiB"),
        ("hook claude", 0, ""),
    ],
)
def test_endless_input_is_refused(repo, command, status, said):
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(
            [*ONWARD, *command.split()], stdin=endless, capture_output=True, text=True, check=False
        )
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
    assert "Traceback" not in done.stderr


def test_an_export_does_not_replace_a_text_that_mentions_exports(repo):
    Path("notes.md").write_text("How to read an onward-export file")
    assert failure("export", "notes.md", status=2)["code"] == "confirmation_required"


@pytest.mark.parametrize("name", [".onward", "named"])
def test_a_home_that_was_made_by_hand_for_its_config_becomes_private(repo, user_home, name):
    (home := user_home / name).mkdir(mode=0o755)
    (home / "config.toml").write_text("discover = false")
    run("docs", "new", *(["--home", home] if name == "named" else []))
    assert mode_of(home) == 0o700
