from typing import Any

from starlette.responses import Response

from onward.base.errors import OnwardError, UsageError
from onward.memory.revision import DEFAULT_IMPORTANCE
from onward.memory.vocabulary import STATUSES, TYPES
from onward.recall.memories import Memory
from onward.web.visit import Visit

_FIELDS = ("content", "title", "type", "importance", "tags", "files", "supersedes", "source")
_TODO_COLUMNS = ("pending", "in_progress", "done")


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


def show(visit: Visit) -> Response:
    return visit.page("memory", memory=visit.onward.memory(visit.ref))


def _fields_of(memory: Memory) -> dict[str, str]:
    is_derived = memory.content.lstrip("# ").startswith(memory.title.removesuffix("…"))
    return {
        "content": memory.content,
        "title": "" if is_derived else memory.title,
        "type": memory.type,
        "importance": str(memory.importance),
        "tags": ", ".join(memory.tags),
        "files": "\n".join(memory.files),
    }


def _form(visit: Visit, fields: dict[str, str], error: str | None = None) -> Response:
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
    try:
        values: dict[str, Any] = {name: fields[name] for name in ("content", "title", "tags")}
        values |= {"type": fields["type"] or None, "importance": visit.number("importance")}
        if visit.ref:
            before = onward.memory(visit.ref)
            if fields["title"] == _fields_of(before)["title"]:
                del values["title"]
            # Naming the same files again would confirm a stale memory.
            saved = onward.update(
                visit.ref, **values, files=None if files == before.files else files
            )
        else:
            values |= {name: fields[name] or None for name in ("supersedes", "source")}
            saved = onward.remember(**values, files=files, is_global=bool(visit.get("global")))
    except OnwardError as error:
        return _form(visit, {name: value for name, value in fields.items() if value}, error.message)
    return visit.go(visit.url("/todos") if visit.get("back") else visit.link(saved.ref))


def act(visit: Visit) -> Response:
    onward, action = visit.onward, visit.get("action")
    ref = onward.memory(visit.ref).ref
    if action == "forget":
        onward.forget(ref)
        return visit.go(visit.url("/memory"))
    if action == "confirm":
        onward.update(ref, confirm=True)
    elif action in STATUSES:
        onward.update(ref, status=action)
    else:
        raise UsageError("There is no such action.")
    places = {"todos": visit.url("/todos"), "home": visit.url("/")}
    return visit.go(places.get(visit.get("back") or "", visit.link(ref)))
