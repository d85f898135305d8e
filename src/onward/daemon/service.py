"""Running the daemon as a user service, under systemd or launchd."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from onward.agents.contract import configured_folder
from onward.agents.registry import agents
from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.home.location import make_private_folder, program

_LABEL = "dev.onward.daemon"
# The sockets of ssh-agent and launchd that have another name after each login.
_PASSING_SOCKET = re.compile(r"/com\.apple\.launchd\.|/ssh-\w+/|/\.ssh/agent/")
_UNIT = """[Unit]
Description=Onward: keeps coding agents' history up to date

[Service]
ExecStart={command}
{variables}Restart=on-failure
RestartSec=30

[Install]
WantedBy=default.target
"""


class Service(Struct):
    file: str
    installed: bool
    left_to_you: list[str]
    """Commands that could not be run here."""
    notes: list[str] = []
    """What the service needs and cannot be given in its file."""


def _file() -> str:
    if sys.platform == "win32":
        raise OnwardError("unsupported", "On Windows, have Task Scheduler run `onward daemon`.")
    if sys.platform == "darwin":
        return os.path.expanduser(f"~/Library/LaunchAgents/{_LABEL}.plist")
    return f"{configured_folder('XDG_CONFIG_HOME', '~/.config')}/systemd/user/onward.service"


def _in_unit(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _variables() -> dict[str, str]:
    """A service lacks the shell's variables, and would find neither the logs nor git's helpers."""
    names = {name for agent in agents().values() for name in agent.variables}
    if not _PASSING_SOCKET.search(os.environ.get("SSH_AUTH_SOCK", "")):
        names.add("SSH_AUTH_SOCK")
    variables = {name: os.environ[name] for name in sorted(names) if os.environ.get(name)}
    return variables | {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}


def install(home: str, key_variable: str) -> Service:
    """`key_variable` names the embedding endpoint's key, if it has one."""
    file, variables, notes = _file(), _variables(), []
    command = [*program(), "daemon", "--home", home]
    if key_variable:
        # The key stays where the user keeps it: others can read a service's file.
        shell = os.environ.get("SHELL") or "/bin/sh"
        command = [shell, "-l", "-c", f"exec {shlex.join(command)}"]
        notes.append(
            f"The service gets {key_variable} from your login shell, {shell}."
            " Export it in that shell's profile, such as ~/.profile or ~/.zprofile."
        )
    if file.endswith(".plist"):
        settings = {
            "Label": _LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "StandardErrorPath": os.path.join(home, "daemon.log"),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
        }
        data, steps = plistlib.dumps(settings), [["launchctl", "load", "-w", file]]
        make_private_folder(home)
        if os.path.exists(file):
            _failed([["launchctl", "unload", file]])  # A loaded service keeps its old settings.
    else:
        unit = _UNIT.format(
            command=" ".join(_in_unit(word).replace("$", "$$") for word in command),
            variables="".join(
                f"Environment={_in_unit('='.join(each))}\n" for each in variables.items()
            ),
        )
        data = os.fsencode(unit)
        steps = [_systemctl("daemon-reload")]
        if os.environ.get("SSH_AUTH_SOCK") and "SSH_AUTH_SOCK" not in variables:
            steps.append(lend := _systemctl("import-environment", "SSH_AUTH_SOCK"))
            notes.append(
                "Your SSH agent's socket changes at each login. To sync over SSH after the next,"
                f" run `{shlex.join(lend)}` and restart the service."
            )
        if os.path.exists(file):
            steps.append(_systemctl("try-restart", "onward.service"))
        steps.append(_systemctl("enable", "--now", "onward.service"))
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with replacing(file, 0o644) as written:
        written.write(data)
    return Service(file, True, _failed(steps), notes)


def uninstall() -> Service:
    file = _file()
    stop = _systemctl("disable", "--now", "onward.service")
    steps = [["launchctl", "unload", "-w", file] if file.endswith(".plist") else stop]
    failed = _failed(steps) if os.path.exists(file) else []
    Path(file).unlink(missing_ok=True)
    return Service(file, False, failed)


def _systemctl(*arguments: str) -> list[str]:
    return ["systemctl", "--user", *arguments]


def _failed(steps: list[list[str]]) -> list[str]:
    for position, step in enumerate(steps):
        try:
            subprocess.run(step, capture_output=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            return [shlex.join(each) for each in steps[position:]]
    return []
