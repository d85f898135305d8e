"""A whole home as one zip file, taken while other processes use it."""

import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

import msgspec
from msgspec import Struct

from onward.base import paths, times
from onward.base.errors import OnwardError
from onward.base.files import remove_folder, replacing_privately
from onward.base.text import valid_unicode
from onward.base.version import __version__
from onward.git.checkout import find_checkout, hide, real
from onward.history.sessions import Sessions
from onward.home import config
from onward.home.caller import Caller
from onward.home.database import Database, files_of
from onward.home.folder import Home
from onward.home.location import STAGING, AnyPath, absolute, default_home, local_homes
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


def amounts_in(home: str) -> dict[str, int]:
    with closing(Home(home)) as opened:
        return {
            "sessions": len(Sessions.of(opened).distinct("ref")),
            "memories": len(MemoryStore.of(opened).current(None, STATUSES)),
            "snapshots": len(SnapshotStore.of(opened).refs_by_project()),
            "docs": len(sets_in(home)),
        }


@contextmanager
def staging(folder: str) -> Iterator[str]:
    made = mkdtemp(prefix=STAGING, dir=folder)
    try:
        yield made
    finally:
        remove_folder(made)


@contextmanager
def docs_held(home: str, keys: list[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for key in keys if os.access(home, os.W_OK) else ():
            stack.enter_context(locked(home, f"docs-{key}", BUSY_TIMEOUT_SECONDS))
        yield


def _copy_databases(home: str, folder: str) -> None:
    with ExitStack() as stack:
        views = []
        for schema in (each for each in SCHEMAS if files_of(home, each)):
            db = stack.enter_context(closing(Database(home, schema)))
            stack.enter_context(db.reading())
            db.run("SELECT 1 FROM sqlite_schema LIMIT 1")
            views.append((schema, db))
        for schema, db in views:
            with closing(Database(folder, schema)) as copy:
                copy.copy_from(db)


def verify(folder: str, whose: str) -> None:
    for schema in (each for each in SCHEMAS if files_of(folder, each)):
        try:
            with closing(Database(folder, schema)) as db:
                is_sound = not db.fault()
        except OnwardError as error:
            if error.code == "newer_database":
                raise too_new(whose) from error
            is_sound = False
        if not is_sound:
            raise OnwardError("damaged", f"{schema.file_name} in {whose} is damaged.")


def too_new(path: str) -> OnwardError:
    return OnwardError("newer_export", f"{path} was written by a newer Onward. Upgrade to open it.")


def back_up(home: str, path: str, overwrite: bool) -> Backup:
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
    with staging(os.path.dirname(path)) as folder:
        with docs_held(home, sets_in(home)):
            if os.path.isdir(docs := os.path.join(home, "docs")):
                shutil.copytree(docs, os.path.join(folder, "docs"), symlinks=True)
        with suppress(FileNotFoundError):
            shutil.copy(os.path.join(home, config.FILE_NAME), folder)
        _copy_databases(home, folder)
        verify(folder, home)
        amounts = amounts_in(folder)
        with (
            replacing_privately(path) as file,
            zipfile.ZipFile(
                file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive,
        ):
            archive.writestr(MANIFEST, msgspec.json.encode(manifest))
            for each in sorted(Path(folder).rglob("*")):
                if not each.is_symlink():
                    archive.write(each, valid_unicode(each.relative_to(folder).as_posix()))
    return Backup(path, home, manifest.at, os.path.getsize(path), **amounts)


def back_up_for(caller: Caller, path: AnyPath | None, overwrite: bool) -> Backup:
    """To where the caller asks, with a warning of each home that is left out."""
    path = path or "~/onward-backups/"
    target = absolute(path, caller.cwd)
    if os.fspath(path).endswith(("/", os.sep)):
        os.makedirs(target, mode=0o700, exist_ok=True)
    done = back_up(caller.home.path, target, overwrite)
    if caller.home.shared_path == default_home():
        for other in (default_home(), *local_homes()):
            if real(other) != real(caller.home.path):
                caller.warn(f"{other} is another home, and not in this backup. --home chooses it.")
    return done
