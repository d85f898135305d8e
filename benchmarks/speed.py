"""Whether anyone notices Onward running, as ratios within one run.

Run as `python -m benchmarks.speed DATA`, where DATA holds `tools/grow_home.py` and
`logs/one-project`. It needs Linux. The peer is agentsview's own binary, which runs with no network
but loopback. Without it, the rows that compare with it show Onward's figure alone.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from benchmarks import hooks
from benchmarks.logs import Log, copy_real_logs
from benchmarks.scratch import ONWARD, grown_home, scratch_home, timed
from benchmarks.timing import (
    Figures,
    Ways,
    await_rest,
    first_read,
    medians,
    megabytes,
    resident,
    resident_megabytes,
    row,
)

PARTS = ("ingest", "search", "hooks", "memory", "append", "real")
QUERIES = ("test", "session hook", "config file error", "why did the build fail", "websocket")
SEARCH = [ONWARD, "search", "--keyword"]
PEER_SEARCH = "session search --fts --include-one-shot --include-automated --include-children"
HOOKS = ("Start", "Prompt", "Failure", "Turn-end")
MODES = ("not resident", "resident")
PROJECT = "code/project-01"


def searching(command: list[str], folder: Path) -> Callable[[], float]:
    queries = cycle(QUERIES)
    return lambda: timed([*command, "--json", "--", next(queries)], cwd=folder)


def ingest(home: Path, peer: str | None) -> Figures:
    timed([ONWARD, "demo"])  # Compiles the modules.
    seconds, memory = first_read([ONWARD, "ingest"], cwd=home / PROJECT)
    figures = {"ingest": seconds, "memory": memory, "size": megabytes(home / ".onward")}
    if peer:
        os.environ.update(AGENTSVIEW_TELEMETRY_ENABLED="0", AGENTSVIEW_DISABLE_UPDATE_CHECK="1")
        seconds, memory = first_read([peer, "sync"], env=os.environ | {"AGENTSVIEW_NO_DAEMON": "1"})
        figures |= {"peer ingest": seconds, "peer memory": memory}
        figures["peer size"] = megabytes(home / ".agentsview")
    return figures


@contextmanager
def search_ways(project: Path, peer: str | None) -> Iterator[Ways]:
    ways = {
        "one project": searching(SEARCH, project),
        "all projects": searching([*SEARCH, "--all-projects"], project),
    }
    if not peer:
        yield ways
        return
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([peer, "serve", "--no-browser", "--no-sync"], **quiet) as server:
        try:
            time.sleep(10)
            yield ways | {"peer": searching([peer, *PEER_SEARCH.split()], project)}
        finally:
            server.terminate()


def answers(home: Path, mode: str, parts: set[str], peer: str | None, rounds: int) -> Figures:
    figures = {}
    if "search" in parts:
        with search_ways(home / PROJECT, peer) as ways:
            figures |= medians(ways, rounds)
    if "hooks" in parts:
        figures |= medians(hooks.hook_ways(home, home / PROJECT), rounds)
    return {f"{name}, {mode}": seconds for name, seconds in figures.items()}


def daemon_memory(home: Path, pid: int, rounds: int) -> Figures:
    """At rest after every kind of request, and again after many more."""
    ways = hooks.hook_ways(home, home / PROJECT)
    del ways["python"], ways["Turn-end"]
    ways["search"] = searching([*SEARCH, "--all-projects"], home / PROJECT)
    figures = {}
    for name, times in (("idle", len(QUERIES)), ("idle later", rounds * 10)):
        medians(ways, times)
        await_rest(pid)
        figures[name] = resident_megabytes(pid)
    return figures


def appending(home: Path, rounds: int) -> Figures:
    small, large = Log(home, home / PROJECT), Log(home, home / PROJECT)
    small.append(10)
    large.append(27_000, words=480)
    assert large.path.stat().st_size >= 100e6

    def one_more_line(log: Log) -> float:
        log.append()
        return timed([ONWARD, "ingest"], cwd=home / PROJECT)

    ways = {"small": lambda: one_more_line(small), "large": lambda: one_more_line(large)}
    return medians(ways, rounds)


def measure(data: Path, size: int, parts: set[str], peer: str | None, rounds: int) -> Figures:
    with grown_home(data, size) as home:
        figures = ingest(home, peer if parts & {"ingest", "search"} else None)
        if parts & {"search", "hooks", "memory"}:
            hooks.teach(home, home / PROJECT)
            figures |= answers(home, "not resident", parts, peer, rounds)
            with resident(home) as pid:
                figures |= answers(home, "resident", parts, peer, rounds)
                figures |= daemon_memory(home, pid, rounds) if "memory" in parts else {}
        return figures | (appending(home, rounds) if "append" in parts else {})


def beside_the_peer(what: str, ours: float, theirs: float | None, unit: str = "s") -> None:
    if theirs:
        row(f"{what}, against agentsview", ours, theirs, unit)
    else:
        print(f"| {what} | {ours:.4g} {unit} | | |", flush=True)


def print_ingest(logs: str, got: Figures) -> None:
    beside_the_peer(f"First ingest of {logs}", got["ingest"], got.get("peer ingest"))
    beside_the_peer("Its largest process", got["memory"], got.get("peer memory"), "MB")
    beside_the_peer(f"Store for {logs}", got["size"], got.get("peer size"), "MB")


def print_grown(got: Figures, size: int, parts: set[str]) -> None:
    if "ingest" in parts:
        print_ingest(f"{size:,} MB of grown logs", got)
    for mode in MODES if "search" in parts else ():
        for scope in ("one project", "all projects"):
            name = f"{scope}, {mode}"
            beside_the_peer(f"Search in {name}", got[name], got.get(f"peer, {mode}"))
    for mode in MODES if "hooks" in parts else ():
        for hook in HOOKS:
            ours, bare = got[f"{hook}, {mode}"], got[f"python, {mode}"]
            row(f"{hook} hook, {mode}, against bare Python", ours, bare)
    if "memory" in parts:
        row("The idle daemon after many requests, and before", got["idle later"], got["idle"], "MB")
    if "append" in parts:
        row("A line added to a 100 MB log, against a small one", got["large"], got["small"])


def print_tenfold(large: Figures, got: Figures) -> None:
    names = {"ingest": "first ingest", "memory": "its largest process"}
    for mode in MODES:
        for scope in ("one project", "all projects"):
            names[f"{scope}, {mode}"] = f"search in {scope}, {mode}"
        names |= {f"{hook}, {mode}": f"{hook.lower()} hook, {mode}" for hook in HOOKS}
    for name in filter(large.__contains__, names):
        unit = "MB" if name == "memory" else "s"
        row(f"At ten times the size: {names[name]}", large[name], got[name], unit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--peer", type=os.path.abspath, help="agentsview's binary")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--megabytes", type=int, default=1_000, help="of grown logs")
    parser.add_argument("--real-megabytes", type=int, default=350, help="of real logs")
    parser.add_argument("--rounds", type=int, default=25, help="runs for each median")
    parser.add_argument("--tenfold", action="store_true", help="also at ten times the size")
    options = parser.parse_args()
    if options.peer and Path("/proc/net/route").read_text().strip().count("\n"):
        parser.error("the peer runs only without a network: see `make bench-speed`")
    data, size, parts, rounds = options.data, options.megabytes, set(options.only), options.rounds
    print("| What | Onward | Against | Ratio |\n|---|---|---|---|", flush=True)
    if "real" in parts:
        with scratch_home() as home:
            copy_real_logs(data, home, options.real_megabytes)
            print_ingest(f"{options.real_megabytes:,} MB of real logs", ingest(home, options.peer))
    if parts - {"real"}:
        print_grown(got := measure(data, size, parts, options.peer, rounds), size, parts)
        if options.tenfold:
            print_tenfold(measure(data, size * 10, parts & {"search", "hooks"}, None, rounds), got)


if __name__ == "__main__":
    main()
