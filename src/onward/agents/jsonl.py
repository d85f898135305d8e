"""Following a log of JSON lines as it grows, in bounded memory."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any, Protocol, TypeVar

import msgspec

from onward.agents.contract import Batch, Update
from onward.agents.files import BUFFER_BYTES, MAX_LINE_BYTES, opened, read_whole
from onward.base.errors import OnwardError
from onward.base.text import clean, valid_unicode

BATCH_BYTES = 8 * 1024 * 1024
_SAMPLE_BYTES = 4096
_UNKNOWN_TYPES_KEPT = 50

Decoded = TypeVar("Decoded")
Record = TypeVar("Record")


class LineReader(Protocol):
    """One agent's view of one log."""

    def feed(self, line: bytes) -> str | None:
        """Take in a line. Returns its record type if that is an unknown one."""

    def take(self) -> list[Update]: ...

    def state(self) -> bytes:
        """JSON from which an equal reader can be made."""


class Faults:
    """What could not be read, counted so that one record never stops the rest."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()

    def attempt(self, feed: Callable[[Record], str | None], record: Record) -> None:
        """`feed` returns the record's type if that is an unknown one."""
        try:
            if unknown_type := feed(record):
                self.unknown[clean(unknown_type, 80)] += 1
        except msgspec.ValidationError:
            self.skipped["unexpected shape"] += 1
        except ValueError:
            self.skipped["invalid JSON"] += 1
        except RecursionError:
            self.skipped["nested too deeply"] += 1
        except MemoryError:
            self.skipped["too large for memory"] += 1
        except (TypeError, AttributeError, LookupError, ArithmeticError):
            # A tool's arguments are whatever a model wrote.
            self.skipped["unexpected shape"] += 1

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


def decode(
    decoder: msgspec.json.Decoder[Decoded], data: bytes | memoryview | str | msgspec.Raw
) -> Decoded:
    """Decode JSON, allowing what agents write and msgspec refuses: lone surrogates, bad UTF-8.

    Raises ValueError if it is not JSON, and msgspec.ValidationError for the wrong shape.
    """
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except ValueError:
        text = data if isinstance(data, str) else str(data, "utf-8-sig", "replace")
        value = json.loads(text, parse_constant=lambda _: None, strict=False)
        return decoder.decode(valid_unicode(json.dumps(value, ensure_ascii=False)))


_ANY = msgspec.json.Decoder()
_OBJECT = msgspec.json.Decoder(dict[str, Any])


def as_object(data: object) -> dict[str, Any]:
    """An object, or the one in a piece of JSON; empty for anything else."""
    if isinstance(data, str | bytes | msgspec.Raw):
        try:
            data = decode(_ANY, data)
        except (ValueError, RecursionError, MemoryError):
            return {}
    return data if isinstance(data, dict) else {}


def parse_object(data: bytes | msgspec.Raw) -> dict[str, Any]:
    """The object in a piece of JSON. Raises as `decode` does."""
    return decode(_OBJECT, data)


def read_object(path: str) -> dict[str, Any]:
    """The object that a whole file holds."""
    try:
        return parse_object(read_whole(path))
    except (ValueError, RecursionError) as error:
        raise OnwardError("unreadable", f"{path} is not a whole JSON object.") from error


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
        faults = Faults()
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
            faults.attempt(reader.feed, line)
    return True
