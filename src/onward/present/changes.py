"""What a snapshot, a replay and an explanation say."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from onward.base import times
from onward.base.text import counted, one_line
from onward.present.facts import Fact, logged, spaced, stated
from onward.provenance.explanation import Explanation, FileSession
from onward.provenance.replay import Replay
from onward.snapshots.capture import Snapshot
from onward.snapshots.store import TodoChange

Entry = TypeVar("Entry")
NOTHING_HAPPENED = "Nothing has happened."
COMMIT_GONE = "The snapshot's commit no longer exists, so commits are chosen by their time."


def resolution(session: str, status: str) -> str:
    if status == "resolved":
        return f"Resolved {session}. Briefs leave it out unless it goes on."
    return f"{session} is no longer marked as resolved."


def todo_change(todo: TodoChange) -> str:
    if todo.change == "added" and todo.status not in (None, "pending"):
        return spaced(f"added, {todo.status}")
    moved = todo.previous_status not in (None, todo.status)
    return spaced(f"{todo.previous_status} -> {todo.status}" if moved else todo.change)


def todo_title(todo: TodoChange) -> str:
    return todo.title or "(its text is gone)"


def position(snapshot: Snapshot) -> list[Fact]:
    return stated(logged(snapshot.branch), (snapshot.head or "")[:7])


def anchor(replay: Replay, short_ref: Callable[[str], str]) -> str:
    snapshot = f"snapshot {short_ref(replay.anchor.ref)}, " if replay.anchor.ref else ""
    start = f"{snapshot}{times.local(replay.anchor.at)}"
    return f"From {start} to {times.local(replay.until)}" if replay.until else f"Since {start}"


def sections(replay: Replay, **markup: Callable[[Any], Entry]) -> Mapping[str, list[Entry]]:
    """Entries by heading. `markup` has a function for each kind of entry."""
    found: dict[str, tuple[str, list[Any]]] = {
        "Commits": ("commit", replay.commits),
        "No longer in HEAD": ("commit", replay.undone),
        "Files": ("file", replay.files),
        "Todos": ("todo", replay.todos),
        "Memories": ("memory", replay.memories),
        "Sessions": ("session", replay.sessions),
    }
    return {name: list(map(markup[kind], items)) for name, (kind, items) in found.items() if items}


def untouched(explanation: Explanation) -> str:
    return explanation.note or f"No session is known to have edited or read {explanation.path}."


def action(item: FileSession) -> str:
    if item.weak:
        return "weak match"
    if item.action == "committed":
        return f"{counted(item.edits, 'edit')}, committed" if item.edits else "committed"
    return counted(item.edits, "edit") if item.edits else "read"


def reasons(item: FileSession) -> dict[str, str]:
    said = {"Asked:": item.prompt, "Said:": item.reason, "Match:": item.how}
    return {lead: one_line(text, 300) for lead, text in said.items() if text}
