"""Types and statuses, with the other names that they go by."""

from onward.base.errors import UsageError

TYPES = ("spec", "todo", "decision", "handoff", "progress", "preference", "issue", "note")
STATUSES = ("active", "in_progress", "resolved", "superseded", "archived")
LIVE = ("active", "in_progress")
ONE_AT_A_TIME = ("spec", "handoff")
"""The newest of these takes over from the last."""

_OTHER_TYPE_NAMES = {
    "task": "todo",
    "general": "note",
    "fact": "note",
    "gotcha": "issue",
    "convention": "preference",
    "goal": "spec",
}
_TODO_STATUSES = {"pending": "active", "done": "resolved"}


def choice(what: str, typed: str, names: tuple[str, ...], others: dict[str, str]) -> str:
    name = "_".join(typed.lower().replace("-", " ").split())
    if (name := others.get(name, name)) not in names:
        raise UsageError(f"Unknown {what} {typed!r}. Choose from: {', '.join(names)}.")
    return name


def type_named(typed: str) -> str:
    return choice("type", typed, TYPES, _OTHER_TYPE_NAMES)


def status_named(typed: str) -> str:
    return choice("status", typed, STATUSES, _TODO_STATUSES)


def status_shown(type: str, status: str) -> str:
    for_todos = {stored: shown for shown, stored in _TODO_STATUSES.items()}
    return for_todos.get(status, status) if type == "todo" else status


def file_fates(stale: list[str], deleted: list[str]) -> list[tuple[list[str], str]]:
    """A stale memory's files, grouped by the word for what happened to them."""
    changed = [name for name in stale if name not in deleted]
    return [each for each in ((changed, "changed"), (deleted, "deleted")) if each[0]]
