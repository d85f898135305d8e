import difflib
from typing import NamedTuple, cast

from starlette.responses import Response

from onward.base import refs
from onward.base.errors import UsageError
from onward.memory.memories import MemoryDetail, Version
from onward.memory.vocabulary import STATUSES, TYPES
from onward.web.diffs import Line, lines_of
from onward.web.visit import Visit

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
    columns = {
        each: visit.onward.memories(type="todo", status=each, by_update=each != "pending")
        for each in _TODO_COLUMNS
    }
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
    # `show` also asks the hub, but would take a ref of another kind.
    opened = visit.onward.show if refs.kind_of(visit.ref) == "memory" else visit.onward.memory
    memory = cast("MemoryDetail", opened(visit.ref))
    history = list(map(_changes, [None, *memory.revisions], memory.revisions))
    return visit.moved_to(memory.project) or visit.page("memory", memory=memory, history=history)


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
