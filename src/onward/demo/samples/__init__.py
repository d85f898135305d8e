"""A small made-up project and two agents' logs of working on it, for `onward demo`."""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

PROJECT_FILES = {
    "bikes/fares.py": (
        "FREE_MINUTES = 32\nCENTS_PER_MINUTE = 15\n\n\ndef fare(minutes):\n"
        "    return max(0, minutes - FREE_MINUTES) * CENTS_PER_MINUTE\n"
    ),
    "bikes/migrate.py": "def create_tables(): ...\n",
    "bikes/returns.py": "def on_docked(event, rides):\n    rides.close(event['ride'])\n",
    "tests/test_returns.py": "def test_a_repeated_docking_is_billed_once(): ...\n",
}
UNCOMMITTED_FILES = {"bikes/dockings.py": "SEEN: set[str] = set()\n"}
_MINUTES_AGO = {"claude": 4, "codex-fares": 3 * 24 * 60, "codex": 9 * 24 * 60}


def write_logs(folder: Path, project: Path) -> list[Path]:
    """The sample logs, as if written in this project a while ago."""
    written = []
    for name, minutes in _MINUTES_AGO.items():
        end = datetime.now(UTC) - timedelta(minutes=minutes)
        text = (files(__name__) / f"{name}.jsonl").read_text(encoding="utf-8")
        text = text.replace("{project}", json.dumps(os.fspath(project))[1:-1])
        pieces = re.split(r"\{(-\d+)s\}", text)
        pieces[1::2] = [(end + timedelta(seconds=int(each))).isoformat() for each in pieces[1::2]]
        written.append(folder / f"{name}.jsonl")
        written[-1].write_text("".join(pieces), encoding="utf-8")
    return written
