import json
import os
import pty
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw
import pytest

import onward
from onward.daemon import client
from onward.home.hook_state import HookState

from support.command import ask, run
from support.logs import ClaudeLog
from support.looking import eventually
from support.teaching import CHECK, ERROR, FIX, PROMPT, WORK, teach

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker as Linux does")

# It waits for the daemon however loaded the machine is, and cannot do the work itself.
RELAYED = """import sys
from onward.daemon import client
client.GREETING_SECONDS = client.HOOK_SECONDS = client.COMMAND_SECONDS = 60
client._PAYLOAD_SECONDS = client._RECORDING_SECONDS = 60
sys.modules["onward.cli.main"] = sys.modules["onward.hooks.main"] = None
from onward.__main__ import main
main()"""
HOOKS = {
    "start": {"hook_event_name": "SessionStart", "source": "startup"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT},
    "failure": {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "Bash",
        "tool_input": {"command": CHECK},
        "error": f"Exit code 1\n{ERROR}",
    },
}


def payload(moment, session="new"):
    return json.dumps(HOOKS[moment] | {"session_id": session})


def relayed(*arguments, input="", env=None):
    """The daemon's stdout and stderr, or None if it left the work to the command."""
    done = subprocess.run(
        [sys.executable, "-c", RELAYED, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        check=False,
    )
    if done.returncode:
        assert "None in sys.modules" in done.stderr
        return None
    return done.stdout, done.stderr


@contextmanager
def connected(home):
    with socket.socket(socket.AF_UNIX) as link:
        client.by_short_name(link.connect, client.socket_file(str(home)))
        client.receive(link, 60)
        yield link


def worker_of(home):
    with suppress(OSError), connected(home) as link:
        pid = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)[:4]
        return int.from_bytes(pid, sys.byteorder)
    return None


@contextmanager
def daemon_for(home):
    command = [sys.executable, "-m", "onward", "daemon", "--home", home]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            eventually(lambda: worker_of(home))
            yield daemon
        finally:
            daemon.terminate()


@pytest.fixture
def home(repo, user_home):
    teach(repo)
    with daemon_for(user_home / ".onward"):
        yield user_home / ".onward"


@contextmanager
def unanswered(home):
    file = Path(client.socket_file(str(home)))
    aside = file.rename(file.with_name("aside"))
    yield
    aside.rename(file)


def given(session):
    added = ask("additions")["items"]
    return [each["moment"] for each in added if each["session"] == f"claude:{session}"]


def test_commands_print_the_same_either_way(home, repo, user_home):
    cases = [
        (["search", "round_fare"], {}),
        (["search", "described", "-n", "1", "--json"], {}),
        (["search", "nöthing"], {}),
        (["search", "docks"], {"TZ": "XYZ-9"}),
        (["search", "docks"], {"ONWARD_PROJECT": str(user_home)}),
        (["search", "docks"], {}),
        (["--project", repo, "context"], {}),
        (["context", "--for", PROMPT], {}),
    ]
    for arguments, env in cases:
        answer = relayed(*arguments, env=env)
        with unanswered(home):
            alone = run(*arguments, env=env)
        assert answer == (alone.stdout, alone.stderr)


def test_a_terminal_gets_the_same_colours(home):
    def shown(*program):
        ours, theirs = pty.openpty()
        with open(ours, "rb", 0) as screen, open(theirs, "wb") as terminal:
            command = [sys.executable, *program, "search", "docks", "-n", "1"]
            subprocess.run(command, stdout=terminal, stderr=terminal, check=True)
            terminal.write(b"end")
            terminal.flush()
            seen = b""
            while not seen.endswith(b"end"):
                seen += screen.read(4096)
            return seen

    answer = shown("-c", RELAYED)
    with unanswered(home):
        assert answer == shown("-m", "onward")
    assert b"\x1b[" in answer


def test_hooks_say_and_record_the_same_either_way(home):
    for moment, expected in {
        "start": "End of Onward brief",
        "prompt": WORK,
        "failure": FIX,
    }.items():
        said, _ = relayed("hook", "claude", input=payload(moment, f"{moment}-a"))
        with unanswered(home):
            assert said == run("hook", "claude", input=payload(moment, f"{moment}-b")).stdout
        assert expected in said
        assert given(f"{moment}-a") == given(f"{moment}-b") == [moment]
    assert relayed("hook", "claude", input=payload("prompt", "prompt-a")) == ("", "")


def test_it_sees_a_new_line_another_folder_of_logs_and_a_new_config(home, repo, user_home):
    log = ClaudeLog(repo).user("aardvark")
    assert "aardvark" in relayed("search", "aardvark")[0]
    log.assistant("pangolin")
    assert "pangolin" in relayed("search", "pangolin")[0]
    (other := user_home / "other/projects/app").mkdir(parents=True)
    (other / log.path.name).write_text(
        log.path.read_text().replace("aardvark", "okapi").replace(log.path.stem, "another")
    )
    assert "okapi" in relayed("search", "okapi", env={"CLAUDE_CONFIG_DIR": f"{user_home}/other"})[0]
    (home / "config.toml").write_text("[recall]\nprompts = false\n")
    assert relayed("hook", "claude", input=payload("prompt")) == ("", "")


def test_a_hook_is_answered_while_an_ingest_holds_the_history(home, repo):
    with closing(apsw.Connection(str(home / "history.db"))) as ingest:
        ingest.set_busy_timeout(60_000)
        ingest.execute("BEGIN IMMEDIATE")
        ClaudeLog(repo).user("aardvark")
        assert WORK in relayed("hook", "claude", input=payload("prompt"))[0]


def test_a_brief_that_is_given_only_once_is_left_to_the_hook(home, repo):
    state = HookState(str(home))
    state.leave_brief("claude", str(repo), state.keep_brief("Carry on with the okapi."), None)
    assert relayed("hook", "claude", input=payload("start")) is None
    assert "okapi" in run("hook", "claude", input=payload("start")).stdout


def test_what_writes_reads_stdin_or_fails_is_left_to_the_command(home, repo):
    for arguments in (["-o", "b.md"], ["-yob.md"], ["--output=b.md"], ["--for", "-"], ["--odd"]):
        assert relayed("context", *arguments) is None
    assert not (repo / "b.md").exists()
    stop = json.dumps({"hook_event_name": "Stop", "session_id": "new"})
    assert relayed("hook", "claude", input=stop) is None
    assert not any(home.glob("hooks/snapshots/*"))


def test_a_reply_that_is_not_printed_is_not_recorded(home, repo):
    for moment in HOOKS:
        with connected(home) as link:
            request = payload(moment, moment).encode(), str(repo), dict(os.environ), (False, False)
            client.send(link, (["claude"], *request))
            [(_, lost)] = client.receive(link, 60)
        assert worker_of(home)
        assert given(moment) == []
        assert run("hook", "claude", input=payload(moment, moment)).stdout == lost.decode() != ""
        assert given(moment) == [moment]


def test_a_busy_stopped_or_killed_worker_is_done_without(home):
    def recalls_once(session):
        assert WORK in run("hook", "claude", input=payload("prompt", session)).stdout
        assert given(session) == ["prompt"]

    with connected(home):
        recalls_once("busy")
    os.kill(worker := worker_of(home), signal.SIGSTOP)
    try:
        recalls_once("stopped")
    finally:
        os.kill(worker, signal.SIGKILL)
    recalls_once("killed")
    assert eventually(lambda: worker_of(home)) != worker


@pytest.mark.parametrize("mishap", ["silence", "half a reply", "another version"])
def test_a_hook_does_the_work_itself_after(mishap, repo, user_home):
    teach(repo)
    (user_home / ".onward/locks").mkdir(exist_ok=True)

    def answer():
        with suppress(OSError), closing(listener.accept()[0]) as link:
            client.send(link, ("0.0",) if mishap == "another version" else client.identity())
            client.receive(link, 60)
            if mishap == "half a reply":
                link.sendall((100).to_bytes(4) + b"[half")
            elif mishap == "another version":
                client.send(link, [(1, b"wrong")])
            else:
                link.recv(1)

    with socket.socket(socket.AF_UNIX) as listener:
        client.by_short_name(listener.bind, client.socket_file(str(user_home / ".onward")))
        listener.listen()
        (server := threading.Thread(target=answer, daemon=True)).start()
        said = run("hook", "claude", input=payload("prompt")).stdout
        server.join(60)
    assert WORK in json.loads(said)["hookSpecificOutput"]["additionalContext"]
    assert given("new") == ["prompt"]


def test_the_socket_is_private_at_any_depth_and_the_worker_ends_with_the_daemon(repo, user_home):
    home = user_home / ("deep" * 40)
    with daemon_for(home) as daemon:
        assert stat.S_IMODE(os.stat(client.socket_file(str(home))).st_mode) == 0o600
        assert "Nothing found" in relayed("search", "word", "--home", home)[1]
        daemon.kill()
        eventually(lambda: not worker_of(home))


def test_changed_code_takes_effect_at_once(repo, user_home, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(onward.__file__).parent, tmp_path / "code/onward")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    with daemon_for(home := user_home / ".onward"):
        assert "Nothing found" in relayed("search", "word")[1]
        file = copy / "cli/search.py"
        file.write_text(file.read_text().replace("Nothing found", "No hit"))
        assert relayed("search", "word") is None
        eventually(lambda: worker_of(home))
        assert "No hit" in relayed("search", "word")[1]
