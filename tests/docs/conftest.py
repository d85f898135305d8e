from pathlib import Path

import pytest

from onward import Onward

from support.repos import git

PLAN = "Goal\n\none\ntwo\nthree\nfour\nfive\n"


@pytest.fixture
def docs(onward):
    onward.docs.new()
    onward.docs.write("plan.md", PLAN, message="Plan")
    return onward.docs


@pytest.fixture
def checkout(docs):
    return Path(docs.status().path)


@pytest.fixture
def other(docs, repo):
    """The same docs from a second worktree of the project."""
    git(repo, "worktree", "add", "../second")
    with Onward(cwd=repo.parent / "second") as opened:
        opened.docs.status()
        yield opened.docs


@pytest.fixture
def edit():
    def replace(docs, old, new, message=None):
        docs.write("plan.md", docs.read("plan.md").content.replace(old, new), message=message)

    return replace
