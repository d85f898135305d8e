import os
import time
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("ONWARD_SAMPLES") or Path(__file__).parents[3] / "shared").resolve()
needs_samples = pytest.mark.skipif(
    not (SHARED / "logs").is_dir(), reason="real agents' logs are not here; set ONWARD_SAMPLES"
)


def found(onward, query, **options):
    return [hit.snippet for hit in onward.search(query, **options).items]


def said(onward, ref, **options):
    return [(each.role, each.text) for each in onward.show(ref, limit=1000, **options).items]


def handoff(onward, log):
    return onward.context(log.ref).handoff


def commands(onward, log):
    return [(each.command, each.exit) for each in handoff(onward, log).commands]


def files_holding(folder, text):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


def eventually(condition, seconds=60):
    """The condition's first true value, for work that another process is doing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def tree(folder):
    """Every file's bytes and every folder's name, outside Onward's home."""
    paths = (path for path in Path(folder).rglob("*") if ".onward" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in paths}
