"""The real agents, run by `make test-agents`. Without its variable nothing here is collected."""

import os
import shutil
from pathlib import Path

import pytest

from .agent import require_loopback_only
from .model import Model
from support.command import run

INSTALLED = os.environ.get("ONWARD_TEST_AGENTS")
collect_ignore_glob = [] if INSTALLED else ["test_*.py"]

# What the agents' own shell tools need. A system folder on PATH could hold somebody's real agent.
PROGRAMS = (
    "bash",
    "env",
    "uname",
    "ps",
    "ls",
    "mkdir",
    "rm",
    "sed",
    "grep",
    "head",
    "cut",
    "sleep",
)
FOUND = {name: shutil.which(name) for name in PROGRAMS}


@pytest.fixture
def install(repo, tmp_path, monkeypatch):
    """Give the scratch home these agents, all talking to one model, and set Onward up for them."""
    require_loopback_only()
    programs, temporary = tmp_path / "bin", tmp_path / "tmp"
    programs.mkdir()
    temporary.mkdir()
    for name, path in FOUND.items():
        if path:
            (programs / name).symlink_to(path)
    (programs / "node").symlink_to(Path(INSTALLED, "main/node_modules/.bin/node"))
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("SHELL", str(programs / "bash"))
    monkeypatch.setenv("TMPDIR", str(temporary))

    def install(*drivers, setup=True):
        for driver in drivers:
            command = Path(INSTALLED, driver.prefix, "node_modules/.bin", driver.name)
            (programs / driver.name).symlink_to(command)
        agents = [driver(model) for driver in drivers]
        if setup:
            run("setup", "--yes", "--no-model")
        return agents

    with Model() as model:
        yield install
