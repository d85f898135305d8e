"""Asking the daemon for what only reads. This runs first, so it imports next to nothing.

The daemon greets, the command sends a request, and the daemon sends what to print. The command says
that it has printed it, and only then does the daemon record anything as given. Until a whole reply
has come nothing is printed, so after any mishap the command can do the work itself.
"""

import marshal
import os
import sys
import time

from onward.base.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable
    from typing import Any

Printed = list[tuple[int, bytes]]
"""Each piece with the number of its stream, in the order in which they were written."""

COMMANDS = ("search", "context", "summary", "brief", "resume")
GREETING_SECONDS = 0.05
HOOK_SECONDS = 1.0
COMMAND_SECONDS = 10.0
_PAYLOAD_SECONDS = 0.1
_RECORDING_SECONDS = 0.5
_LARGEST_PAYLOAD = 1024 * 1024


def socket_file(home: str) -> str:
    return os.path.join(home, "locks", "daemon.sock")


def by_short_name(use: "Callable[[str], object]", file: str) -> None:
    """A socket's address holds about 100 bytes, so it is named from inside its folder."""
    if sys.platform == "win32":
        raise NotImplementedError
    folder, name = os.path.split(file)
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        use(name)
    finally:
        os.fchdir(back)
        os.close(back)


def identity() -> tuple[object, ...]:
    """What must be the same on both sides. The root tells a container that shares the home."""
    root, modules = os.stat("/"), os.environ.get("PYTHONPATH")
    return __version__, __file__, sys.prefix, sys.version, modules, root.st_dev, root.st_ino


def send(link: "socket", value: "Any") -> None:
    data = marshal.dumps(value)
    link.sendall(len(data).to_bytes(4) + data)


def receive(link: "socket", seconds: float) -> "Any":
    until = time.monotonic() + seconds

    def exactly(size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            link.settimeout(max(until - time.monotonic(), 0.001))
            if not (more := link.recv(min(size - len(data), 1 << 18))):
                raise ConnectionResetError
            data += more
        return data

    try:
        return marshal.loads(exactly(int.from_bytes(exactly(4))))
    except (EOFError, ValueError, TypeError):
        raise ConnectionResetError from None


def only_reads(name: str, arguments: list[str]) -> bool:
    """Help is left out, since it is fitted to the terminal. A hub could hold the worker up."""
    if name not in COMMANDS or {"-h", "--help", "--team"} & set(arguments):
        return False
    # `context` can write a file (-o, --output), read stdin (-) and fetch a colleague's session.
    return name == "search" or not any(
        each.startswith(("--output", "--session"))
        or each.endswith("=-")
        or (each[:1] == "-" != each[1:2])
        for each in arguments
    )


def find(arguments: list[str]) -> str | None:
    """The socket to ask. That of `~/.onward` serves the projects with a home of their own too."""
    if sys.platform == "win32" or os.environ.get("ONWARD_DEBUG") or not (sys.stdout and sys.stderr):
        return None
    home = os.environ.get("ONWARD_HOME") or "~/.onward"
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before == "--home" or word.startswith("--home="):
            home = word.removeprefix("--home=")
    try:
        file = socket_file(os.path.expanduser(home))
        return file if os.lstat(file).st_uid == os.getuid() else None
    except OSError:
        return None


def read_payload() -> tuple[bytes, bool]:
    """What stdin holds, and whether that is all. A slow host is left to the hook's own deadline."""
    from select import select

    data, until = b"", time.monotonic() + _PAYLOAD_SECONDS
    try:
        while (
            len(data) < _LARGEST_PAYLOAD
            and select([0], [], [], max(0, until - time.monotonic()))[0]
        ):
            if not (more := os.read(0, 1 << 16)):
                return data, True
            data += more
    except OSError:
        pass
    return data, False


def ask(file: str, arguments: list[str], payload: bytes | None = None) -> bool:
    """Print the daemon's answer to a command or, with a payload, a hook. False if it gave none."""
    if sys.platform == "win32":
        return False
    import _socket

    try:
        link = _socket.SocketType(_socket.AF_UNIX)
    except OSError:  # As in an agent's sandbox.
        return False
    try:
        try:
            printed = _answer(link, file, arguments, payload)
        except OSError:
            return False
        except KeyboardInterrupt:
            os._exit(130 if payload is None else 0)
        try:
            _print(printed)
            send(link, True)
            # The next hook must find this one's record.
            receive(link, _RECORDING_SECONDS)
        except OSError as error:
            if payload is None and not isinstance(error, ConnectionError | TimeoutError):
                os.write(2, f"Error: {error.strerror}.\n".encode())
                os._exit(1)
        return True
    finally:
        link.close()


def _answer(link: "socket", file: str, arguments: list[str], payload: bytes | None) -> Printed:
    link.settimeout(GREETING_SECONDS)
    by_short_name(link.connect, file)
    if receive(link, GREETING_SECONDS) != identity():
        raise ConnectionRefusedError
    seconds = COMMAND_SECONDS if payload is None else HOOK_SECONDS
    link.settimeout(seconds)
    terminals = os.isatty(1), os.isatty(2)
    send(link, (arguments, payload, os.getcwd(), dict(os.environ), terminals))
    printed: Printed = receive(link, seconds)
    return printed


def _print(printed: Printed) -> None:
    for number, data in printed:
        stream = (sys.stdout if number == 1 else sys.stderr).buffer
        stream.write(data)
        stream.flush()
