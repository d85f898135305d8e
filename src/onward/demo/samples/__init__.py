"""A small made-up project and two agents' logs of working on it, for `onward demo`."""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

PROJECT_FILES = {
    "bikes/returns.py": "def on_docked(event, rides):\n    rides.close(event['ride'])\n",
    "tests/test_returns.py": "def test_a_repeated_docking_is_billed_once(): ...\n",
}
UNCOMMITTED_FILES = {"bikes/dockings.py": "SEEN: set[str] = set()\n"}
_MINUTES_AGO = {"claude": 4, "codex": 9 * 24 * 60}


def write_logs(folder: Path, project: Path) -> list[Path]:
    """The sample logs, as if written in this project a while ago."""
    written = []
    for agent, minutes in _MINUTES_AGO.items():
        end = datetime.now(UTC) - timedelta(minutes=minutes)
        text = (files(__name__) / f"{agent}.jsonl").read_text(encoding="utf-8")
        text = text.replace("{project}", json.dumps(os.fspath(project))[1:-1])
        pieces = re.split(r"\{(-\d+)s\}", text)
        pieces[1::2] = [(end + timedelta(seconds=int(each))).isoformat() for each in pieces[1::2]]
        written.append(folder / f"{agent}.jsonl")
        written[-1].write_text("".join(pieces), encoding="utf-8")
    return written
