"""After SIGKILL at any point, the stores are intact and the next run ends as a clean one would."""

import json
import random
import shutil
import subprocess
import sys

import apsw
import pytest

from onward import Onward

from support import killing
from support.command import ask, run
from support.contents import assert_intact, contents
from support.logs import ClaudeLog
from support.looking import tree
from support.machines import bare_repository
from support.repos import git

KILLS = 5


@pytest.fixture
def survives(user_home, home, tmp_path, monkeypatch, request):
    def check(*command, state=contents):
        start = shutil.copytree(user_home, tmp_path / "start", symlinks=True)
        before = state()

        def start_over():
            shutil.rmtree(user_home)
            shutil.copytree(start, user_home, symlinks=True)
            monkeypatch.chdir(user_home / "code/app")

        start_over()
        steps = killing.run_counted(*command)[2]
        clean = state()
        assert clean != before
        dice, stretch = random.Random(request.node.name), steps / KILLS
        for number in range(KILLS):
            start_over()
            point = 1 + int((number + dice.random()) * stretch * 0.98)
            assert killing.run_counted(*command, kill_at=point)[0]
            assert_intact(home)
            run(*command)
            assert state() == clean, f"killed at step {point} of {steps}"

    return check


def test_a_first_ingest_survives(repo, survives, home):
    for number in range(6):
        ClaudeLog(repo).turn(f"Fix login {number}", "Done.").run("pytest", "1 failed", 1)
    survives("ingest", state=lambda: home.exists() and contents())


def test_a_rebuild_survives(lived_in, repo, user_home, survives):
    shutil.rmtree(user_home / ".codex")
    ClaudeLog(repo).turn("Another login question", "Answered.")
    survives(
        "ingest", "--rebuild", state=lambda: contents() | {"read": len(ask("sources")["items"])}
    )


def test_an_import_survives(lived_in, user_home, home, survives):
    run("export", user_home / "all.json", "--history")
    for folder in (home, user_home / ".claude", user_home / ".codex"):
        shutil.rmtree(folder)
    survives("import", user_home / "all.json")


def test_remembering_survives_and_keeps_what_was_acknowledged(lived_in, survives):
    old = ask("list")["items"][0]["ref"]

    def statuses():
        return sorted((each["content"], each["status"]) for each in ask("list", "--all")["items"])

    survives("remember", "Money is in pence", "--supersedes", old, state=statuses)


def test_embedding_survives(endpoint, lived_in, home, survives):
    def vectors():
        with Onward() as onward:
            onward.search("anything")
        db = apsw.Connection(str(home / "vectors.db"))
        rows = db.execute("SELECT * FROM sessions").fetchall()
        db.close()
        return rows

    survives("embed", state=vectors)


def test_saving_docs_survives(lived_in, survives):
    with Onward() as onward:
        onward.docs.write("plan.md", "Ship the login")

    def saves():
        with Onward() as onward:
            recent = onward.docs.recent()
            return [each.subject for each in recent.items], recent.changes, contents()["docs"]

    survives("docs", "save", "Replan", state=saves)


def test_sync_survives(lived_in, user_home, tmp_path, survives):
    remote = bare_repository(user_home / "remote.git")
    run("sync", "init", remote, "--history", "--yes")

    def on_a_new_machine():
        shutil.rmtree(new := tmp_path / "new", ignore_errors=True)
        shutil.rmtree(copy := tmp_path / "copy.git", ignore_errors=True)
        git(tmp_path, "clone", "--mirror", remote, copy)
        with Onward(new, discover=False) as onward:
            onward.init_sync(copy)
            onward.sync()
        return contents(new)

    survives("sync", state=on_a_new_machine)


def test_setup_survives_and_can_still_be_undone(repo, user_home, survives):
    (user_home / ".claude").mkdir()
    (user_home / ".claude/settings.json").write_text('{\n  "theme": "dark"\n}\n')
    (user_home / ".codex").mkdir()
    (user_home / ".codex/config.toml").write_text('model = "o9"  # Mine.\n')
    agents = ("--agent", "claude", "--agent", "codex")

    def files():
        return {
            path: data
            for path, data in tree(user_home).items()
            if data and ".git" not in path.parts
        }

    def wired_and_then_undone():
        wired = files()
        run("setup", "--remove", "--yes", *agents)
        return wired, files()

    survives("setup", "--yes", *agents, state=wired_and_then_undone)


def test_a_restore_survives(lived_in, user_home, survives):
    run("backup", user_home / "before.zip")
    run("remember", "A later thought")
    run("docs", "rm", "plan.md")
    survives("restore", user_home / "before.zip", "--yes")


def test_a_migration_survives(lived_in, home, tmp_path):
    later_version = f"""
import runpy, onward.home.migrations.memory as memory
step = "CREATE TABLE copied (body); INSERT INTO copied SELECT body FROM revisions"
from onward.home.migrations import memory
memory.SCHEMA = memory.SCHEMA._replace(
    migrations=(*memory.SCHEMA.migrations, step, "ALTER TABLE copied ADD extra")
)
runpy.run_path({killing.__file__!r}, run_name="__main__")
"""

    def listing(kill_at):
        command = [sys.executable, "-c", later_version, str(kill_at), "list", "--json"]
        return subprocess.run(command, capture_output=True, check=False)

    before, start = ask("list"), shutil.copytree(home, tmp_path / "start")
    steps = int(listing(0).stderr)
    for point in range(steps, 0, -2)[:12]:
        shutil.rmtree(home)
        shutil.copytree(start, home)
        assert listing(point).returncode
        assert_intact(home)
        assert json.loads(listing(0).stdout) == before
        (backup,) = home.glob("memory.db.v*.backup")
        for file, table in ((home / "memory.db", "copied"), (backup, "revisions")):
            assert apsw.Connection(str(file)).execute(f"SELECT count(*) FROM {table}").get == 2
