"""Running the daemon as a user service, under systemd or launchd."""

import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from onward.agents.contract import configured_folder
from onward.agents.registry import agents
from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.home.location import program

_LABEL = "dev.onward.daemon"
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


def install(home: str) -> Service:
    file = _file()
    command = [*program(), "daemon", "--home", home]
    # A service starts without the shell's variables, and would look for logs in the wrong places.
    names = sorted({name for agent in agents().values() for name in agent.variables})
    variables = {name: os.environ[name] for name in names if os.environ.get(name)}
    if file.endswith(".plist"):
        settings = {
            "Label": _LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
        }
        data, steps = plistlib.dumps(settings), [["launchctl", "load", "-w", file]]
    else:
        unit = _UNIT.format(
            command=" ".join(_in_unit(word).replace("$", "$$") for word in command),
            variables="".join(
                f"Environment={_in_unit('='.join(each))}\n" for each in variables.items()
            ),
        )
        data = os.fsencode(unit)
        steps = [_systemctl("daemon-reload"), _systemctl("enable", "--now", "onward.service")]
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with replacing(file, 0o644) as written:
        written.write(data)
    return Service(file, True, _failed(steps))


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
