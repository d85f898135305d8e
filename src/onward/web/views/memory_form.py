"""Adding, editing and superseding a memory."""

from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from onward.base.errors import OnwardError, UsageError
from onward.memory.memories import Memory
from onward.memory.revision import DEFAULT_IMPORTANCE, tidy_tags, tidy_text
from onward.memory.vocabulary import TYPES
from onward.present.memories import own_title
from onward.web.edited import Conflict, Fields, as_seen, edited, in_turn
from onward.web.visit import Visit

_EDITABLE = ("content", "title", "type", "importance", "tags", "files")
_FIELDS = (*_EDITABLE, "supersedes", "source", "seen")


def _fields_of(memory: Memory) -> dict[str, str]:
    return {
        "content": memory.content,
        "title": own_title(memory),
        "type": memory.type,
        "importance": str(memory.importance),
        "tags": ", ".join(memory.tags),
        "files": "\n".join(memory.files),
    }


def _opened(memory: Memory) -> dict[str, str]:
    fields = _fields_of(memory)
    return fields | {"seen": as_seen(_comparable(fields))}


def _comparable(fields: Fields) -> dict[str, str]:
    """Without what a browser alters in a field that nobody touched."""
    tidy = {name: tidy_text(value) for name, value in fields.items()}
    if "tags" in tidy:
        tidy["tags"] = "\n".join(tidy_tags(tidy["tags"]))
    if "files" in tidy:
        tidy["files"] = "\n".join(filter(None, map(str.strip, tidy["files"].splitlines())))
    return tidy


def _as_typed(comparable: Fields) -> dict[str, str]:
    return {
        name: value.replace("\n", ", ") if name == "tags" else value
        for name, value in comparable.items()
    }


def _arguments(comparable: Fields) -> dict[str, Any]:
    values: dict[str, Any] = _as_typed(comparable)
    if "files" in values:
        values["files"] = values["files"].splitlines()
    if "importance" in values:
        if values["importance"] not in ("1", "2", "3", "4", "5"):
            raise UsageError("Importance is a whole number from 1 to 5.")
        values["importance"] = int(values["importance"])
    return values


def _form(
    visit: Visit,
    fields: dict[str, str],
    error: str | None = None,
    conflicts: Sequence[Conflict] = (),
) -> Response:
    if visit.site.read_only:
        raise OnwardError("read_only", "This was started with --read-only.")
    usual = {"type": "note", "importance": str(DEFAULT_IMPORTANCE)}
    fields = dict.fromkeys(_FIELDS, "") | usual | fields
    status = 400 if error else 409 if conflicts else 200
    return visit.page(
        "memory_form", status, fields=fields, types=TYPES, error=error, conflicts=conflicts
    )


def blank(visit: Visit) -> Response:
    fields = {
        name: value for name in ("type", "supersedes", "source") if (value := visit.get(name))
    }
    if ref := fields.get("supersedes"):
        # The old title would head the new text in the brief.
        fields = _opened(visit.onward.memory(ref)) | fields | {"title": ""}
    if ref := fields.get("source"):
        quoted = (each.text for each in visit.onward.stretch(ref).items if each.ref == ref)
        fields["content"] = visit.get("content") or next(quoted, "")
    return _form(visit, fields)


def editor(visit: Visit) -> Response:
    return _form(visit, _opened(visit.onward.memory(visit.ref)))


@in_turn
def save(visit: Visit) -> Response:
    sent = {name: visit.get(name) or "" for name in _FIELDS if name in visit.form}
    try:
        changes = _comparable({name: sent[name] for name in _EDITABLE if name in sent})
        if ref := visit.ref or (sent.get("seen") and sent.get("supersedes")):
            before = visit.onward.memory(ref)
            saved = _comparable(_fields_of(before))
            changes, conflicts = edited(visit, changes, saved, lists=("tags", "files"))
            if conflicts:
                fields = sent | _opened(before) | _as_typed(changes)
                return _form(visit, fields, conflicts=conflicts)
            if visit.ref:
                return _change(visit, before, changes)
            changes = saved | changes
        return _add(visit, changes)
    except OnwardError as error:
        return _form(visit, {name: value for name, value in sent.items() if value}, error.message)


def _add(visit: Visit, fields: Fields) -> Response:
    onward, remarks = visit.onward, []
    values = _arguments(fields)
    values |= {name: visit.get(name) for name in ("supersedes", "source")}
    saved = onward.remember(**values, is_global=bool(visit.get("global")), session="")
    if not saved.created and visit.get("back"):
        raise OnwardError("exists", "That todo is already on the board.")
    if not saved.created:
        remarks.append("That was remembered already, so nothing was added.")
    elif saved.similar:
        title = onward.memory(saved.similar).title
        remarks.append(f"“{title}” is similar. If it no longer holds, archive it.")
    return visit.done(visit.url("/todos") if visit.get("back") else visit.link(saved.ref), *remarks)


def _change(visit: Visit, before: Memory, changes: Fields) -> Response:
    if changes:
        visit.onward.update(before.ref, **_arguments(changes), seen=before)
    if changes.keys() & visit.form.get("disputed", []):
        return visit.done(visit.link(before.ref), _keep_overruled(visit, before))
    return visit.done(visit.link(before.ref))


def _keep_overruled(visit: Visit, lost: Memory) -> str:
    """Says where it is kept. A memory that only came with the repository has no history."""
    onward, names = visit.onward, ("content", "title", "type", "importance")
    after = onward.memory(lost.ref)
    for version in after.revisions:
        if all(getattr(version, name) == getattr(lost, name) for name in names):
            return "The version that yours replaced is in the history below."
    if after.content == lost.content:
        was = f"“{lost.title}”, {lost.type}, importance {lost.importance}"
        return f"The version that yours replaced had the same text, and was {was}."
    copy = onward.remember(
        lost.content, title=own_title(lost), importance=lost.importance, tags=lost.tags, session=""
    )
    if not copy.created:
        return f"The text that yours replaced is also that of {copy.ref}."
    onward.update(copy.ref, type=lost.type, status="archived")
    return f"The version that yours replaced is kept as the archived memory {copy.ref}."
