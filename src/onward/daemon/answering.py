"""The daemon's worker that answers commands and hooks, one at a time.

It is a child process, not a thread. A request brings its own folder and variables, which belong to
a whole process; a thread would wait for the interpreter while logs are read; and a worker that is
stuck, outdated or too large can simply be replaced.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from onward.daemon import client
from onward.daemon.client import Printed

_WORKER = "onward.cli.answers"
_LONGEST_PAUSE_SECONDS = 60
_PATIENCE_SECONDS = 2
_MOST_BYTES = 90 * 1024 * 1024
_MOST_BYTES_WITH_MODEL = 1024 * 1024 * 1024


class Request(NamedTuple):
    arguments: list[str]
    payload: bytes | None
    """A hook's. None for a command."""
    folder: str
    variables: dict[str, str]
    terminals: tuple[bool, bool]
    """Whether stdout is one, and whether stderr is."""


Deliver = Callable[[Printed], None]
"""Returns once the asker has printed it, and raises OSError if it has not."""
Answer = Callable[[Request, Deliver], None]
"""One that delivers nothing leaves the work to the asker."""


@contextmanager
def kept_answering(home: str, note_use: Callable[[], None]) -> Iterator[None]:
    """Keep one worker running. It ends with this process, however that ends."""
    if sys.platform == "win32":
        yield
        return
    ending, workers, starting = threading.Event(), list[subprocess.Popen[bytes]](), threading.Lock()
    command = [sys.executable, "-P", "-X", "utf8", "-m", _WORKER, home]

    def keep() -> None:
        pause, pipe = 0.0, subprocess.PIPE
        while not ending.wait(pause):
            pause = min(pause * 2 + 0.5, _LONGEST_PAUSE_SECONDS)
            with suppress(OSError):
                with starting:
                    if ending.is_set():
                        return
                    worker = subprocess.Popen(
                        command,
                        stdin=pipe,
                        stdout=pipe,
                        stderr=subprocess.DEVNULL,
                        cwd="/",
                        process_group=0,
                    )
                    workers[:] = [worker]
                with worker:
                    # It writes a byte for each request.
                    while worker.stdout and os.read(worker.stdout.fileno(), 4096):
                        pause = 0
                        note_use()

    threading.Thread(target=keep, daemon=True).start()
    try:
        yield
    finally:
        with starting:
            ending.set()
        for worker in workers:
            worker.kill()
            worker.wait()
        with suppress(OSError):
            os.remove(client.socket_file(home))


class Installation:
    """The code as it was when the worker started, and the folders that packages are added to."""

    def __init__(self) -> None:
        self._paths = [*map(str, Path(__file__).parents[1].rglob("*.py")), *sys.path]
        self._stamps = list(map(_stamp, self._paths))

    @property
    def has_changed(self) -> bool:
        return self._stamps != list(map(_stamp, self._paths))


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None


def serve(home: str, installation: Installation, answer: Answer) -> None:
    """The worker's life: until the daemon ends, or it is time for a fresh one."""
    if sys.platform == "win32":
        raise NotImplementedError
    identity = client.identity()
    with _listening(client.socket_file(home)) as listener:
        links = [listener]

        def leave_to_parent() -> None:
            for each in links:
                each.close()

        os.register_at_fork(after_in_child=leave_to_parent)
        gc.freeze()
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            # The signal ends this process, even inside SQLite.
            signal.alarm(round(client.COMMAND_SECONDS) + 5)
            with suppress(OSError), listener.accept()[0] as link:
                links[1:] = [link]
                client.send(link, identity)
                request = Request(*client.receive(link, _PATIENCE_SECONDS))
                if installation.has_changed:
                    return
                os.write(1, b".")
                _stand_in(request, link, answer)
            signal.alarm(0)
            if _has_grown():
                return


@contextmanager
def _listening(file: str) -> Iterator[socket.socket]:
    if sys.platform == "win32":
        raise NotImplementedError
    with socket.socket(socket.AF_UNIX) as listener:
        with suppress(FileNotFoundError):
            os.remove(file)
        client.by_short_name(listener.bind, file)
        os.chmod(file, 0o600)
        listener.listen(16)
        listener.setblocking(False)
        yield listener


def _stand_in(request: Request, link: socket.socket, answer: Answer) -> None:
    if sys.platform == "win32":
        raise NotImplementedError

    def deliver(printed: Printed) -> None:
        link.settimeout(_PATIENCE_SECONDS)
        client.send(link, printed)
        client.receive(link, _PATIENCE_SECONDS)

    for name in os.environ.keys() - request.variables.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in request.variables.items() if name})
    time.tzset()
    os.chdir(request.folder)
    try:
        answer(request, deliver)
    finally:
        os.chdir("/")


def _has_grown() -> bool:
    """Python seldom gives memory back, so after one large request a new worker is smaller."""
    if sys.platform == "win32":
        raise NotImplementedError
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if sys.platform == "linux":
        # There `ru_maxrss` begins at the size of the parent.
        size = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    else:
        size = peak if sys.platform == "darwin" else peak * 1024
    return size > (_MOST_BYTES_WITH_MODEL if "numpy" in sys.modules else _MOST_BYTES)
