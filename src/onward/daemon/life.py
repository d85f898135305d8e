"""Whether the daemon runs, and when it leaves.

A running daemon holds a lock and keeps a record beside it. Removing the record tells it to leave,
so no signal goes to a process id that has since been reused, or that belongs to another container.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import apsw
import msgspec
from msgspec import Struct

from onward.base import times, version
from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.daemon import demand
from onward.git.checkout import read_text
from onward.home import config
from onward.home.folder import Home
from onward.home.location import never_remade
from onward.home.locks import is_held, locked

_LOOK_SECONDS = 0.5
_STOP_SECONDS = 15


class Process(Struct):
    pid: int
    version: str
    started_at: str
    on_demand: bool
    """Whether a hook started it."""


class DaemonStatus(Struct):
    running: bool
    process: Process | None
    allowed: bool | None
    """Whether hooks may start it. None until the user has answered."""
    stopped: bool = False
    """Whether this call stopped one."""

    @property
    def summary(self) -> str:
        if process := self.process:
            by = "a hook started it" if process.on_demand else "it started"
            return f"Running as process {process.pid}; {by} {times.ago(process.started_at)}."
        if self.running:
            return "Running."
        if self.allowed:
            return "Not running; the next hook starts it."
        return "Not running; nothing needs it."


def _record_file(home: str) -> str:
    return os.path.join(home, "locks", "daemon.json")


def _is_running(home: str) -> bool:
    return os.access(home, os.W_OK) and is_held(home, "daemon")


def served_from(home: Home) -> str:
    """A local home is served by the daemon of `~/.onward`, unless one was started for it."""
    return home.path if _is_running(home.path) else home.shared_path


def status(home: str) -> DaemonStatus:
    running, process, allowed = _is_running(home), None, None
    with suppress(msgspec.MsgspecError):
        if running:
            process = msgspec.json.decode(read_text(_record_file(home)), type=Process)
    with suppress(OnwardError, OSError):  # A broken config must not keep it from being stopped.
        allowed = config.load(home).daemon.on_demand
    return DaemonStatus(running, process, allowed)


def stop(home: str, only_on_demand: bool = False) -> DaemonStatus:
    """Returns once it has ended. One that a hook is just starting is stopped too."""
    until, was_running, last = time.monotonic() + _STOP_SECONDS, False, None
    while (found := status(home)).running or _is_on_demand(home):
        if only_on_demand and not _is_on_demand(home):
            break
        if last and found.process not in (None, last):  # A hook has started the next one already.
            break
        was_running = True
        if found.process and (found.process.on_demand or not only_on_demand):
            last = found.process
            with suppress(FileNotFoundError):
                os.remove(_record_file(home))
        if time.monotonic() > until:
            which = f"The daemon, process {last.pid}," if last else "The daemon"
            raise OnwardError("busy", f"{which} has not stopped after {_STOP_SECONDS} seconds.")
        time.sleep(0.05)
    found.stopped = was_running
    return found


def _is_on_demand(home: str) -> bool:
    return demand.IS_POSSIBLE and demand.is_locked(demand.attempt_file(home))


def _identity(file: str) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


class Life:
    """One daemon's stay in a home."""

    def __init__(self, home: str, on_demand: bool) -> None:
        self._home = home
        self._on_demand = on_demand
        self._used_at = time.monotonic()
        self._installation = _identity(version.__file__)
        self._record: tuple[int, int] | None = None

    def note_use(self) -> None:
        self._used_at = time.monotonic()

    @contextmanager
    def begun(self, ending: threading.Event, report: Callable[[str], None]) -> Iterator[None]:
        """Be the home's one daemon, and set `ending` when there is a reason to leave."""
        home = self._home
        if not self._on_demand:
            stop(home, only_on_demand=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(home, "daemon", timeout=0.5))
            except apsw.BusyError:
                message = f"A daemon is already running for {home}."
                raise OnwardError("already_running", message) from None
            never_remade.add(home)
            stack.callback(never_remade.discard, home)
            began = times.iso(times.now())
            process = Process(os.getpid(), version.__version__, began, self._on_demand)
            with replacing(_record_file(home)) as file:
                file.write(msgspec.json.encode(process))
            self._record = _identity(_record_file(home))
            stack.callback(self._remove_record)
            threading.Thread(target=self._watch, args=(ending, report), daemon=True).start()
            yield
            demand.allow_next_start(home)

    def _remove_record(self) -> None:
        with suppress(OSError):
            if _identity(_record_file(self._home)) == self._record:
                os.remove(_record_file(self._home))

    def _watch(self, ending: threading.Event, report: Callable[[str], None]) -> None:
        while not ending.wait(_LOOK_SECONDS):
            if reason := self._reason_to_leave():
                try:
                    report(f"Leaving, since {reason}.")
                finally:
                    ending.set()

    def _reason_to_leave(self) -> str | None:
        if not self._record or _identity(_record_file(self._home)) != self._record:
            return "it was told to stop" if os.path.isdir(self._home) else "its home was deleted"
        if not self._on_demand:
            return None
        if _identity(version.__file__) != self._installation:
            return "Onward was upgraded or removed"
        try:
            settings = config.load(self._home).daemon
        except (OnwardError, OSError):
            return "the config cannot be read"
        if not settings.on_demand:
            return "the config does not allow it"
        if time.monotonic() - self._used_at > settings.idle_minutes * 60:
            return f"nothing has asked it for {settings.idle_minutes:g} minutes"
        return None
