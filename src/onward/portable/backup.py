"""A whole home as one zip file, taken while other processes use it."""

import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

import apsw
import msgspec
from msgspec import Struct

from onward.base import paths, times
from onward.base.errors import EXPECTED, OnwardError
from onward.base.files import draft_for, replacing_privately
from onward.base.text import valid_unicode
from onward.base.version import __version__
from onward.git.checkout import find_checkout, hide, real
from onward.history.sessions import Sessions
from onward.home import config, intents
from onward.home.caller import Caller
from onward.home.database import Database, address, files_of
from onward.home.folder import Home
from onward.home.location import AnyPath, absolute, default_home, local_homes
from onward.home.locks import locked
from onward.home.migrations import history as history_db
from onward.home.migrations import memory as memory_db
from onward.home.migrations import projects as projects_db
from onward.home.migrations import vectors as vectors_db
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.snapshots.store import SnapshotStore

MANIFEST = "onward-backup.json"
VERSION = 1
_NEW_FILE = os.O_CREAT | os.O_EXCL | os.O_RDWR | getattr(os, "O_BINARY", 0)
BUSY_TIMEOUT_SECONDS = 600
# Each refers only to those after it, so views that are opened in this order agree.
SCHEMAS = (vectors_db.SCHEMA, memory_db.SCHEMA, history_db.SCHEMA, projects_db.SCHEMA)


class Manifest(Struct):
    version: int
    onward: str = ""
    at: str = ""


class Backup(Struct):
    path: str
    home: str
    at: str
    size: int
    sessions: int
    memories: int
    snapshots: int
    docs: int
    """Sets of docs."""


def _file_name() -> str:
    return time.strftime("onward-%Y%m%d-%H%M%S.zip", time.gmtime())


def sets_in(*homes: str) -> list[str]:
    return sorted({each.name for home in homes for each in Path(home, "docs").glob("*")})


def amounts_in(home: Home) -> dict[str, int]:
    return {
        "sessions": len(Sessions.of(home).distinct("ref")),
        "memories": len(MemoryStore.of(home).current(None, STATUSES)),
        "snapshots": len(SnapshotStore.of(home).refs_by_project()),
        "docs": len(sets_in(home.path)),
    }


@contextmanager
def copy_at(home: str, path: str) -> Iterator[IO[bytes]]:
    """A file for the home's text. If the work is killed, the next command removes its draft."""
    intents.refuse_unerased(home)
    intent = intents.Intent(intents.DRAFT, path=os.fsencode(path))
    with ExitStack() as stack:
        with suppress(*EXPECTED):  # A home that is full or read-only can still be copied.
            stack.enter_context(intents.turn(home, intent.kind))
            intents.begin(home, intent)
            stack.callback(intents.end, home, intent)
        with replacing_privately(path) as file:
            yield file


@contextmanager
def docs_held(home: str, keys: list[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for key in keys if os.access(home, os.W_OK) else ():
            stack.enter_context(locked(home, f"docs-{key}", BUSY_TIMEOUT_SECONDS))
        yield


def _pack_databases(home: Home, archive: zipfile.ZipFile, path: str) -> dict[str, int]:
    """Through the open connections: on a full disk, one of them keeps any other out."""
    databases = [home.memory[0], home.history, home.projects.db]
    if files_of(home.path, vectors_db.SCHEMA):
        databases.insert(0, home.vectors)
    with ExitStack() as stack:
        for db in databases:
            stack.enter_context(db.reading())
            db.run("SELECT 1 FROM sqlite_schema LIMIT 1")
        for db in databases:
            name = os.path.basename(db.path)
            if db.fault():
                raise OnwardError("damaged", f"{name} in {home.path} is damaged.")
            with (
                _nameless_copy(db, path) as copy,
                archive.open(name, "w", force_zip64=True) as file,
            ):
                shutil.copyfileobj(copy, file)
        return amounts_in(home)


@contextmanager
def _nameless_copy(db: Database, beside: str) -> Iterator[IO[bytes]]:
    """It loses its name while it is empty, so a kill leaves nothing of it."""
    draft = draft_for(beside)
    with ExitStack() as stack:
        file = stack.enter_context(open(os.open(draft, _NEW_FILE, 0o600), "rb"))
        stack.callback(Path(draft).unlink, missing_ok=True)
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        copy = stack.enter_context(closing(apsw.Connection(address(draft), flags=flags)))
        copy.pragma("journal_mode", "OFF")
        copy.pragma("synchronous", "OFF")
        if os.name == "posix":
            os.remove(draft)
        with copy.backup("main", db.connection, "main") as copying:
            copying.step()
        yield file


def _pack_files(home: str, archive: zipfile.ZipFile) -> None:
    with docs_held(home, sets_in(home)):
        for each in (Path(home, config.FILE_NAME), *sorted(Path(home, "docs").rglob("*"))):
            if each.parent == Path(home) or not each.is_symlink():
                with suppress(FileNotFoundError):
                    archive.write(each, valid_unicode(each.relative_to(home).as_posix()))


def too_new(path: str) -> OnwardError:
    return OnwardError("newer_export", f"{path} was written by a newer Onward. Upgrade to open it.")


def back_up(opened: Home, path: str, overwrite: bool) -> Backup:
    home = opened.path
    if os.path.isdir(path):
        path = os.path.join(path, _file_name())
    if not any(files_of(home, schema) for schema in SCHEMAS):
        raise OnwardError("not_found", f"{home} holds nothing to back up yet.")
    if Path(path).resolve().is_relative_to(Path(home).resolve()):
        raise OnwardError("inside_home", "A backup belongs outside the home. Give another path.")
    if os.path.exists(path) and not overwrite:
        raise OnwardError("exists", f"{path} is there already.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if checkout := find_checkout(real(os.path.dirname(path))):
        hide(checkout, paths.relative(real(path), real(checkout.root)))
    manifest = Manifest(VERSION, __version__, times.iso(times.now()))
    with (
        copy_at(home, path) as file,
        zipfile.ZipFile(
            file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        _pack_files(home, archive)
        amounts = _pack_databases(opened, archive, path)
    return Backup(path, home, manifest.at, os.path.getsize(path), **amounts)


def back_up_for(caller: Caller, path: AnyPath | None, overwrite: bool) -> Backup:
    """To where the caller asks, with a warning of each home that is left out."""
    path = path or "~/onward-backups/"
    target = absolute(path, caller.cwd)
    if os.fspath(path).endswith(("/", os.sep)):
        os.makedirs(target, mode=0o700, exist_ok=True)
    done = back_up(caller.home, target, overwrite)
    if caller.home.shared_path == default_home():
        for other in (default_home(), *local_homes()):
            if real(other) != real(caller.home.path):
                caller.warn(f"{other} is another home, and not in this backup. --home chooses it.")
    return done
