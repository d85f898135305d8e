"""Running an agent's hooks as the agent would, to see whether they answer."""

import json
import os
import subprocess
from contextlib import suppress
from shutil import which

from onward.agents.hook_events import ECHO
from onward.agents.wiring import HOOK_SECONDS, Setting, Wiring
from onward.base.text import clean, one_line
from onward.setup.installer import is_wired

_QUESTION = {ECHO: 'It\'s "here"'}
_PAYLOAD = json.dumps(_QUESTION)
_WINDOWS_LINES, _POSIX_LINES = ("commandWindows", "powershell", "command"), ("bash", "command")


def fault_of(wiring: Wiring) -> str | None:
    """Only for settings that are up to date: it runs the commands that `setup` writes."""
    hooks = [piece for piece in wiring.pieces if piece.part == "hooks" and is_wired(piece)]
    calls = dict.fromkeys(
        _call(wiring, piece) if isinstance(piece, Setting) else (tuple(wiring.hook_arguments), True)
        for piece in hooks
    )
    return next(filter(None, (_fault(*call) for call in calls)), None)


def _call(wiring: Wiring, setting: Setting) -> tuple[tuple[str, ...], bool]:
    """The process to start, and whether the payload goes to its stdin."""
    hook = setting.entry.get("hooks", [setting.entry])[0]
    if "args" in hook:
        return (hook["command"], *hook["args"]), True
    keys = _WINDOWS_LINES if wiring.on_windows else _POSIX_LINES
    line = next(hook[key] for key in keys if key in hook)
    script = wiring.with_payload(line, _PAYLOAD) if wiring.with_payload else line
    if wiring.on_windows:
        shell = [which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"]
    else:
        shell = [which(wiring.shell) or which(wiring.shell, path=os.defpath) or wiring.shell, "-c"]
    return (*shell, script), not wiring.with_payload


def _fault(command: tuple[str, ...], reads_stdin: bool) -> str | None:
    try:
        done = subprocess.run(
            command,
            input=_PAYLOAD if reads_stdin else "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=HOOK_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"it took over {HOOK_SECONDS} seconds"
    except OSError as error:
        return f"{command[0]} cannot be started ({error.strerror})"
    with suppress(ValueError):
        if json.loads(done.stdout) == _QUESTION and not done.returncode:
            return None
    said = one_line(clean(f"{done.stderr} {done.stdout}".strip()), 200)
    return f"it exited with {done.returncode} and printed {f'`{said}`' if said else 'nothing'}"
