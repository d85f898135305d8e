"""A team's homes, each with its own share of grown logs, and what a command costs in one."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.scratch import ONWARD
from onward.history.schema import NUMBER_BITS

_LOGS = ".c*/**/*.jsonl"


class Cost(NamedTuple):
    """Seconds on the clock, and of processor time in the client and in the server."""

    wall: float
    client: float
    server: float = 0.0


class Member:
    def __init__(self, home: Path) -> None:
        self.home, self.name = home, home.name

    def run(self, *words: str, folder: Path | None = None) -> tuple[Cost, bytes]:
        """A whole process, and what it printed."""
        how = {"cwd": folder or self.home, "env": os.environ | {"HOME": str(self.home)}}
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            with subprocess.Popen([ONWARD, *words], stdout=out, stderr=errors, **how) as process:
                _, status, usage = os.wait4(process.pid, 0)
            cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
            out.seek(0)
            errors.seek(0)
            assert status == 0, (self.name, words, errors.read(), out.read())
            return cost, out.read()

    def first_ingest(self, logs: list[Path], source: Path) -> Cost:
        """Links the logs into the home and reads them. A home that is kept remembers the cost."""
        note = self.home / "first-ingest.json"
        if not note.exists():
            if self.home.exists():
                sys.exit(f"{self.home} was left unfinished. Delete it.")
            for log in logs:
                link = self.home / log.relative_to(source)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(log)
            note.write_text(json.dumps(self.run("ingest")[0]))
        held = {each.name for each in self.home.glob(_LOGS) if each.parent.name != "growing"}
        if held != {log.name for log in logs}:
            sys.exit(f"{self.home} was made for other sizes. Use another folder.")
        return Cost(*json.loads(note.read_text()))

    def message_counts(self) -> dict[str, int]:
        """By session, counted in the store itself."""
        sql = f"""SELECT ref, found FROM sessions JOIN (
            SELECT id >> {NUMBER_BITS} AS id, count(*) AS found FROM stored_messages GROUP BY 1
        ) USING (id)"""
        with closing(sqlite3.connect(self.home / ".onward/history.db")) as db:
            return dict(db.execute(sql))


def shares(source: Path, megabytes: list[float]) -> list[list[Path]]:
    """Distinct logs for each size. Their names end in random ids, so each has every project."""
    left = sorted(source.glob(_LOGS), key=lambda log: log.name[-18:])
    found = []
    for size in megabytes:
        share, taken = [], 0
        while taken < size * 1e6:
            if not left:
                sys.exit(f"{source} has less than {sum(megabytes):,.0f} MB of logs.")
            share.append(left.pop())
            taken += share[-1].stat().st_size
        found.append(share)
    return found
