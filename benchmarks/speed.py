"""Whether anyone notices Onward running, as ratios within one run.

Run as `python -m benchmarks.speed DATA`, where DATA holds `tools/grow_home.py`. It needs Linux.
The peer is agentsview's own binary, which runs with no network but loopback.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from benchmarks.scratch import ONWARD, grown_home, timed

QUERIES = ("test", "session hook", "config file error", "why did the build fail", "websocket")
ROUNDS = 25
# Time for a hook's detached work to end, so that it does not slow what is measured next.
SETTLE_SECONDS = 1.5
PEER_SEARCH = "session search --fts --include-one-shot --include-automated --include-children"
Figures = dict[str, float]


def medians(ways: dict[str, Callable[[], float]], rounds: int = ROUNDS) -> Figures:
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


def searching(command: list[str], folder: Path) -> Callable[[], float]:
    queries = cycle(QUERIES)
    return lambda: timed([*command, "--json", "--", next(queries)], cwd=folder)


class Log:
    """A Claude Code log that grows a line at a time."""

    def __init__(self, home: Path, project: Path) -> None:
        self.id, self._project = str(uuid.uuid4()), project
        self.path = home / f".claude/projects/growing/{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, lines: int = 1, words: int = 20) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            for _ in range(lines):
                text = " ".join(f"word{number}" for number in range(words))
                record = {
                    "type": "user",
                    "uuid": str(uuid.uuid4()),
                    "sessionId": self.id,
                    "cwd": str(self._project),
                    "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
                    "message": {"role": "user", "content": text},
                }
                file.write(json.dumps(record) + "\n")


def hooks(home: Path, project: Path) -> Figures:
    log = Log(home, project)

    def hook(event: str, pause: float) -> float:
        log.append()
        payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(project)}
        seconds = timed([ONWARD, "hook", "claude"], input=json.dumps(payload).encode())
        time.sleep(pause)
        return seconds

    ways = {
        "python": lambda: timed([sys.executable, "-c", "pass"]),
        "start hook": lambda: hook("SessionStart", 0),
        "turn hook": lambda: hook("Stop", SETTLE_SECONDS),
    }
    return medians(ways, rounds=15)


def appending(home: Path, project: Path) -> Figures:
    small, large = Log(home, project), Log(home, project)
    small.append(10)
    large.append(27_000, words=480)
    assert large.path.stat().st_size >= 100e6

    def one_more_line(log: Log) -> float:
        log.append()
        return timed([ONWARD, "ingest"], cwd=project)

    return medians({"small": lambda: one_more_line(small), "large": lambda: one_more_line(large)})


def beside_the_peer(peer: str, home: Path, project: Path) -> Figures:
    os.environ.update(AGENTSVIEW_TELEMETRY_ENABLED="0", AGENTSVIEW_DISABLE_UPDATE_CHECK="1")
    seconds, memory = first_read([peer, "sync"], env=os.environ | {"AGENTSVIEW_NO_DAEMON": "1"})
    figures = {"peer ingest": seconds, "peer memory": memory}
    figures["peer size"] = megabytes(home / ".agentsview")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([peer, "serve", "--no-browser", "--no-sync"], **quiet) as server:
        try:
            time.sleep(10)
            ways = {
                "peer search": searching([peer, *PEER_SEARCH.split()], project),
                "search beside peer": searching([ONWARD, "search", "--keyword"], project),
                "search all": searching([ONWARD, "search", "--keyword", "--all-projects"], project),
            }
            return figures | medians(ways)
        finally:
            server.terminate()


def measure(data: Path, size: int, peer: str | None) -> Figures:
    with grown_home(data, size) as home:
        project = home / "code/project-01"
        timed([ONWARD, "demo"])  # Compiles the modules.
        seconds, memory = first_read([ONWARD, "ingest"], cwd=project)
        figures = {"ingest": seconds, "memory": memory, "size": megabytes(home / ".onward")}
        figures |= beside_the_peer(peer, home, project) if peer else {}
        figures |= medians({"search": searching([ONWARD, "search", "--keyword"], project)})
        return figures | hooks(home, project) | appending(home, project)


def row(what: str, ours: float, theirs: float, unit: str = "s") -> None:
    print(f"| {what} | {ours:.4g} {unit} | {theirs:.4g} {unit} | {ours / theirs:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--peer", type=os.path.abspath, help="agentsview's binary")
    parser.add_argument("--megabytes", type=int, default=1_000)
    parser.add_argument("--tenfold", action="store_true", help="also at ten times the size")
    options = parser.parse_args()
    if options.peer and Path("/proc/net/route").read_text().strip().count("\n"):
        parser.error("the peer runs only without a network: see `make bench-speed`")
    got = measure(options.data, options.megabytes, options.peer)
    print("| What | Onward | Against | Ratio |\n|---|---|---|---|")
    if options.peer:
        row("First ingest, against agentsview", got["ingest"], got["peer ingest"])
        row("Largest process, likewise", got["memory"], got["peer memory"], "MB")
        row("Size on disk, likewise", got["size"], got["peer size"], "MB")
        row("Keyword search, likewise", got["search beside peer"], got["peer search"])
        row("The same in all projects", got["search all"], got["peer search"])
    row("Turn-end hook, against bare Python", got["turn hook"], got["python"])
    row("Session-start hook, likewise", got["start hook"], got["python"])
    row("A line added to a 100 MB log, against a small one", got["large"], got["small"])
    if options.tenfold:
        large = measure(options.data, options.megabytes * 10, None)
        for name in ("ingest", "memory", "search", "turn hook", "start hook"):
            unit = "MB" if name == "memory" else "s"
            row(f"At ten times the size: {name}", large[name], got[name], unit)


if __name__ == "__main__":
    main()
