import difflib
from typing import Any, NamedTuple

from starlette.responses import Response

from onward.base.errors import OnwardError, UsageError
from onward.memory.memories import Memory, Version
from onward.memory.revision import DEFAULT_IMPORTANCE
from onward.memory.vocabulary import STATUSES, TYPES
from onward.present.memories import own_title
from onward.web.diffs import Line, lines_of
from onward.web.visit import Visit

_FIELDS = (
    "content",
    "title",
    "type",
    "importance",
    "tags",
    "files",
    "supersedes",
    "source",
    "seen",
)
_TODO_COLUMNS = ("pending", "in_progress", "done")


class Change(NamedTuple):
    version: Version
    words: list[str]
    lines: list[Line]


def listing(visit: Visit) -> Response:
    page = visit.onward.memories(
        type=visit.get("type"),
        status=visit.get("status"),
        tags=visit.get("tag") or (),
        stale=bool(visit.get("stale")),
        cursor=visit.get("cursor"),
    )
    return visit.page("memories", page=page, types=TYPES, statuses=STATUSES)


def todos(visit: Visit) -> Response:
    columns = {each: visit.onward.memories(type="todo", status=each) for each in _TODO_COLUMNS}
    return visit.page("todos", columns=columns)


def _changes(before: Version | None, after: Version) -> Change:
    if before is None:
        return Change(after, [f"saved as {after.type}"], [Line("same", after.content)])
    words = [
        f"{name} {_worded(old)} → {_worded(new)}"
        for name in ("type", "status", "importance", "tags")
        if (old := getattr(before, name)) != (new := getattr(after, name))
    ]
    if before.content == after.content:
        renamed = [f"titled “{after.title}”"] if before.title != after.title else []
        return Change(after, [*words, *renamed] or ["confirmed, or tied to other files"], [])
    texts = (before.content.split("\n"), after.content.split("\n"))
    hunks = list(difflib.unified_diff(*texts, lineterm="", n=2))[3:]
    return Change(after, ["edited", *words], list(lines_of("\n".join(hunks))))


def _worded(value: object) -> str:
    return ", ".join(value) or "none" if isinstance(value, list) else str(value).replace("_", " ")


def show(visit: Visit) -> Response:
    memory = visit.onward.memory(visit.ref)
    history = list(map(_changes, [None, *memory.revisions], memory.revisions))
    return visit.moved_to(memory.project) or visit.page("memory", memory=memory, history=history)


def _fields_of(memory: Memory) -> dict[str, str]:
    return {
        "content": memory.content,
        "title": own_title(memory),
        "type": memory.type,
        "importance": str(memory.importance),
        "tags": ", ".join(memory.tags),
        "files": "\n".join(memory.files),
        "seen": memory.updated_at,
    }


def _form(visit: Visit, fields: dict[str, str], error: str | None = None) -> Response:
    if visit.site.read_only:
        raise OnwardError("read_only", "This was started with --read-only.")
    usual = {"type": "note", "importance": str(DEFAULT_IMPORTANCE)}
    fields = dict.fromkeys(_FIELDS, "") | usual | fields
    return visit.page("memory_form", 400 if error else 200, fields=fields, types=TYPES, error=error)


def blank(visit: Visit) -> Response:
    fields = {
        name: value for name in ("type", "supersedes", "source") if (value := visit.get(name))
    }
    if ref := fields.get("supersedes"):
        fields = _fields_of(visit.onward.memory(ref)) | fields
    if ref := fields.get("source"):
        quoted = (each.text for each in visit.onward.stretch(ref).items if each.ref == ref)
        fields["content"] = visit.get("content") or next(quoted, "")
    return _form(visit, fields)


def editor(visit: Visit) -> Response:
    return _form(visit, _fields_of(visit.onward.memory(visit.ref)))


def save(visit: Visit) -> Response:
    onward, fields = visit.onward, {name: visit.get(name) or "" for name in _FIELDS}
    files = [line.strip() for line in fields["files"].splitlines() if line.strip()]
    remarks = []
    try:
        values: dict[str, Any] = {name: fields[name] for name in ("content", "title", "tags")}
        values |= {"type": fields["type"] or None, "importance": visit.number("importance")}
        if visit.ref:
            before = onward.memory(visit.ref)
            if fields["title"] == _fields_of(before)["title"]:
                del values["title"]
            if fields["seen"] not in ("", before.updated_at):
                remarks.append("It changed while you were editing. That version is in its history.")
            # Naming the same files again would confirm a stale memory.
            onward.update(
                ref := before.ref, **values, files=None if files == before.files else files
            )
        else:
            values |= {name: fields[name] or None for name in ("supersedes", "source")}
            saved = onward.remember(**values, files=files, is_global=bool(visit.get("global")))
            ref = saved.ref
            if not saved.created:
                remarks.append("That was remembered already, so nothing was added.")
            elif saved.similar:
                title = onward.memory(saved.similar).title
                remarks.append(f"“{title}” is similar. If it no longer holds, archive it.")
    except OnwardError as error:
        return _form(visit, {name: value for name, value in fields.items() if value}, error.message)
    return visit.done(visit.url("/todos") if visit.get("back") else visit.link(ref), *remarks)


def act(visit: Visit) -> Response:
    onward, action = visit.onward, visit.get("action")
    ref = onward.memory(visit.ref).ref
    if action == "forget":
        onward.forget(ref)
        return visit.done(visit.url("/memory"), "The memory and its history are erased.")
    if action == "confirm":
        onward.update(ref, confirm=True)
    elif action == "share":
        onward.warnings.append(f"Commit {onward.share(ref).path} to share it.")
    elif action in STATUSES:
        onward.update(ref, status=action, session="")
    else:
        raise UsageError("There is no such action.")
    places = {"todos": visit.url("/todos"), "home": visit.url("/")}
    return visit.done(places.get(visit.get("back") or "", visit.link(ref)))
