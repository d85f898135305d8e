"""Opening a log, packed or not, and taking no more of it into memory than a limit allows."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from onward.base.errors import OnwardError

MIB = 1024 * 1024
MAX_LINE_BYTES = 128 * MIB
# The agents that write such files are in JavaScript, where a string ends at about this length.
MAX_WHOLE_BYTES = 512 * MIB
ALWAYS_UNPACKED_BYTES = 256 * MIB
MAX_ZSTANDARD_RATIO = 1_000
ALWAYS_UNPACKED_LINES = 1_000_000
BUFFER_BYTES = 256 * 1024
_USUAL_RATIO = 100
_ZSTANDARD = b"\x28\xb5\x2f\xfd"


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    with io.BufferedReader(io.FileIO(path), BUFFER_BYTES) as file:
        if not (path.endswith(".zst") or file.peek(4).startswith(_ZSTANDARD)):
            yield file
            return
        import zstandard

        try:
            with io.BufferedReader(_Unpacking(path, file), BUFFER_BYTES) as unpacked:
                if not unpacked.peek(1):
                    raise zstandard.ZstdError("it is empty or cut short")
                yield unpacked
        except zstandard.ZstdError as error:
            raise OnwardError("unreadable", f"Cannot decompress {path}: {error}.") from error


class _Unpacking(io.RawIOBase):
    """Measures a file once it packs unusually well: unpacking is far quicker than parsing."""

    def __init__(self, path: str, packed: IO[bytes]) -> None:
        self._path, self._packed, self._stream = path, packed, _unpacked(packed)
        self._is_measured = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._is_measured and self._stream.tell() > _USUAL_RATIO * self._packed.tell():
            self._is_measured = True
            _check_unpacked_size(self._path)
        return int(self._stream.readinto(buffer))


def _unpacked(packed: IO[bytes]) -> Any:
    from zstandard import ZstdDecompressor

    return ZstdDecompressor().stream_reader(packed, read_size=16 * 1024, read_across_frames=True)


def _check_unpacked_size(path: str) -> None:
    with open(path, "rb") as packed:
        stream, lines = _unpacked(packed), 0
        while data := stream.read(BUFFER_BYTES):
            lines += data.count(b"\n")
            if stream.tell() > ALWAYS_UNPACKED_BYTES + MAX_ZSTANDARD_RATIO * packed.tell():
                excess = f"over {MAX_ZSTANDARD_RATIO:,} times its size"
            elif lines > ALWAYS_UNPACKED_LINES + packed.tell():
                excess = "more lines than it has bytes"
            else:
                continue
            message = f"{path} unpacks to {excess}. If it is a real log, unpack it first."
            raise OnwardError("too_large", message)


def read_whole(path: str) -> bytes:
    """A log that is one document, and so cannot be read in parts."""
    with opened(path) as file:
        # Measured first, so that a refusal takes no memory.
        size = os.path.getsize(path) if file.seekable() else 0
        while not file.seekable() and size <= MAX_WHOLE_BYTES and (data := file.read(MIB)):
            size += len(data)
    if size > MAX_WHOLE_BYTES:
        message = f"{path} is over {MAX_WHOLE_BYTES // MIB} MiB, the most for a log read whole."
        raise OnwardError("too_large", message)
    with opened(path) as file:
        return file.read(size)


def lines_in(file: IO[bytes]) -> Iterator[bytes]:
    """Each line with its ending. One that is too long comes as an empty one."""
    while line := file.readline(MAX_LINE_BYTES):
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = file.readline(BUFFER_BYTES)
            line = b""
        yield line
