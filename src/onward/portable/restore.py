"""Putting a backup back while other processes use the home."""

import os
import shutil
import time
import zipfile
import zlib
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

import msgspec

from onward.base import times
from onward.base.errors import EXPECTED, UNREADABLE, OnwardError, explained
from onward.base.files import flush_folder, remove_folder
from onward.home import config, intents
from onward.home.caller import Caller
from onward.home.database import Database, Schema, files_of
from onward.home.folder import Home
from onward.home.intents import Intent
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
    too_new,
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


def _verify(folder: str, whose: str) -> None:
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


def restore(caller: Caller, path: str, overwrite: bool, with_forgotten: bool) -> Restored:
    home = caller.home.path
    if os.path.isdir(path):
        path = str(max(Path(path).glob("onward-*.zip"), default=path))
    if not os.path.isfile(path):
        raise OnwardError("not_found", f"There is no backup at {path}.")
    name = time.strftime("%Y%m%d-") + os.urandom(4).hex()
    folder = os.path.join(home, STAGING + name)
    unpacking = Intent(intents.UNPACK, path=os.fsencode(STAGING + name))
    intent = Intent(intents.RESTORE, path=unpacking.path, revives=with_forgotten)
    with intents.turn(home, intents.RESTORE):
        intents.begin(home, unpacking)
        try:
            make_private_folder(folder)
            manifest = _unpack(path, folder)
            _verify(folder, path)
            with closing(caller.at(home, home)) as current:
                current.home.is_being_restored = True
                is_empty = _is_empty(current.home)
                if not (overwrite or is_empty):
                    message = f"{home} holds data, which the backup would replace."
                    raise OnwardError("exists", message)
                if not is_empty or os.path.exists(os.path.join(home, config.FILE_NAME)):
                    intent.aside = f"{AUTOMATIC_BACKUPS}/before-restore-{name}"
                with sync_held(home):
                    taken_at = times.from_log(manifest.at) or 1
                    kept = safeguards.carry_over(current, folder, taken_at, with_forgotten)
                    caller.warn(*current.warnings)
                    current.close()
                    with closing(Home(folder)) as staged:
                        amounts = amounts_in(staged)
                    intents.begin(home, intent)
                    intents.end(home, unpacking)
                    take_over(home, intent)
        finally:
            if intent not in intents.pending(home):
                remove_folder(folder)
                intents.end(home, unpacking)
    aside = os.path.join(home, intent.aside) if intent.aside else None
    return Restored(
        path, home, manifest.at, os.path.getsize(path), replaced=aside, kept=kept, **amounts
    )


def sync_held(home: str) -> AbstractContextManager[None]:
    return locked(home, "sync", BUSY_TIMEOUT_SECONDS)


def _is_empty(home: Home) -> bool:
    try:
        return not any(amounts_in(home).values())
    except EXPECTED as error:
        if explained(error).code not in UNREADABLE:
            raise
        return False


def take_over(home: str, intent: Intent) -> None:
    """Put aside all that the home holds, and only then put the unpacked backup in its place."""
    folder = os.path.join(home, unpacked := os.fsdecode(intent.path))
    aside = os.path.join(home, intent.aside or f"{unpacked}/replaced")
    if not all(files_of(folder, schema) for schema in SCHEMAS[1:]):
        raise OnwardError("not_found", "The unpacked backup is gone. Run `onward restore` again.")
    with docs_held(home, sets_in(home, folder)):
        if not (is_aside := Path(folder, "is-aside")).exists():
            for each in (os.path.dirname(aside), aside):
                make_private_folder(each)
            for schema in SCHEMAS:
                _put_aside(home, aside, schema)
            _move_files(home, aside)
            is_aside.touch()
            flush_folder(folder)
        for schema in reversed(SCHEMAS):
            if files_of(home, schema) or files_of(folder, schema):
                # Through SQLite, so that processes that have the file open see the change.
                with (
                    closing(Database(folder, schema)) as new,
                    closing(Database(home, schema)) as db,
                ):
                    _copy(new, db)
        _move_files(folder, home)
    if intent.revives:
        safeguards.revive(home, safeguards.keys_in(folder))
    # The steps above need the folder, so removing it is an operation of its own.
    intents.begin(home, clearing := Intent(intents.UNPACK, path=intent.path, aside=unpacked))
    intents.end(home, intent)
    for left in Path(home).glob(f"{STAGING}*"):
        remove_folder(left)
    intents.end(home, clearing)


def _put_aside(home: str, aside: str, schema: Schema) -> None:
    if not files_of(home, schema):
        return
    try:
        with closing(Database(home, schema)) as db, closing(Database(aside, schema)) as kept:
            _copy(db, kept)
    except EXPECTED as error:
        if explained(error).code not in UNREADABLE:
            raise
        for file in files_of(home, schema):
            os.replace(file, os.path.join(aside, os.path.basename(file)))


def _copy(source: Database, target: Database) -> None:
    # A file that could not be made is stood in for by one in memory, where the copy would be lost.
    if not target.writable:
        raise OnwardError("read_only", f"{target.path} cannot be written. Is the disk full?")
    target.copy_from(source)


def _move_files(source: str, target: str) -> None:
    for name in ("docs", config.FILE_NAME):
        with suppress(FileNotFoundError):
            os.replace(os.path.join(source, name), os.path.join(target, name))
