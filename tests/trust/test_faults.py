import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.command import ONWARD, ask, failure, run
from support.contents import assert_intact, contents, damage
from support.logs import ClaudeLog
from support.looking import eventually
from support.server import server

UNSHARE, MOUNT, SETPRIV = map(shutil.which, ("unshare", "mount", "setpriv"))
WRITER = """
import sys
from onward import Onward
for number in range(12):
    with Onward() as onward:
        print(onward.remember(f"Writer {sys.argv[1]} says {number}").content)
        onward.save_snapshot()
        onward.search("says")
"""


def checks(*options, status=0):
    return {each["name"]: each for each in ask("doctor", *options, status=status)["checks"]}


def test_eight_writers_a_daemon_and_two_servers_lose_nothing(repo, home):
    log = ClaudeLog(repo)

    def write(name):
        command = [sys.executable, "-c", WRITER, str(name)]
        return subprocess.check_output(command, encoding="utf-8").splitlines()

    def serve(name):
        texts = [f"Server {name} says {number}" for number in range(12)]
        with server() as connection:
            for text in texts:
                connection.call("remember", content=text)
                connection.call("search", query="says")
        return texts

    with subprocess.Popen([*ONWARD, "daemon"]) as daemon, ThreadPoolExecutor(10) as pool:
        try:
            jobs = [pool.submit(write, name) for name in range(8)]
            jobs += [pool.submit(serve, name) for name in "ab"]
            turns = []
            eventually(
                lambda: turns.append(log.turn("Hello", "Hi")) or all(it.done() for it in jobs), 300
            )
            assert daemon.poll() is None
        finally:
            daemon.terminate()
    run("ingest")
    assert contents()["memories"] == sorted(text for job in jobs for text in job.result())
    assert len(contents()["memories"]) == 120
    assert ask("sessions")["items"][0]["messages"] == 2 * len(turns)
    assert_intact(home)


def test_a_write_that_the_disk_refuses_is_an_error_and_loses_nothing(lived_in, repo, home):
    def with_small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    before = contents()
    log = ClaudeLog(repo).turn("A long question", "word " * 50_000)
    for command in (["ingest"], ["remember", "数" * 19_000], ["backup"]):
        done = subprocess.run(
            [*ONWARD, *command, "--json"],
            capture_output=True,
            preexec_fn=with_small_files,
            check=False,
        )
        assert (done.returncode, bool(json.loads(done.stderr)["error"]["message"])) == (1, True)
    assert (contents(), list(repo.glob("*onward*"))) == (before, [])
    assert ask("show", log.ref)["items"][1]["text"].count("word") == 50_000
    assert_intact(home)


def test_a_full_disk_is_named_and_the_home_can_still_be_read(lived_in, home, tmp_path):
    mounted = [UNSHARE, "--map-root-user", "--mount", "sh", "-c"]
    mount = f"{MOUNT} -t tmpfs -o size=4m none {tmp_path}/disk"
    (tmp_path / "disk").mkdir()
    if (
        not UNSHARE
        or subprocess.run([*mounted, mount], capture_output=True, check=False).returncode
    ):
        pytest.skip("a file system cannot be mounted here")
    script = f"""{mount} && export ONWARD_HOME={tmp_path}/disk/home
        "$@" restore {ask("backup", tmp_path)["path"]} >/dev/null
        cat /dev/zero >{tmp_path}/disk/filler 2>/dev/null
        "$@" remember "No room" --json; "$@" context
        "$@" backup {tmp_path}/disk/copy.zip --json; "$@" backup {tmp_path}/elsewhere.zip
        : >{tmp_path}/disk/filler; "$@" remember "Room again"
    """
    done = subprocess.run(
        [*mounted, script, "sh", *ONWARD], capture_output=True, text=True, check=True
    )
    errors = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
    assert [each["error"]["code"] for each in errors] == ["disk_full", "disk_full"]
    assert (tmp_path / "elsewhere.zip").exists()
    assert "Money is in cents" in done.stdout
    assert "Room again" in done.stdout


@pytest.fixture
def as_a_user(monkeypatch):
    """Root may read and write any file, so the command runs without that power."""
    if not os.geteuid():
        if not SETPRIV:
            pytest.skip("root cannot be bound by file modes here")
        powerless = [SETPRIV, "--bounding-set", "-dac_override,-dac_read_search"]
        monkeypatch.setattr("support.command.ONWARD", [*powerless, *ONWARD])


def test_a_read_only_home_answers_and_refuses_writes(lived_in, repo, home, tmp_path, as_a_user):
    ClaudeLog(repo).user("Not read yet")
    for path in [*home.rglob("*"), home]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    assert "Money is in cents" in ask("context")["text"]
    assert "not read yet" in run("search", "login").stderr
    assert "Ship the invoices" in run("docs", "load").stdout
    assert ask("backup", tmp_path)["memories"] == 1
    for command in (["remember", "New"], ["ingest"], ["snapshot", "save", "--session", "a:b"]):
        assert failure(*command)["code"] == "read_only"
    assert failure("restore", tmp_path, "--yes")["code"] == "read_only"
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo)})
    assert "Money is in cents" in run("hook", "claude", input=payload).stdout


def test_an_unreadable_log_is_named_and_read_once_it_can_be(repo, as_a_user):
    locked = ClaudeLog(repo).user("aardvark")
    ClaudeLog(repo).user("pangolin")
    locked.path.chmod(0)
    done = run("sessions")
    assert "pangolin" in done.stdout
    assert str(locked.path) in done.stderr
    locked.path.chmod(0o600)
    assert "aardvark" in run("sessions").stdout


def test_without_git_only_what_needs_it_fails(lived_in, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ask("context")["project"] == "example.com/team/app"
    assert ask("remember", "No git here")["project"] == "example.com/team/app"
    assert {hit["kind"] for hit in ask("search", "invoices")["items"]} == {"doc", "history"}
    for command in (["replay"], ["explain", "auth.py"], ["snapshot", "save"], ["backup", tmp_path]):
        run(*command)
    for command in (["docs", "save", "Try"], ["sync", "init", tmp_path, "--yes"]):
        assert failure(*command)["code"] == "no_git"
    assert checks(status=1)["git"]["status"] == "problem"


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("memory.db", damage),
        ("memory.db", lambda path: path.write_bytes(b"")),
        ("history.db", lambda path: damage(path, "stored_messages")),
        ("history.db", lambda path: os.truncate(path, 8192)),
        ("projects.db", damage),
    ],
)
def test_a_damaged_database_is_reported_and_only_a_restore_replaces_it(
    lived_in, home, tmp_path, name, spoil
):
    before, backup = contents(), ask("backup", tmp_path)["path"]
    spoil(home / name)
    spoiled = (home / name).read_bytes()
    assert failure("context")["code"] == "damaged"
    assert "onward restore" in checks("--fix", status=1)[name]["detail"]
    assert failure("backup", tmp_path / "second.zip")["code"] == "damaged"
    assert (home / name).read_bytes() == spoiled
    assert os.path.exists(f"{ask('restore', backup, '--yes')['replaced']}/{name}")
    assert contents() == before


@pytest.mark.parametrize("table", ["search_data", "search_idx", "search_config"])
def test_doctor_rebuilds_a_damaged_search_table_without_the_logs(lived_in, user_home, home, table):
    shutil.rmtree(user_home / ".claude")
    before = contents()
    damage(home / "history.db", table)
    assert checks(status=1)["history.db"]["fix"] == "onward doctor --fix"
    assert checks("--fix")["history.db"]["status"] == "fixed"
    assert contents() == before
    assert_intact(home)


def test_doctor_empties_damaged_vectors_and_embed_refills_them(endpoint, lived_in, home):
    run("embed")
    damage(home / "vectors.db")
    assert "onward doctor" in run("search", "login").stderr
    assert checks("--fix")["vectors.db"]["status"] == "fixed"
    run("embed")
    assert "login" in ask("search", "password")["items"][0]["snippet"]
