import os
import re
import time
from contextlib import closing, suppress
from pathlib import Path

import apsw
import pytest
import zstandard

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
    return [path.name for path in files if holds(path, text)]


def holds(path, text):
    """In any letter case, and also where it is compressed."""
    data = path.read_bytes()
    return any(text.lower().encode() in part.lower() for part in (data, *_unpacked(data)))


def _unpacked(data):
    # Deleted rows and a write-ahead log can only be searched for frames that lie in one piece.
    frames = [data[at.start() :] for at in re.finditer(re.escape(zstandard.FRAME_HEADER), data)]
    for frame in frames + _stored_frames(data) if frames else ():
        with suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(frame)


def _stored_frames(data):
    """Those of the rows that a database has, which may span its pages."""
    with closing(apsw.Connection(":memory:")) as db, suppress(apsw.Error):
        # A database in memory cannot be in WAL mode, which these two bytes state.
        db.deserialize("main", data[:18] + b"\1\1" + data[20:])
        sql = "SELECT packed FROM stored_messages WHERE packed NOT NULL"
        return [frame for (frame,) in db.execute(sql)]
    return []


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
