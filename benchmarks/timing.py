"""Timing whole processes, with and without the daemon, and printing ratios."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.scratch import ONWARD, timed

Figures = dict[str, float]
Ways = dict[str, Callable[[], float]]


def medians(ways: Ways, rounds: int = 25) -> Figures:
    """The ways take turns, so that all meet the same noise. The first round is a warm-up."""
    seconds = [[way() for way in ways.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(ways, map(statistics.median, zip(*seconds, strict=True)), strict=True))


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def first_read(command: list[str], **settings: object) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest of its processes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **settings) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def row(what: str, ours: float, theirs: float, unit: str = "s") -> None:
    print(f"| {what} | {ours:.4g} {unit} | {theirs:.4g} {unit} | {ours / theirs:.2f} |", flush=True)


@contextmanager
def resident(home: Path) -> Iterator[int]:
    """The process id of a daemon that a hook has started, once it has nothing left to do."""
    config = home / ".onward/config.toml"
    config.write_text("[daemon]\non_demand = true\n")
    try:
        timed([ONWARD, "hook", "claude"], input=b'{"hook_event_name": "UserPromptSubmit"}')
        until = time.monotonic() + 30
        while not (pid := _daemon_pid()):
            assert time.monotonic() < until, "the hook started no daemon"
        await_rest(pid)
        yield pid
        assert _daemon_pid() == pid, "the daemon left while it was measured"
    finally:
        config.unlink()
        timed([ONWARD, "daemon", "stop"])


def _daemon_pid() -> int | None:
    process = json.loads(subprocess.check_output([ONWARD, "daemon", "status", "--json"]))["process"]
    return process and process["pid"]


def family(pid: int) -> list[list[str]]:
    """The fields of /proc/PID/stat after the name, for a process and its children."""
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if str(pid) in (file.parent.name, fields[1]):
                found.append(fields)
    return found


def await_rest(pid: int) -> None:
    """Until it uses under a twentieth of a core."""

    def processor_seconds() -> float:
        return sum(int(each[11]) + int(each[12]) for each in family(pid)) / os.sysconf("SC_CLK_TCK")

    before = -1.0
    while (now := processor_seconds()) - before > 0.1:
        before = now
        time.sleep(2)


def resident_megabytes(pid: int) -> float:
    return sum(int(each[21]) for each in family(pid)) * os.sysconf("SC_PAGE_SIZE") / 1e6
