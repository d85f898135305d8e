"""A whole home as one zip file, taken and put back while other processes use it."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

import msgspec
from msgspec import Struct

from onward import __version__
from onward.base import config, projects, times
from onward.base.database import Database, Schema, files_of
from onward.base.errors import EXPECTED, OnwardError, explained
from onward.base.files import remove_folder, replacing
from onward.base.home import AUTOMATIC_BACKUPS, STAGING, make_private_folder
from onward.base.locks import locked
from onward.base.text import valid_unicode
from onward.history import schema as history
from onward.history.sessions import Filter
from onward.memory.vocabulary import STATUSES
from onward.semantic import store as vectors
from onward.stores import MEMORY_SCHEMA, Stores

_MANIFEST = "onward-backup.json"
_VERSION = 1
_PATIENCE_SECONDS = 600
# Each refers only to those after it, so views that are opened in this order agree.
_SCHEMAS = (vectors.SCHEMA, MEMORY_SCHEMA, history.SCHEMA, projects.SCHEMA)


class _Manifest(Struct):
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


class Restored(Backup):
    replaced: str | None
    """The folder that keeps what the home held before."""


def _file_name() -> str:
    return time.strftime("onward-%Y%m%d-%H%M%S.zip", time.gmtime())


def _sets_in(*homes: str) -> list[str]:
    return sorted({each.name for home in homes for each in Path(home, "docs").glob("*")})


def _amounts(home: str) -> dict[str, int]:
    with closing(Stores(home, home)) as stores:
        return {
            "sessions": len(stores.sessions.listed(Filter(), subagents=True)),
            "memories": len(stores.memory_stores[0].current(None, STATUSES)),
            "snapshots": len(stores.snapshots.refs_by_project()),
            "docs": len(_sets_in(home)),
        }


@contextmanager
def _staging(folder: str) -> Iterator[str]:
    made = mkdtemp(prefix=STAGING, dir=folder)
    try:
        yield made
    finally:
        remove_folder(made)


@contextmanager
def _docs_held(home: str, keys: list[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for key in keys if os.access(home, os.W_OK) else ():
            stack.enter_context(locked(home, f"docs-{key}", _PATIENCE_SECONDS))
        yield


def _copy_databases(home: str, folder: str) -> None:
    with ExitStack() as stack:
        views = []
        for schema in (each for each in _SCHEMAS if files_of(home, each)):
            db = stack.enter_context(closing(Database(home, schema)))
            stack.enter_context(db.reading())
            db.run("SELECT 1 FROM sqlite_schema LIMIT 1")
            views.append((schema, db))
        for schema, db in views:
            with closing(Database(folder, schema)) as copy:
                copy.copy_from(db)


def _verify(folder: str, whose: str) -> None:
    for schema in (each for each in _SCHEMAS if files_of(folder, each)):
        try:
            with closing(Database(folder, schema)) as db:
                is_sound = not db.fault()
        except OnwardError as error:
            if error.code == "newer_database":
                raise _newer(whose) from error
            is_sound = False
        if not is_sound:
            raise OnwardError("damaged", f"{schema.file_name} in {whose} is damaged.")


def _newer(path: str) -> OnwardError:
    return OnwardError("newer_export", f"{path} was written by a newer Onward. Upgrade to open it.")


def back_up(home: str, path: str, overwrite: bool) -> Backup:
    if os.path.isdir(path):
        path = os.path.join(path, _file_name())
    if not any(files_of(home, schema) for schema in _SCHEMAS):
        raise OnwardError("not_found", f"{home} holds nothing to back up yet.")
    if Path(path).resolve().is_relative_to(Path(home).resolve()):
        raise OnwardError("inside_home", "A backup belongs outside the home. Give another path.")
    if os.path.exists(path) and not overwrite:
        raise OnwardError("exists", f"{path} is there already.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    manifest = _Manifest(_VERSION, __version__, times.iso(times.now()))
    with _staging(os.path.dirname(path)) as folder:
        with _docs_held(home, _sets_in(home)):
            if os.path.isdir(docs := os.path.join(home, "docs")):
                shutil.copytree(docs, os.path.join(folder, "docs"), symlinks=True)
        with suppress(FileNotFoundError):
            shutil.copy(os.path.join(home, config.FILE_NAME), folder)
        _copy_databases(home, folder)
        _verify(folder, home)
        amounts = _amounts(folder)
        with (
            replacing(path) as file,
            zipfile.ZipFile(
                file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive,
        ):
            archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            for each in sorted(Path(folder).rglob("*")):
                if not each.is_symlink():
                    archive.write(each, valid_unicode(each.relative_to(folder).as_posix()))
    return Backup(path, home, manifest.at, os.path.getsize(path), **amounts)


def _unpack(path: str, folder: str) -> _Manifest:
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(_MANIFEST) as file:
                manifest = msgspec.json.decode(file.read(10_000), type=_Manifest)
            if manifest.version > _VERSION:
                raise _newer(path)
            for schema in _SCHEMAS[1:]:
                archive.getinfo(schema.file_name)
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free:
                raise OnwardError("disk_full", f"The disk has no room to unpack {path}.")
            for each in archive.infolist():
                if each.external_attr >> 16 & 0o100:
                    os.chmod(archive.extract(each, folder), 0o700)
                else:
                    archive.extract(each, folder)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError) as error:
        message = f"{path} is damaged, or is not from `onward backup`. Nothing was changed."
        raise OnwardError("invalid_backup", message) from error
    return manifest


def _put_back(home: str, folder: str, aside: str, schema: Schema) -> None:
    """Through SQLite where it can be, so that processes that have the file open see the change."""
    with closing(Database(folder, schema)) as source:
        if files_of(home, schema):
            try:
                with (
                    closing(Database(home, schema)) as db,
                    closing(Database(aside, schema)) as kept,
                ):
                    kept.copy_from(db)
            except EXPECTED as error:
                if explained(error).code not in ("damaged", "foreign_database", "newer_database"):
                    raise
                make_private_folder(aside)
                for file in files_of(home, schema):
                    os.replace(file, os.path.join(aside, os.path.basename(file)))
        with closing(Database(home, schema)) as db:
            db.copy_from(source)


def restore(home: str, path: str, overwrite: bool) -> Restored:
    if os.path.isdir(path):
        path = str(max(Path(path).glob("onward-*.zip"), default=path))
    if not os.path.isfile(path):
        raise OnwardError("not_found", f"There is no backup at {path}.")
    make_private_folder(home)
    with locked(home, "restore", _PATIENCE_SECONDS):
        for left in Path(home).glob(f"{STAGING}*"):
            remove_folder(left)
        with _staging(home) as folder:
            manifest = _unpack(path, folder)
            _verify(folder, path)
            if not (overwrite or _is_empty(home)):
                raise OnwardError("exists", f"{home} holds data, which the backup would replace.")
            amounts, aside = _amounts(folder), _take_over(home, folder)
    return Restored(path, home, manifest.at, os.path.getsize(path), replaced=aside, **amounts)


def _is_empty(home: str) -> bool:
    with suppress(*EXPECTED):
        return not any(_amounts(home).values())
    return False


def _take_over(home: str, folder: str) -> str | None:
    """Returns where the home's own data went, if it had any."""
    was_empty = _is_empty(home) and not os.path.exists(os.path.join(home, config.FILE_NAME))
    make_private_folder(kept := os.path.join(folder if was_empty else home, AUTOMATIC_BACKUPS))
    aside = mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=kept)
    with locked(home, "sync", _PATIENCE_SECONDS), _docs_held(home, _sets_in(home, folder)):
        for schema in reversed(_SCHEMAS):
            if files_of(home, schema) or files_of(folder, schema):
                _put_back(home, folder, aside, schema)
        for name in ("docs", config.FILE_NAME):
            for source, target in ((home, aside), (folder, home)):
                with suppress(FileNotFoundError):
                    os.replace(os.path.join(source, name), os.path.join(target, name))
    return None if was_empty else aside
