import json
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from onward import Onward
from onward.base import redaction
from onward.cli.main import root

from support.command import ask, run
from support.logs import ClaudeLog
from support.looking import files_holding
from support.machines import bare_repository, every_object, remote_text

TOKEN = "ghp_" + "a1B2" * 9
STRACE = shutil.which("strace")
WATCHED = """
import os, sys
def audit(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        os.write(2, f"Traceback of a connection: {details}".encode())
        os._exit(99)
sys.addaudithook(audit)
from onward.__main__ import main
main()
"""


def without_rules():
    return mock.patch.object(redaction, "_SHORTEST", 10**9)


def test_no_command_opens_a_connection(lived_in, user_home, tmp_path, monkeypatch):
    """With strace, that covers libraries' native code and git too."""
    memory, session = ask("list")["items"][0]["ref"], ask("sessions")["items"][0]["ref"]
    run("sync", "init", bare_repository(tmp_path / "remote.git"), "--auto", "--yes")
    lines = f"""demo; init; status; doctor --secrets --fix; completion bash; context; replay
        setup --agent claude --no-model --yes; hooks install --agent codex --yes
        handoff; checkpoint; continue codex --print
        search login; show {session}; sessions; explain auth.py; sources
        feedback {memory} helpful; remember New; list; update {memory} --importance 1
        resolve {memory}; archive {memory}; share {memory}; todo; snapshot save; memory list
        docs status; ingest; export all.json; import all.json; project list; sync status
        backup ../all.zip; restore ../all.zip --yes; forget {session} --yes; serve
        lessons; additions; stats; hub status; hidden; unhide --help; hook claude --wait"""
    commands = [each.split() for each in lines.replace("\n", ";").split(";")]
    untried = set(root.list_commands(None)) - {each[0] for each in commands}
    assert untried == {"embed", "ui", "daemon"}

    trace = tmp_path / "trace"
    tracer = [STRACE, "-fqqA", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-o", trace]
    can_trace = STRACE and not subprocess.run([*tracer, "git", "--version"], check=False).returncode
    watched = [*(tracer if can_trace else []), sys.executable, "-c", WATCHED]
    monkeypatch.setattr("support.command.ONWARD", watched)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    for command in commands:
        run(*command, input='{"hook_event_name": "Stop"}' * (command[0] == "hook"))
    assert not can_trace or "AF_INET" not in trace.read_text()


def test_forgotten_text_is_in_no_file_of_the_home(endpoint, repo, home, tmp_path):
    log = (
        ClaudeLog(repo).turn("The pangolin login", "A pangolin reply").run("echo pangolin").limit()
    )
    log.fork().turn("Something else", "Done.")
    with Onward() as onward, Onward() as bystander:
        ref = onward.remember("The aardvark rule", type="todo", title="Aardvark").ref
        onward.update(ref, content="The aardvark rule, revised")
        onward.handoff(session=log.ref)
        onward.feedback(ref, "helpful", query="aardvark")
        onward.feedback(f"{log.ref}/1", "stale", note="pangolin")
        onward.embed()
        run("restore", onward.backup(tmp_path).path, "--yes")
        for name in ("memory.db", "history.db"):
            shutil.copy(home / name, home / f"{name}.v1.backup")
        bystander.search("aardvark pangolin")
        run("forget", ref, "--yes")
        assert files_holding(home, "aardvark") == []
        assert len(ask("forget", log.ref, "--yes")["forgotten"]) == 2
        run("ingest", "--rebuild")
        assert files_holding(home, "pangolin") == []


def test_forgetting_a_memory_names_the_sessions_that_said_the_same(repo):
    log = ClaudeLog(repo).user("Note that the staging box is called aardvark")
    run("ingest")
    ref = ask("remember", "the staging box is called aardvark")["ref"]
    assert log.ref[:12] in run("forget", ref, "--yes").stderr


@pytest.fixture
def stored_under_older_rules(repo, tmp_path):
    log = ClaudeLog(repo).turn(f"Deploy with {TOKEN} please", "Done.").run("env", f"A {TOKEN}")
    with without_rules(), Onward() as onward:
        ref = onward.remember(f"The key is {TOKEN}").ref
        onward.update(ref, content="The key is in the vault")
        onward.docs.new()
        onward.docs.write("keys.md", f"Use {TOKEN}\r\n", message="Keys")
        onward.ingest()
    return log, ref


def test_doctor_names_stored_secrets_but_never_shows_them(stored_under_older_rules):
    log, memory = stored_under_older_rules
    report = ask("doctor", "--secrets", status=1)
    refs = {memory, "doc:context/keys.md", log.ref, f"{log.ref}/1", f"{log.ref}/4"}
    assert {each["ref"] for each in report["secrets"]} == refs
    assert all("github" in each["rules"][0] for each in report["secrets"])
    assert TOKEN[4:] not in json.dumps(report) + run("doctor", "--secrets", status=1).stdout


def test_doctor_masks_stored_secrets_and_keeps_the_rest(stored_under_older_rules, home):
    log, memory = stored_under_older_rules
    log.path.unlink()
    assert all(each["masked"] for each in ask("doctor", "--secrets", "--fix")["secrets"])
    assert files_holding(home, TOKEN[4:]) == []
    assert ask("doctor", "--secrets")["secrets"] == []
    assert ask("search", "deploy")["items"][0]["snippet"].endswith("] please")
    assert len(ask("show", memory)["revisions"]) == 2
    assert ask("docs", "status")["changes"] == []


def test_masking_a_session_takes_the_secret_off_the_remote(repo, tmp_path):
    ClaudeLog(repo).turn("Deploy", f"I used {TOKEN} for it")
    remote = bare_repository(tmp_path / "remote.git")
    with without_rules(), Onward() as onward:
        onward.remember(f"The key is {TOKEN}")
        onward.init_sync(remote, history=True)
        onward.sync()
    assert remote_text(remote).count(TOKEN) == 2
    run("doctor", "--secrets", "--fix")
    run("sync")
    assert TOKEN not in every_object(remote)
    assert "The key is" in remote_text(remote)


def test_the_text_that_an_agent_saves_by_shell_is_not_kept_in_its_session(repo, home):
    ClaudeLog(repo).user("Note it").run("cd . && onward remember 'The aardvark rule' -t decision")
    run("forget", ask("remember", "The aardvark rule")["ref"], "--yes")
    run("ingest")
    assert files_holding(home, "onward remember") != []
    assert files_holding(home, "aardvark") == []


def test_masking_reaches_what_a_restore_put_aside(stored_under_older_rules, home, tmp_path):
    stored_under_older_rules[0].path.unlink()
    run("restore", ask("backup", tmp_path)["path"], "--yes")
    run("doctor", "--secrets", "--fix")
    assert files_holding(home, TOKEN[4:]) == []


def test_a_restore_brings_back_no_secret_that_was_masked(stored_under_older_rules, home, tmp_path):
    backup = ask("backup", tmp_path)["path"]
    run("doctor", "--secrets", "--fix")
    run("restore", backup, "--yes")
    assert files_holding(home, TOKEN[4:]) == []
