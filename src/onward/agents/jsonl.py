"""Following a log of JSON lines as it grows, in bounded memory."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Protocol, TypeVar

import msgspec

from onward.agents.contract import Batch, Update
from onward.agents.files import BUFFER_BYTES, MAX_LINE_BYTES, opened
from onward.agents.shapes import ShapeError, as_object
from onward.agents.torn_lines import records_in
from onward.base.text import clean

BATCH_BYTES = 8 * 1024 * 1024
_SAMPLE_BYTES = 4096
_TOO_LARGE = "too large for memory"
_UNKNOWN_TYPES_KEPT = 50

Record = TypeVar("Record")


class LineReader(Protocol):
    """One agent's view of one log."""

    def feed(self, line: bytes) -> str | None:
        """Take in a line. Returns its record type if that is an unknown one."""

    def take(self) -> list[Update]: ...

    def state(self) -> bytes:
        """JSON from which an equal reader can be made."""


class Faults:
    """Counts the log's faults, so that one record never stops the rest. Our own are raised."""

    def __init__(self, *, checks_shapes: bool = True) -> None:
        """A plugin need not check shapes, so what it trips over is taken for a wrong one."""
        self._checks_shapes = checks_shapes
        self.skipped: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()

    def attempt(self, feed: Callable[[Record], str | None], record: Record) -> str | None:
        """`feed` returns the record's type if that is an unknown one. Returns the fault, if any."""
        try:
            if unknown_type := feed(record):
                self.unknown[clean(unknown_type, 80)] += 1
            return None
        except ShapeError:
            fault = "unexpected shape"
        except (msgspec.DecodeError, json.JSONDecodeError, UnicodeDecodeError):
            fault = "invalid JSON"
        except RecursionError:
            fault = "nested too deeply"
        except MemoryError:
            fault = _TOO_LARGE
        except (TypeError, AttributeError, LookupError, ArithmeticError, ValueError):
            if self._checks_shapes:
                raise
            fault = "unexpected shape"
        self.skipped[fault] += 1
        return fault

    def batch(
        self, updates: list[Update], bookmark: bytes, size: int, restarted: bool, more: bool = False
    ) -> Batch:
        unknown = dict(self.unknown.most_common(_UNKNOWN_TYPES_KEPT))
        return Batch(updates, bookmark, size, restarted, more, dict(self.skipped), unknown)


class _Bookmark(msgspec.Struct):
    offset: int
    checksum: int = msgspec.field(name="seal")
    """A checksum of the log's start and of the bytes before `offset`."""
    file_size: int
    state: msgspec.Raw


class _Position:
    """How far a log has been read, and the bytes by which to know it again."""

    def __init__(self) -> None:
        self.offset = 0
        self._head = b""
        self._tail = b""

    def advance(self, data: bytes) -> None:
        if self.offset < _SAMPLE_BYTES:
            self._head += data[: _SAMPLE_BYTES - self.offset]
        self.offset += len(data)
        self._tail = (self._tail + data[-_SAMPLE_BYTES:])[-_SAMPLE_BYTES:]

    def skip_to(self, file: IO[bytes], offset: int) -> None:
        self.advance(file.read(min(offset, _SAMPLE_BYTES)))
        if file.seekable() and offset > 2 * _SAMPLE_BYTES:
            self.offset = file.seek(offset - _SAMPLE_BYTES)
        while data := file.read(min(offset - self.offset, BUFFER_BYTES)):
            self.advance(data)

    @property
    def checksum(self) -> int:
        return zlib.crc32(self._head + self._tail)


def follow(
    path: str, bookmark: bytes | None, reader_from: Callable[[bytes | None], LineReader]
) -> Iterator[Batch]:
    """Read on from the bookmark, or from the start if what lies before it has changed."""
    file_size = os.path.getsize(path)
    mark = msgspec.json.decode(bookmark, type=_Bookmark) if bookmark else None
    # A log is read because it changed. If it is no longer, it changed in place.
    if mark and mark.file_size < file_size:
        position = _Position()
        with opened(path) as file:
            position.skip_to(file, mark.offset)
            if (position.offset, position.checksum) == (mark.offset, mark.checksum):
                yield from _batches(file, position, reader_from(bytes(mark.state)), file_size)
                return
    with opened(path) as file:
        yield from _batches(file, _Position(), reader_from(None), file_size)


def _batches(
    file: IO[bytes], position: _Position, reader: LineReader, file_size: int
) -> Iterator[Batch]:
    more = True
    while more:
        start = position.offset
        faults = Faults(checks_shapes=type(reader).__module__.startswith("onward."))
        more = _feed(file, position, reader, faults)
        state = msgspec.Raw(reader.state())
        mark = _Bookmark(position.offset, position.checksum, 0 if more else file_size, state)
        size = position.offset - start
        yield faults.batch(reader.take(), msgspec.json.encode(mark), size, start == 0, more)


def _feed(file: IO[bytes], position: _Position, reader: LineReader, faults: Faults) -> bool:
    """Give the reader one batch of lines. Returns whether more may follow."""
    stop = position.offset + BATCH_BYTES
    while position.offset < stop:
        line = file.readline(MAX_LINE_BYTES)
        if not line.endswith(b"\n"):
            if len(line) == MAX_LINE_BYTES:
                faults.skipped["line too long"] += 1
                while line:
                    position.advance(line)
                    line = b"" if line.endswith(b"\n") else file.readline(BUFFER_BYTES)
                continue
            if not (line.rstrip().endswith(b"}") and as_object(line)):
                # Half written, so it waits. A compressed log will never get the rest.
                if line and not file.seekable():
                    faults.skipped["cut short"] += 1
                return False
        position.advance(line)
        if line.startswith(b"{") or line.strip(b"\xef\xbb\xbf \t\r\n"):
            _feed_line(line, reader, faults)
    return True


def _feed_line(line: bytes, reader: LineReader, faults: Faults) -> None:
    fault = faults.attempt(reader.feed, line)
    if fault and fault != _TOO_LARGE and len(pieces := records_in(line)) > 1:
        faults.skipped -= Counter([fault])
        for piece in pieces:
            faults.attempt(reader.feed, piece)
