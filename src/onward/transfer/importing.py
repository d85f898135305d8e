"""Importing a file or a folder, whose kind is told by its shape."""

import codecs
from pathlib import Path

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError, UsageError
from onward.base.text import valid_unicode
from onward.stores import Stores
from onward.transfer import ctxbaton, export_file, llemur
from onward.transfer.bundle import Bundle, Imported, take_in

_KNOWN = "Onward imports its own JSON exports and ctxbaton's folder."


class _Shape(Struct):
    format: object = None


def import_path(stores: Stores, file: str, as_project: str | None) -> Imported:
    path = Path(file)
    if not path.exists():
        raise OnwardError("not_found", f"There is nothing at {file}.")
    place = stores.find_project(as_project, may_be_new=True) if as_project else None
    project = place.project if place else None
    report = Imported("", f"import:{valid_unicode(path.name)}")
    if config := llemur.config_of(path):
        report.kind = "context-llemur"
        return llemur.take_in(stores, config, report, place)
    try:
        return take_in(stores, _read(stores, path, report), report, project)
    except (msgspec.MsgspecError, UnicodeError, RecursionError, UsageError) as error:
        message = f"Nothing was imported from {file}: {str(error).rstrip('.')}."
        raise OnwardError("invalid_import", message) from error


def _read(stores: Stores, path: Path, report: Imported) -> Bundle:
    if folders := ctxbaton.project_folders(path):
        report.kind = "ctxbaton"
        return ctxbaton.read(stores, folders, report)
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.is_file() else b""
    if (
        data.lstrip().startswith(b"{")
        and msgspec.json.decode(data, type=_Shape).format == export_file.FORMAT
    ):
        report.kind = "onward"
        return export_file.read(data)
    raise OnwardError("unknown_format", f"{path} is of no known kind. {_KNOWN}")
