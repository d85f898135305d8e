"""Reading many logs on all cores.

Workers are fresh processes rather than `multiprocessing` ones, which would either fork a program
that has threads or run the caller's script again. Each writes to the store itself.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec

from onward.base.errors import EXPECTED, OnwardError, explained
from onward.history.changes import Log
from onward.history.stats import ReadStats
from onward.home import projects
from onward.home.database import Database
from onward.home.migrations import history as history_db
from onward.home.migrations import projects as projects_db

_Report = int | ReadStats | tuple[str, str]


def read_in_parallel(
    home: str, logs: list[Log], count: int, advance: Callable[[int], None]
) -> ReadStats:
    shares: list[list[Log]] = [[] for _ in range(count)]
    sizes = [0] * count
    for log in logs:
        lightest = sizes.index(min(sizes))
        shares[lightest].append(log)
        sizes[lightest] += log.size
    lock = threading.Lock()

    def advance_in_turn(size: int) -> None:
        with lock:
            advance(size)

    stats = ReadStats()
    with ThreadPoolExecutor(count) as pool:
        for done in pool.map(lambda share: _supervise(home, share, advance_in_turn), shares):
            stats.add(done)
    return stats


def _supervise(home: str, logs: list[Log], advance: Callable[[int], None]) -> ReadStats:
    # -P keeps the user's folder, which may hold anything, off the worker's import path.
    command = [sys.executable, "-P", f"-Xutf8={sys.flags.utf8_mode}", "-m", __name__, home]
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    search_path = os.pathsep.join(filter(None, [package_parent, os.environ.get("PYTHONPATH")]))
    pipe = subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": search_path}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as worker:
        assert worker.stdin and worker.stdout
        worker.stdin.write(
            msgspec.json.encode([(a, os.fsencode(p), *rest) for a, p, *rest in logs])
        )
        worker.stdin.close()
        decoder: msgspec.json.Decoder[_Report] = msgspec.json.Decoder(_Report)
        for report in map(decoder.decode, worker.stdout):
            if isinstance(report, ReadStats):
                return report
            if isinstance(report, tuple):
                raise OnwardError(*report)
            advance(report)
    raise OnwardError("ingest_stopped", "A worker stopped early. Run `onward ingest` to carry on.")


def _report(report: _Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.buffer.flush()


def _work(home: str) -> None:
    from onward.history.log_reader import Reader

    given = msgspec.json.decode(sys.stdin.buffer.read(), type=list[tuple[str, bytes, int, int]])
    logs = [Log(agent, os.fsdecode(path), size, modified) for agent, path, size, modified in given]
    try:
        reader = Reader(
            Database(home, history_db.SCHEMA), projects.Projects(Database(home, projects_db.SCHEMA))
        )
        _report(reader.read(logs, advance=_report))
    except (KeyboardInterrupt, BrokenPipeError):
        os._exit(1)
    except EXPECTED as error:
        failure = explained(error)
        _report((failure.code, failure.message))


if __name__ == "__main__":
    # Reading makes many objects and no cycles, so the usual collections would find nothing.
    gc.set_threshold(100_000)
    _work(sys.argv[1])
