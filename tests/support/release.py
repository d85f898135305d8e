"""A small home with something of every kind, as this version stores it.

`make release-home` adds one to tests/trust/releases, where it is never changed again.
"""

import json
import os
import shutil
from pathlib import Path

import msgspec

from onward import Onward, __version__

from support.logs import ClaudeLog, CodexLog
from support.machines import bare_repository
from support.repos import git, make_repo

RELEASES = Path(__file__).parents[1] / "trust/releases"
PROJECT = "example.com/team/shop"
# These tell of the machine or the day, not of what is stored.
_PASSING = {"source_gone", "stale", "stale_files", "path", "score", "updated_at"}


def seen_by_a_user(onward):
    sessions = onward.sessions(subagents=True).items
    branches = onward.docs.status().branches
    found = {
        "sessions": [onward.show(each.ref, tools=True) for each in sessions],
        "handoff": onward.context(sessions[0].ref).handoff.failing,
        "memories": [onward.memory(each.ref) for each in onward.memories(status="all").items],
        "snapshots": onward.snapshots().items,
        "docs": {name: onward.docs.read("plan.md", branch=name).content for name in branches},
        "hits": sorted(hit.ref for hit in onward.search("cents", keyword=True).items),
        "labels": onward.labels().items,
    }
    return json.loads(
        msgspec.json.encode(found),
        object_hook=lambda record: {key: record[key] for key in record if key not in _PASSING},
    )


def _live(onward, repo):
    CodexLog(repo).turn("Add a price column", "Added, in cents.").ran("pytest", 0, "3 passed")
    log = ClaudeLog(repo).turn("Totals are off by one: 价格", "Rounding. Use cents.")
    log.subagent("a1").turn("Find the floats", "Two in cart.py.")
    log.user("Do it").edit("cart.py").run("pytest", "FAILED test_total", 1).limit()
    onward.forget(ClaudeLog(repo).turn("To be forgotten", "Yes.").ref)
    old = onward.remember("Money is a float", type="decision", tags="money")
    new = onward.remember("Money is in cents", supersedes=old.ref, files="README.md")
    onward.update(new.ref, importance=5, title="Cents")
    onward.remember("Answer briefly", type="preference", is_global=True)
    onward.forget(onward.remember("To be forgotten").ref)
    onward.handoff("Half done", todo=onward.remember("Migrate prices", type="todo").ref)
    onward.feedback(new.ref, "helpful", query="money")
    onward.docs.new()
    onward.docs.write("plan.md", "Cents everywhere\n", message="Plan")
    onward.docs.write("plan.md", "Decimals instead\n", branch="decimals")
    onward.configure({"brief.budget": 800})


def make(folder):
    """In a folder whose name says nothing of the machine, since paths are stored."""
    scratch = Path("/tmp/onward-release")
    scratch.mkdir()
    folder.mkdir(parents=True)
    path = os.path.dirname(shutil.which("git"))
    os.environ.clear()
    os.environ.update(HOME=str(scratch), PATH=path, GIT_CONFIG_NOSYSTEM="1")
    try:
        repo = make_repo(scratch / "shop", f"https://{PROJECT}")
        remote = bare_repository(scratch / "remote.git")
        with Onward(cwd=repo) as onward:
            _live(onward, repo)
            onward.export(folder / "export.json", history=True)
            onward.init_sync(remote, history=True, machine="laptop")
            onward.sync()
            onward.stop_sync()
            # Written in place, it would be hidden from git.
            shutil.copy(onward.backup(scratch).path, folder / "backup.zip")
            expected = json.dumps(seen_by_a_user(onward), indent=1, ensure_ascii=False)
        (folder / "expected.json").write_text(expected + "\n", encoding="utf-8")
        shutil.copy(RELEASES.parent / "surface.txt", folder)
        git(remote, "bundle", "create", folder / "remote.bundle", "--all")
        shutil.make_archive(folder / "home", "zip", scratch / ".onward")
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    make(RELEASES / __version__)
