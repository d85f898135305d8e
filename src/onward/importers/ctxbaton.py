"""Reading ctxbaton's stores, of versions 0.1.0 and 0.2.4."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import apsw
import msgspec

from onward.agents.claude.reader import ClaudeReader
from onward.agents.files import lines_in
from onward.agents.registry import agent_name
from onward.agents.shapes import as_object
from onward.base import times
from onward.base.errors import OnwardError, UsageError
from onward.base.hashes import stable_id
from onward.history.writer import Prepared, Writer
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory import vocabulary
from onward.memory.revision import Revision, tidy_text
from onward.memory.store import MemoryStore
from onward.portable.bundle import Bundle, Imported
from onward.snapshots.file_lists import Uncommitted
from onward.snapshots.store import State, TodoChange

Row = dict[str, Any]
_CHANGES = {"add": "added", "update": "changed", "remove": "removed"}


def project_folders(path: Path) -> list[Path]:
    """Given `~/.ctxbaton`, its `projects` folder, one project's folder or its database."""
    if path.name == "memories.db":
        return [path.parent]
    marks = ("memories.db", "snapshots/index.jsonl")
    candidates = [
        path,
        *path.glob("*"),
        *path.glob("projects/*"),
        *path.glob(".ctxbaton/projects/*"),
    ]
    return sorted({each for each in candidates if any((each / mark).is_file() for mark in marks)})


def read(caller: Caller, folders: list[Path], report: Imported) -> Bundle:
    revisions: list[Revision] = []
    snapshots: list[State] = []
    sessions: list[Prepared] = []
    writer = Writer(caller.home.history, caller.home.projects)
    for folder in folders:
        tables = _tables(folder / "memories.db")
        logged = list(_snapshot_rows(folder / "snapshots/index.jsonl", report))
        path = _project_path(caller, folder.name, logged, tables["sessions"])
        place = caller.home.projects.locate(path)
        # It read only Claude Code's logs, whichever agent it was told had written them.
        with_log = {row["session_id"] for row in tables["messages"]}
        for row in tables["memories"] + logged:
            row["has_log"] = row.get("session_id") in with_log
        for row in tables["memories"]:
            if row.get("content"):
                revisions += _revision(caller.home, row, place.project)
            else:
                report.skip("empty memory")
        kept = {row["id"] for row in tables["memories"]}
        titles = {
            todo.get("id"): todo.get("content")
            for row in logged
            for todo in _objects(row.get("todos_state"))
        }
        titles = {key: title for key, title in titles.items() if key not in kept}
        snapshots += [_snapshot(row, place.project, place.worktree, titles) for row in logged]
        sessions += _sessions(writer, tables["messages"], path)
    return Bundle(revisions, snapshots, sessions)


def _tables(file: Path) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {"memories": [], "messages": [], "sessions": []}
    if not file.exists():
        return tables
    # A copy, because opening a WAL database leaves files beside it.
    with tempfile.TemporaryDirectory() as folder:
        for part in file.parent.glob("memories.db*"):
            shutil.copyfile(part, Path(folder, part.name))
        try:
            with closing(apsw.Connection(str(Path(folder, file.name)))) as db:
                for name, rows in tables.items():
                    if columns := [row[1] for row in db.execute(f"PRAGMA table_info({name})")]:
                        found = db.execute(f"SELECT * FROM {name} ORDER BY rowid")
                        rows += [dict(zip(columns, row, strict=True)) for row in found]
        except apsw.Error as error:
            raise OnwardError("invalid_import", f"Cannot read {file}: {error}.") from error
    return tables


def _snapshot_rows(file: Path, report: Imported) -> Iterator[Row]:
    if not file.exists():
        return
    with file.open("rb") as opened:
        for line in lines_in(opened):
            row = as_object(line)
            if row.get("id") and times.from_log(row.get("timestamp")):
                yield row
            elif not line or line.strip(b"\xef\xbb\xbf \t\r\n"):
                report.skip("unreadable snapshot")


def _project_path(caller: Caller, name: str, snapshots: list[Row], sessions: list[Row]) -> str:
    """The folder's name has lost which of its dashes were slashes, so the path is looked for."""
    logged = [
        str(path) for row in snapshots + sessions if (path := row.get("cwd") or row.get("project"))
    ]
    known = [caller.place.root, *(place.path for place in caller.home.projects.places())]
    fitting = [path for path in logged + known if path.replace("/", "-") == name]
    return next(iter(fitting + logged), None) or _on_disk(name) or name.replace("-", "/")


def _on_disk(name: str, folder: str = "") -> str | None:
    if not name:
        return folder
    for dash in re.finditer(r"(?<=.)-|$", name):
        child = f"{folder}/{name[1 : dash.start()]}"
        if Path(child).is_dir() and (found := _on_disk(name[dash.start() :], child)):
            return found
    return None


def _objects(value: object) -> list[Row]:
    listed = as_object(f'{{"all": {value}}}').get("all") if isinstance(value, str) else value
    return (
        [each if isinstance(each, dict) else {"value": each} for each in listed]
        if isinstance(listed, list)
        else []
    )


def _ref(prefix: str, their_id: object) -> str:
    """Their UUID's own digits, so that the ids people have noted down still lead somewhere."""
    digits = str(their_id).replace("-", "").lower()[:16]
    return prefix + (digits if re.fullmatch("[0-9a-f]{16}", digits) else stable_id(their_id))


def _author(row: Row) -> dict[str, Any]:
    agent = agent_name(str(row["agent"])) if row.get("agent") not in (None, "", "unknown") else None
    session = row.get("session_id")
    owner = "claude" if row["has_log"] or not agent else agent
    return {"agent": agent, "session": f"{owner}:{session}" if session else None}


def _revision(home: Home, row: Row, project: str) -> list[Revision]:
    tags = [str(each["value"]).lower() for each in _objects(row.get("tags")) if "value" in each]
    try:
        type = vocabulary.type_named(row.get("type") or "note")
    except UsageError:
        type, tags = "note", [*tags, row["type"].lower()]
    status = {"done": "resolved", "in_progress": "in_progress"}.get(
        row.get("status") or "", "active"
    )
    created_at = times.from_log(row.get("created_at")) or 0
    at = times.from_log(row.get("updated_at")) or created_at
    ref = _ref("m-", row["id"])
    here = MemoryStore.of(home).get(ref)
    if here and here.at >= at:
        return [here]
    revision = Revision(
        id=stable_id(ref, at),
        memory=ref,
        parents=(here.id,) if here else (),
        generation=here.generation + 1 if here else 1,
        at=at,
        created_at=created_at,
        project=project,
        type=type,
        status=status,
        title=row.get("summary") or None,
        content=tidy_text(str(row["content"])),
        tags=tuple(tags),
        **_author(row),
    )
    return [revision]


def _snapshot(row: Row, project: str, worktree: str, lost_titles: dict[Any, Any]) -> State:
    changes = []
    for change in _objects(row.get("todo_diff")):
        status = change.get("status")
        was, now = (
            (status.get("from"), status.get("to")) if isinstance(status, dict) else (None, status)
        )
        kind = _CHANGES.get(change.get("op", ""), "changed")
        changes.append(
            TodoChange(
                _ref("m-", change.get("id")), kind, now, was, lost_titles.get(change.get("id"))
            )
        )
    lines = (line.split(None, 1) for line in str(row.get("git_status") or "").splitlines())
    head = str(row.get("git_hash"))
    state = State(
        ref=_ref("s-", row["id"]),
        project=project,
        worktree=worktree,
        at=times.from_log(row["timestamp"]) or 0,
        head=head if re.fullmatch("[0-9a-f]{7,64}", head) else None,
        branch=row.get("git_branch") or None,
        files=tuple(Uncommitted(line[1], line[0], None) for line in lines if len(line) == 2),
        open_todos=tuple(
            _ref("m-", todo.get("id"))
            for todo in _objects(row.get("todos_state"))
            if todo.get("status") != "done"
        ),
        todo_changes=tuple(changes),
        transcript=row.get("transcript_path"),
        trigger=row.get("trigger"),
        **_author(row),
    )
    return msgspec.convert(msgspec.to_builtins(state), State)


def _sessions(writer: Writer, messages: list[Row], cwd: str) -> Iterator[Prepared]:
    """Its messages came from Claude Code's logs, and are read back as such."""
    in_order = sorted(messages, key=lambda row: str(row["session_id"]))
    for session, rows in groupby(in_order, key=lambda row: str(row["session_id"])):
        reader = ClaudeReader(f"{session}.jsonl", None)
        for row in rows:
            blocks = [{"type": "text", "text": row.get("text")}]
            blocks += [{"type": "tool_use", **call} for call in _objects(row.get("tool_calls"))]
            for result in _objects(row.get("tool_results")):
                # It did not keep whether a call failed, so no exit status can be claimed.
                failed = str(result.get("content")).startswith(("Exit code", "<tool_use_error>"))
                blocks.append({"type": "tool_result", "is_error": failed, **result})
            is_notice = row.get("model") == "<synthetic>" and "No response" not in str(
                row.get("text")
            )
            record = {
                "type": row["role"],
                "uuid": row["uuid"],
                "sessionId": session,
                "timestamp": row.get("timestamp"),
                "cwd": row.get("cwd") or cwd,
                "isApiErrorMessage": is_notice,
                "toolUseResult": {"interrupted": True},
                "message": {"content": blocks, "model": row.get("model")},
            }
            reader.feed(msgspec.json.encode(record))
        yield from (writer.prepare("claude", update, None) for update in reader.take())
