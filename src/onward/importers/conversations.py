"""Agents' logs and chat exports as an import: read once, and not followed."""

import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress

import msgspec

from onward.agents import chats
from onward.agents.contract import Update
from onward.agents.files import ALWAYS_UNPACKED_BYTES, MIB
from onward.agents.registry import ReaderError, agents, read_log
from onward.agents.shapes import ShapeError, as_object, decode
from onward.base import times
from onward.base.errors import UsageError
from onward.base.text import decoded
from onward.history.changes import Log
from onward.history.imports import add_update
from onward.history.writer import Prepared, Writer
from onward.portable.bundle import Imported

MAX_JSON_BYTES = 2 * 1024**3
MAX_UNPACKED_BYTES = 4 * 1024**3
MAX_ZIP_RATIO = 100

Document = list[msgspec.Raw] | dict[str, msgspec.Raw]
_DOCUMENT: msgspec.json.Decoder[Document] = msgspec.json.Decoder(Document)


def check_size(name: str, size: int, most: int = MAX_JSON_BYTES) -> None:
    if size > most:
        raise UsageError(
            f"{name} takes {size / MIB:,.0f} MiB, and the most is {most // MIB:,} MiB."
        )


def document(data: bytes, name: str) -> Document:
    """The top level of a JSON file, with all below it left unparsed."""
    return decode(_DOCUMENT, decoded(data, name).encode())


def conversations_in(found: Document) -> list[msgspec.Raw]:
    """Empty unless it is a chat export, or one conversation of one."""
    if isinstance(found, dict):
        if "conversations" not in found:
            return [msgspec.Raw(msgspec.json.encode(found))] if chats.maker_of(found) else []
        found = _DOCUMENT.decode(found["conversations"])
        found = found if isinstance(found, list) else []
    return found if any(chats.maker_of(as_object(each)) for each in found[:20]) else []


def is_part_of_export(name: str) -> bool:
    """A large export comes as numbered files, which may be archives themselves."""
    return name.lower().startswith("conversations") and name.lower().endswith((".json", ".zip"))


def is_export_archive(path: str) -> bool:
    """By what it holds, since each part of a large export is downloaded under a name of its own."""
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return any(is_part_of_export(posixpath.basename(name)) for name in archive.namelist())
    return False


def conversations_in_archive(path: str) -> Iterator[msgspec.Raw]:
    """Nothing is unpacked to disk, and the account's details are not read."""
    most = min(MAX_UNPACKED_BYTES, ALWAYS_UNPACKED_BYTES + MAX_ZIP_RATIO * os.path.getsize(path))
    try:
        with zipfile.ZipFile(path) as archive:
            yield from _unpacked(archive, 0, most, may_nest=True)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UsageError(f"The archive cannot be opened ({error}).") from error


def _unpacked(
    archive: zipfile.ZipFile, total: int, most: int, may_nest: bool
) -> Generator[msgspec.Raw, None, int]:
    """Returns the total of unpacked bytes, with this archive's added."""
    named = [(posixpath.basename(each.filename).lower(), each) for each in archive.filelist]
    members = [each for name, each in named if is_part_of_export(name)] or [
        each for name, each in named if name.endswith(".json") and name[0] != "."
    ]
    total += sum(each.file_size for each in members)
    check_size("Unpacked, it", total, most)
    for member in members:
        if not member.filename.lower().endswith(".zip"):
            yield from conversations_in(document(_contents(archive, member), member.filename))
        elif may_nest:
            with zipfile.ZipFile(io.BytesIO(_contents(archive, member))) as inner:
                total = yield from _unpacked(inner, total, most, may_nest=False)
        else:
            raise UsageError(f"{member.filename} is an archive nested too deeply. Unpack it first.")
    return total


def _contents(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than its stated size, to which `zipfile` holds only these two methods."""
    check_size(member.filename, member.file_size)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UsageError(f"{member.filename} is not packed with Deflate. Unpack it first.")
    with archive.open(member) as file:
        return file.read(member.file_size)


def from_chats(
    writer: Writer, found: Iterable[msgspec.Raw], report: Imported
) -> Iterator[Prepared]:
    for conversation in map(as_object, found):
        try:
            update = chats.read_conversation(conversation, report.skip)
        except (ShapeError, RecursionError):
            report.skip("conversation of an unexpected shape")
            continue
        except Exception as error:
            raise ReaderError("chat exports", "a conversation", error) from error
        if update.session.spoken:
            report.kind = chats.maker_of(conversation) or report.kind
            yield writer.prepare(report.kind, update, None)
        else:
            report.skip("empty conversation")


def from_logs(
    writer: Writer, logs: list[Log], report: Imported, is_chosen: bool
) -> Iterator[Prepared]:
    report.kind = ", ".join(sorted({log.agent for log in logs}))
    for log in logs:
        whole: dict[str, Update] = {}
        for batch in read_log(agents()[log.agent], log.path, None, is_chosen=is_chosen):
            for update in batch.updates:
                add_update(whole, update)
            for reason, count in batch.skipped.items():
                report.skip(reason, count)
        for update in whole.values():
            if update.session.spoken:
                yield writer.prepare(log.agent, update, times.from_log(log.modified / 1e9))
