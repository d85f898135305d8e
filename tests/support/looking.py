import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("ONWARD_SAMPLES") or Path(__file__).parents[3] / "shared")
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
