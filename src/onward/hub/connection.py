"""Connecting to a hub, within a deadline and with failures that name their cause."""

import socket
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg

from onward.base.errors import OnwardError
from onward.home.caller import Caller
from onward.hub import failures, schema
from onward.hub.address import Address

READ_SECONDS = 1.0
"""With start-up and the local results, a command then answers within two seconds."""
PATIENT_SECONDS = 10.0
"""For a command that is about the hub itself. A managed server may have to wake up first."""
_OLDEST_SERVER = 15

Connection = psycopg.Connection[tuple[Any, ...]]


class Hub:
    """An open connection. Statements commit at once, unless they are in `db.transaction()`."""

    def __init__(self, db: Connection, address: Address) -> None:
        self.db, self.address = db, address
        self.role = ""
        """What this member's rows have as their `owner`."""
        self.is_owner = False
        """The owner of the tables is not bound by their policies, so always name `owner`."""
        self.granted: list[str] = []
        self.is_late = False
        self._timer: threading.Timer | None = None
        self._end = 0.0
        self._left: float | None = None
        self._socket = socket.socket(fileno=socket.dup(db.fileno()))

    def rows(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.fetch(sql, values or None)

    def fetch(self, sql: str, values: Any, binary: bool = False) -> list[tuple[Any, ...]]:
        if self._left is None:
            return self.db.execute(sql, values, binary=binary).fetchall()
        self._start_clock(self._left)
        try:
            return self.db.execute(sql, values, binary=binary).fetchall()
        finally:
            self.count_only_waiting()

    def count_only_waiting(self) -> None:
        """Stop the clock between queries, so that a busy machine is not taken for a slow hub.

        Until the next `allow`, only `rows`, `value` and `fetch` are held to the deadline.
        """
        if self._timer:
            self._timer.cancel()
        self._left = max(0, self._end - time.monotonic())

    def value(self, sql: str, *values: object) -> Any:
        return next((row[0] for row in self.rows(sql, *values)), None)

    def allow(self, seconds: float) -> None:
        """Set the deadline anew. Long work calls this before each step, outside a transaction."""
        self._left = None
        self._start_clock(seconds)
        # The server does not notice a hang-up while it works, so it gets a limit of its own.
        sql = "SELECT set_config('statement_timeout', %s, false), set_config('jit', 'off', false)"
        self.rows(sql, str(int(seconds * 1000) + 1000))

    def project_among(self, names: Iterable[str]) -> str:
        """What the hub calls a project that has these names here, the current one first."""
        known = list(names)
        if found := next((each for each in known if each in self.granted), None):
            return found
        if self.is_owner:
            return known[0]
        raise OnwardError("hub_not_granted", self.lacks_grant(known[0]))

    def lacks_grant(self, project: str) -> str:
        return (
            f"The role {self.role} is not granted {project} on the hub."
            f" Its owner can run `onward hub grant {self.role}` in that project."
        )

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        self._socket.close()
        self.db.close()

    def _start_clock(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._end = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._hang_up)
        self._timer.daemon = True
        self._timer.start()

    def _hang_up(self) -> None:
        """This ends any wait, even for a server that says nothing and so cannot be cancelled."""
        self.is_late = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def joined_address(caller: Caller) -> Address:
    if not (url := caller.home.config.hub.url):
        raise OnwardError("no_hub", "You have not joined a hub. Run `onward hub join URL`.")
    return Address(url)


@contextmanager
def connect(address: Address, seconds: float = READ_SECONDS) -> Iterator[Hub]:
    """A hub of this version. All in the block shares the deadline, and fails as `OnwardError`."""
    with connect_unchecked(address, seconds) as hub:
        schema.check(schema.version(hub.db), address.url)
        sql = """SELECT pg_has_role(nspowner, 'USAGE'), onward.granted()
            FROM pg_namespace WHERE nspname = 'onward'"""
        [(hub.is_owner, hub.granted)] = hub.rows(sql)
        yield hub


@contextmanager
def connect_unchecked(address: Address, seconds: float) -> Iterator[Hub]:
    """A database that may be no hub yet."""
    end = time.monotonic() + seconds
    with closing(Hub(_opened(address, seconds), address)) as hub:
        try:
            if (major := hub.db.info.server_version // 10_000) < _OLDEST_SERVER:
                message = f"A hub needs PostgreSQL {_OLDEST_SERVER} or later, and this is {major}."
                raise OnwardError("hub_old_server", message)
            hub.allow(max(0, end - time.monotonic()))
            hub.role = hub.db.info.parameter_status("session_authorization") or hub.db.info.user
            yield hub
        except psycopg.Error as error:
            late = failures.too_slow(address)
            raise (late if hub.is_late else failures.explained(address, error)) from None


def _opened(address: Address, seconds: float) -> Connection:
    """In a thread, since libpq waits two seconds at least, and for a name's lookup without end."""
    opening: Future[Connection] = Future()
    settings: dict[str, Any] = {
        "fallback_application_name": "onward",
        "connect_timeout": int(seconds) + 2,
        **address.parameters,
        **address.secrets,
        "client_encoding": "UTF8",
    }

    def work() -> None:
        try:
            # Poolers in front of managed servers may not keep prepared statements.
            opening.set_result(psycopg.connect(autocommit=True, prepare_threshold=None, **settings))
        except Exception as error:
            opening.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return opening.result(seconds)
    except TimeoutError:
        opening.add_done_callback(_discard)
        raise failures.too_slow(address) from None
    except (psycopg.Error, UnicodeError) as error:
        raise failures.not_connected(address, error) from None


def _discard(opening: Future[Connection]) -> None:
    if not opening.exception():
        opening.result().close()
