"""Importing a file or a folder, whose kind is told by its shape."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from onward.agents import registry
from onward.agents.sample import Sample
from onward.base.errors import OnwardError, UsageError
from onward.base.text import decoded, valid_unicode
from onward.history.changes import Log
from onward.history.ingest import logs_below
from onward.history.writer import Prepared, Writer
from onward.home.caller import Caller
from onward.importers import conversations, ctxbaton, kaectx, llemur
from onward.portable import export_file, snapshot_v1
from onward.portable.bundle import Bundle, Imported, take_in


def import_path(
    caller: Caller, file: str, source_id: str | None, as_project: str | None
) -> Imported:
    path = Path(file)
    if not path.exists():
        raise OnwardError("not_found", f"There is nothing at {file}.")
    if source_id is not None:
        snapshot_v1.checked_source_id(source_id)
    place = caller.find_project(as_project, may_be_new=True) if as_project else None
    report = Imported("", f"import:{valid_unicode(path.name)}")
    if config := llemur.config_of(path):
        report.kind = "context-llemur"
        return llemur.take_in(caller, config, report, place)
    try:
        bundles = _Reader(caller, path, source_id, report).bundles()
        with caller.home.history.writing():
            for bundle in bundles:
                take_in(caller, bundle, report, place.project if place else None)
    except (msgspec.MsgspecError, ValueError, RecursionError, UsageError) as error:
        reason = "Its JSON is nested too deeply" if isinstance(error, RecursionError) else error
        message = f"Nothing was imported from {file}: {str(reason).rstrip('.')}."
        raise OnwardError("invalid_import", message) from error
    except MemoryError:
        message = f"Nothing was imported from {file}: there is not enough memory for it."
        raise OnwardError("too_large", message) from None
    return report


class _Reader:
    def __init__(self, caller: Caller, path: Path, source_id: str | None, report: Imported) -> None:
        self._caller = caller
        self._path = path
        self._source_id = source_id
        self._report = report
        self._writer = Writer(caller.home.history, caller.home.projects)

    def bundles(self) -> list[Bundle]:
        path = self._path
        if folders := ctxbaton.project_folders(path):
            self._report.kind = "ctxbaton"
            return [ctxbaton.read(self._caller, folders, self._report)]
        if file := kaectx.database_at(path):
            self._report.kind = "kaectx"
            return [kaectx.read(self._caller.home, file, self._report)]
        if path.is_dir():
            files = list(filter(_holds_chats, path.iterdir()))
            chats = chain.from_iterable(map(_conversations, sorted(files)))
            return self._chats(chats) if files else self._logs(logs_below(str(path)))
        if not path.is_file():
            raise self._unknown("is not a file")
        sample = Sample(str(path))
        if sample.head.startswith(b"PK"):
            return self._chats(conversations.conversations_in_archive(str(path)))
        if snapshot_v1.is_index(sample.tables):
            return self._snapshots(snapshot_v1.snapshots_in_index(str(path)))
        if agent := registry.writer_of(sample):
            return self._logs([Log.at(agent.name, str(path))])
        if sample.head.lstrip().startswith((b"{", b"[")):
            return self._json()
        if path.suffix.lower() in (".json", ".jsonl", ".md"):
            decoded(sample.head.partition(b"\n")[0], path.name)
        raise self._unknown("is of no known kind" if sample.head.strip() else "is empty")

    def _json(self) -> list[Bundle]:
        try:
            found = _parsed(self._path)
        except ValueError as error:
            raise self._unknown(f"is not a log, and is not valid JSON ({error})") from error
        if isinstance(found, dict):
            if bytes(found.get("format", b"")) == msgspec.json.encode(export_file.FORMAT):
                self._report.kind = "onward"
                bundle = export_file.read(msgspec.json.encode(found))
                return [self._named(bundle)]
            if "schema_version" in found:
                data = msgspec.json.encode(found)
                return self._snapshots([msgspec.json.decode(data, type=snapshot_v1.Snapshot)])
        if chats := conversations.conversations_in(found):
            return self._chats(chats)
        raise self._unknown("is of no known kind" if found else "holds no sessions")

    def _snapshots(self, snapshots: list[snapshot_v1.Snapshot]) -> list[Bundle]:
        self._report.kind = "snapshot"
        if not any(each.sessions for each in snapshots):
            raise self._unknown("holds no sessions", "empty_import")
        if self._source_id and len(snapshots) > 1:
            raise UsageError("It holds several sources, each with an id. Leave out --source-id.")
        return [
            snapshot_v1.read(self._caller, each, self._source_id, self._report)
            for each in snapshots
        ]

    def _chats(self, found: Iterable[msgspec.Raw]) -> list[Bundle]:
        return self._sessions(conversations.from_chats(self._writer, found, self._report))

    def _logs(self, logs: list[Log]) -> list[Bundle]:
        is_chosen = self._path.is_file()
        return self._sessions(conversations.from_logs(self._writer, logs, self._report, is_chosen))

    def _sessions(self, sessions: Iterator[Prepared]) -> list[Bundle]:
        if (first := next(sessions, None)) is None:
            skipped = [f"{reason}: {count}" for reason, count in self._report.skipped.items()]
            remark = f" (skipped {'; '.join(skipped)})" if skipped else ""
            raise self._unknown(f"holds no sessions{remark}", "empty_import")
        return [self._named(Bundle(sessions=chain([first], sessions)))]

    def _named(self, bundle: Bundle) -> Bundle:
        return bundle._replace(source_id=self._source_id, replaces=bool(self._source_id))

    def _unknown(self, fault: str, code: str = "unknown_format") -> OnwardError:
        return OnwardError(
            code,
            f"{self._path} {fault}. Onward imports the logs of {registry.readable()}; ChatGPT and"
            " Claude.ai exports; Continuum's Snapshot v1 and index; its own JSON exports; and the"
            " folders of ctxbaton, kaectx and context-llemur (the one with ctx.config).",
        )


def _holds_chats(file: Path) -> bool:
    is_archive = file.suffix.lower() == ".zip" and file.is_file()
    return conversations.is_part_of_export(file.name) or (
        is_archive and conversations.is_export_archive(str(file))
    )


def _conversations(part: Path) -> Iterable[msgspec.Raw]:
    if part.suffix.lower() == ".zip":
        return conversations.conversations_in_archive(str(part))
    return conversations.conversations_in(_parsed(part))


def _parsed(path: Path) -> conversations.Document:
    conversations.check_size(path.name, path.stat().st_size)
    return conversations.document(path.read_bytes(), path.name)
