"""Putting a backup back while other processes use the home."""

import os
import shutil
import time
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from onward.base import times
from onward.base.errors import EXPECTED, OnwardError, explained
from onward.base.files import remove_folder
from onward.home import config
from onward.home.caller import Caller
from onward.home.database import Database, Schema, files_of
from onward.home.location import AUTOMATIC_BACKUPS, STAGING, make_private_folder
from onward.home.locks import locked
from onward.portable import safeguards
from onward.portable.backup import (
    BUSY_TIMEOUT_SECONDS,
    MANIFEST,
    SCHEMAS,
    VERSION,
    Backup,
    Manifest,
    amounts_in,
    docs_held,
    sets_in,
    staging,
    too_new,
    verify,
)


class Restored(Backup):
    replaced: str | None
    """The folder that keeps what the home held before."""
    kept: safeguards.Kept


def _unpack(path: str, folder: str) -> Manifest:
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(MANIFEST) as file:
                manifest = msgspec.json.decode(file.read(10_000), type=Manifest)
            if manifest.version > VERSION:
                raise too_new(path)
            for schema in SCHEMAS[1:]:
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


def restore(caller: Caller, path: str, overwrite: bool, with_forgotten: bool) -> Restored:
    home = caller.home.path
    if os.path.isdir(path):
        path = str(max(Path(path).glob("onward-*.zip"), default=path))
    if not os.path.isfile(path):
        raise OnwardError("not_found", f"There is no backup at {path}.")
    make_private_folder(home)
    with locked(home, "restore", BUSY_TIMEOUT_SECONDS):
        for left in Path(home).glob(f"{STAGING}*"):
            remove_folder(left)
        with staging(home) as folder:
            manifest = _unpack(path, folder)
            verify(folder, path)
            if not (overwrite or _is_empty(home)):
                raise OnwardError("exists", f"{home} holds data, which the backup would replace.")
            with locked(home, "sync", BUSY_TIMEOUT_SECONDS):
                with closing(caller.at(home, home)) as current:
                    taken_at = times.from_log(manifest.at) or 1
                    kept = safeguards.carry_over(current, folder, taken_at, with_forgotten)
                    caller.warn(*current.warnings)
                amounts, aside = amounts_in(folder), _take_over(home, folder)
                if with_forgotten:
                    safeguards.spare_from_sync(home)
    return Restored(
        path, home, manifest.at, os.path.getsize(path), replaced=aside, kept=kept, **amounts
    )


def _is_empty(home: str) -> bool:
    with suppress(*EXPECTED):
        return not any(amounts_in(home).values())
    return False


def _take_over(home: str, folder: str) -> str | None:
    """Returns where the home's own data went, if it had any."""
    was_empty = _is_empty(home) and not os.path.exists(os.path.join(home, config.FILE_NAME))
    make_private_folder(kept := os.path.join(folder if was_empty else home, AUTOMATIC_BACKUPS))
    aside = mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=kept)
    with docs_held(home, sets_in(home, folder)):
        for schema in reversed(SCHEMAS):
            if files_of(home, schema) or files_of(folder, schema):
                _put_back(home, folder, aside, schema)
        for name in ("docs", config.FILE_NAME):
            for source, target in ((home, aside), (folder, home)):
                with suppress(FileNotFoundError):
                    os.replace(os.path.join(source, name), os.path.join(target, name))
    return None if was_empty else aside
