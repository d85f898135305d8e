"""The hooks that `benchmarks.speed` times. Each must really add something, or the run fails."""

import json
import subprocess
import sys
import time
import uuid
from pathlib import Path

from benchmarks.logs import Log
from benchmarks.scratch import ONWARD, timed
from benchmarks.timing import Ways

# Time for a hook's detached work to end, so that it does not slow what is measured next.
SETTLE_SECONDS = 1.5
WORK = "Round fares half up"
ERROR = "Exit code 1\nModuleNotFoundError: No module named 'stationdb'"
FIX = "pip install -e vendor/stationdb"
PROMPT = {"prompt": "round_fare in src/fares/rounding.py is off by a cent again"}
FAILURE = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": ERROR}


def teach(home: Path, project: Path) -> None:
    """Add a piece of work to recall, and an error that was solved."""
    (file := project / "src/fares/rounding.py").parent.mkdir(parents=True)
    file.write_text("def round_fare(): ...\n")
    work, solved = Log(home, project), Log(home, project)
    work.say("user", f"{WORK} in round_fare")
    work.call("Edit", "Updated.", file_path=str(file), old_string="pass", new_string="...")
    work.say("assistant", [{"type": "text", "text": "round_fare rounds half up."}])
    solved.say("user", "Get the suite going")
    solved.call("Bash", ERROR, is_error=True, command="pytest")
    solved.call("Bash", "Successfully installed", command=FIX)
    solved.call("Bash", "3 passed", command="pytest")
    solved.say("assistant", [{"type": "text", "text": "It passes."}])
    timed([ONWARD, "lessons"], cwd=project)


def hook_ways(home: Path, project: Path) -> Ways:
    """Every hook finds one changed log, and comes from a session that was given nothing yet."""
    log = Log(home, project)

    def hook(event: str, expected: str = "", **more: object) -> float:
        log.append()
        payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(project)}
        data, start = json.dumps(payload | more).encode(), time.perf_counter()
        reply = subprocess.check_output([ONWARD, "hook", "claude"], input=data, cwd=project)
        seconds = time.perf_counter() - start
        assert expected.encode() in reply, (event, reply)
        time.sleep(SETTLE_SECONDS if event == "Stop" else 0)
        return seconds

    return {
        "python": lambda: timed([sys.executable, "-c", "pass"]),
        "Start": lambda: hook("SessionStart", "additionalContext"),
        "Prompt": lambda: hook("UserPromptSubmit", WORK, **PROMPT),
        "Failure": lambda: hook("PostToolUseFailure", FIX, **FAILURE),
        "Turn-end": lambda: hook("Stop"),
    }
