"""Hook lines, run as their hosts run them. Windows is imitated with PowerShell 7."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from onward import Onward
from onward.agents import shells
from onward.agents.hook_events import Event
from onward.agents.wiring import Wiring

from support.command import ask, run
from support.logs import ClaudeLog

PWSH = shutil.which("pwsh")
ODD = "Zoë O'Neil\u2019s $HOME & (x86) `n"
FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/onward.json",
    "cursor": ".cursor/hooks.json",
}


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shells, "ON_WINDOWS", True)


@pytest.fixture
def powershell(windows, monkeypatch, tmp_path):
    if not PWSH:
        pytest.skip("PowerShell (pwsh) is not on PATH.")
    (tmp_path / "shells").mkdir()
    # conda-forge's is a script, which needs the system's own programs.
    shim = tmp_path / "shells/pwsh"
    shim.write_text(f'#!/bin/sh\nPATH="$PATH:{os.defpath}" exec "{PWSH}" "$@"\n')
    shim.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path / 'shells'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    return [str(shim), "-NoProfile", "-NonInteractive", "-Command"]


@pytest.fixture
def odd_install(repo, user_home, monkeypatch):
    (user_home / ODD).symlink_to(sys.prefix)
    python = user_home / ODD / Path(sys.executable).relative_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(python))
    with Onward(home=str(user_home / f"{ODD} home")) as opened:
        yield opened


def first_hook(file):
    entry = next(iter(json.loads(file.read_text())["hooks"].values()))[0]
    return entry.get("hooks", [entry])[0]


def problems(onward):
    return {each.name: each.detail for each in onward.doctor().checks if each.status == "problem"}


@pytest.mark.parametrize("agent", FILES)
def test_a_windows_hook_briefs_from_an_odd_path_and_never_blocks(
    agent, powershell, odd_install, repo, user_home
):
    ClaudeLog(repo).user("Make café returns idempotent").edit("a.py").limit()
    odd_install.setup([agent])
    hook = first_hook(user_home / FILES[agent])
    event = "BeforeAgent" if agent == "gemini" else "SessionStart"
    payload = json.dumps({"hook_event_name": event, "session_id": "new", "cwd": str(repo)})
    (user_home / "payload").write_text(payload)
    line = hook[{"codex": "commandWindows", "copilot": "powershell"}.get(agent, "command")]
    assert "||" not in line
    if agent == "cursor":
        piped = f"Get-Content ~/payload -Raw | & {{ $input | {line} }}"
        line, payload = f"$OutputEncoding = [System.Text.Encoding]::UTF8; {piped}", ""
    command = [line, *hook["args"]] if agent == "claude" else [*powershell, line]

    done = subprocess.run(command, input=payload, text=True, capture_output=True, check=True)
    assert "café returns idempotent" in str(json.loads(done.stdout))
    if agent != "claude":
        (user_home / ODD).unlink()
        subprocess.run(command, input=b"", capture_output=True, check=True)


def test_doctor_runs_the_windows_hooks(powershell, odd_install, monkeypatch):
    odd_install.setup(list(FILES))
    assert problems(odd_install) == {}
    monkeypatch.setattr(Wiring, "hook_line", '"/a b/python" -m onward hook gemini || exit 0')
    odd_install.setup(["gemini"])
    assert "ParserError" in problems(odd_install)["Gemini CLI"]


def test_doctor_runs_the_hooks_and_leaves_no_trace(repo):
    run("setup", "--yes", "--no-model", *(f"--agent={name}" for name in (*FILES, "pi")))
    checks = {each["name"]: each for each in ask("doctor")["checks"]}
    assert checks["Cursor"]["status"] == "ok"
    assert checks["Hooks"]["detail"] == "No failure in the last week."
    assert not ask("daemon", "status")["running"]


def test_doctor_finds_a_line_that_loses_the_payload(onward, monkeypatch):
    line = f"{sys.executable} -m onward hook cursor </dev/null || exit 0"
    monkeypatch.setattr(Wiring, "hook_line", line)
    onward.setup(["cursor"])
    assert "printed nothing" in problems(onward)["Cursor"]


def test_doctor_finds_a_shell_that_talks_over_the_answer(onward, user_home, monkeypatch):
    (user_home / "rc").write_text("echo Welcome")
    monkeypatch.setenv("BASH_ENV", str(user_home / "rc"))
    onward.setup(["gemini"])
    assert "Welcome" in problems(onward)["Gemini CLI"]


@pytest.mark.parametrize("on_windows", [False, True])
@pytest.mark.parametrize("agent", FILES)
def test_the_first_releases_lines_are_replaced_and_removed(
    agent, on_windows, onward, user_home, monkeypatch
):
    file = user_home / FILES[agent]
    python = '"C:/Old One/python.exe"' if on_windows else "'/old one/python'"
    line = f"{python} -P -m onward hook {agent} || exit 0"
    hook = {"command": line}
    if agent == "copilot":
        hook = {"powershell": f"& {line}".replace(" ||", ";")} if on_windows else {"bash": line}
    is_flat = agent in ("copilot", "cursor")
    event = "sessionEnd" if is_flat else "SessionEnd"
    old = json.dumps({"hooks": {event: [hook if is_flat else {"hooks": [hook]}]}})
    file.parent.mkdir(parents=True)
    monkeypatch.setattr(shells, "ON_WINDOWS", on_windows)

    file.write_text(old)
    onward.setup([agent], remove=True)
    assert "onward" not in file.read_text()

    file.write_text(old)
    onward.setup([agent])
    assert "ld one" not in file.read_text().lower()
    assert len(json.loads(file.read_text())["hooks"][event]) == 1
    assert {each.action for each in onward.setup([agent]).changes} == {"unchanged"}
    onward.setup([agent], remove=True)
    assert "onward" not in file.read_text()


def test_a_hook_from_windows_becomes_a_plain_line_elsewhere(windows, onward, monkeypatch):
    onward.setup(["claude"])
    monkeypatch.setattr(shells, "ON_WINDOWS", False)
    onward.setup(["claude"])
    assert first_hook(Path.home() / FILES["claude"]).keys() == {"type", "command", "timeout"}


@pytest.mark.parametrize("remove", [False, True])
def test_cursors_entries_leave_the_folder_that_it_never_read(
    remove, onward, user_home, monkeypatch
):
    onward.setup(["cursor"])
    moved = (user_home / ".cursor").rename(user_home / "config")
    monkeypatch.setenv("CURSOR_CONFIG_DIR", str(moved))
    onward.setup(["cursor"], remove=remove)
    for name in ("hooks.json", "mcp.json"):
        assert "onward" not in (moved / name).read_text()
        assert (user_home / ".cursor" / name).exists() is not remove


def test_cursors_windows_paths_begin_with_their_drive():
    payload = {"workspace_roots": ["/c:/Users/a b"], "transcript_path": "/c:/t.jsonl"}
    event = Event("cursor", payload)
    assert (event.folder, event.transcript) == ("c:/Users/a b", "c:/t.jsonl")
    assert Event("cursor", {"cwd": "/c/Users"}).folder == "/c/Users"


def test_a_line_to_paste_keeps_its_words_in_powershell(powershell, user_home):
    (folder := user_home / f"{ODD} [1]").mkdir()
    words = [ODD, "--resume=a.b", "@x", "1e3", "a;b"]
    show = [sys.executable, "-c", "import os, sys; print(ascii([os.getcwd(), *sys.argv[1:]]))"]
    line = shells.line_to_paste([*show, *words], str(folder))
    done = subprocess.run([*powershell, line], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ascii([str(folder), *words])


def test_the_prompt_is_one_line_that_a_cmd_shim_passes_on(onward, repo):
    ClaudeLog(repo).user('Fix "a" & b\nand 100% of c').limit()
    assert not set(onward.continuation("codex").command[-1]) & set('\r\n"%&|<>^')
