import os
import shlex
import time
from pathlib import Path

import pytest

from onward.demo import demo_home

from support.command import ONWARD
from support.daemons import end_daemons_under
from support.examples import Example, differences, examples_in, match

ROOT = Path(__file__).parents[2]
# The team's page needs a hub, and is run with the hub's tests.
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if page.name != "team.md" and "```console" in page.read_text(encoding="utf-8")
]


@pytest.fixture
def sample_project(tmp_path, user_home, monkeypatch):
    """Its folder, and the names that the manual gives to the scratch paths."""
    command = tmp_path / "bin/onward"
    command.parent.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.join(ONWARD)} "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    # It is about noon, so that the latest sample session is today's.
    monkeypatch.setenv("TZ", f"NOON{time.gmtime().tm_hour - 12:+}")
    with demo_home() as onward:
        folder = Path(onward.root)
        monkeypatch.setenv("ONWARD_HOME", onward.home)
        yield folder, {onward.home: "~/.onward", str(folder.parent): "~", str(user_home): "~"}
        end_daemons_under(folder.parent)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples_print_what_they_show(page, sample_project):
    if found := differences(examples_in(page.read_text(encoding="utf-8")), *sample_project):
        pytest.fail("These print something else:\n\n" + "\n".join(found), pytrace=False)


def test_only_a_block_with_a_reason_is_left_out():
    block = "```console\n$ onward status\nFine\n```\n"
    assert examples_in(f"<!-- not run: it needs a server -->\n{block}") == []
    assert examples_in(f"<!-- not run: -->\n{block}") == [Example("onward status", "Fine\n")]


def test_gaps_times_and_random_ids_may_differ():
    shown = "Saved  m-1a2b3c4d just now\n...\nat 1a2b3c4, 2026-02-03 09:15"
    printed = "Saved m-ffffffff 2 minutes ago\n\none\ntwo\nat 0000000, 2027-11-30 23:59\n"
    assert match(shown, printed) == {"m-1a2b3c4d": "m-ffffffff", "1a2b3c4": "0000000"}


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("2 sessions", "3 sessions"),
        ("One", "One\nTwo"),
        ("", "Error"),
        ("One\n...\nTwo", "Two\nOne"),
        ("claude:7c1e52d4/1", "claude:00000000/1"),
    ],
)
def test_nothing_else_may_differ(shown, printed):
    assert match(shown, printed) is None
