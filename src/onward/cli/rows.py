"""Results as rows of a table."""

from onward.base.text import counted, one_line
from onward.cli import output
from onward.cli.options import setting
from onward.history.model import Session
from onward.memory.memories import Memory
from onward.present import changes, history, memories
from onward.present.facts import project_name, spaced
from onward.snapshots.capture import Snapshot
from onward.snapshots.store import TodoChange


def memory(memory: Memory) -> list[object]:
    tags = " ".join(f"#{tag}" for tag in memory.tags)
    taker = memories.taker(memory, setting("open").short_ref)
    remarks = output.remarks(taker, tags, *memories.remarks(memory))
    return [
        output.short(memory.ref),
        output.joined(memory.type, output.remarks(memories.status(memory.status)), gap=" "),
        output.dim(memory.importance),
        output.joined(one_line(memories.text(memory), 100), remarks),
    ]


def session(session: Session, with_project: bool = False) -> list[object]:
    ending = spaced(session.ended)
    return [
        output.joined("  " if session.parent else "", output.short(session.ref), gap=""),
        output.when(session.updated_at),
        output.dim(ending) if session.ended == "completed" else output.styled(ending, fg="yellow"),
        *[project_name(session.project or "")] * with_project,
        output.joined(one_line(session.title, 70), output.remarks(history.machine(session))),
    ]


def snapshot(snapshot: Snapshot) -> list[object]:
    counts = [
        snapshot.files and counted(len(snapshot.files), "uncommitted file"),
        snapshot.todos and counted(len(snapshot.todos), "todo change"),
    ]
    return [
        output.short(snapshot.ref),
        output.when(snapshot.at),
        output.joined(*changes.position(snapshot), gap=" "),
        snapshot.agent or "",
        output.joined(*counts, gap=", "),
    ]


def todo(todo: TodoChange) -> list[object]:
    ref = "" if todo.change == "removed" else output.short(todo.ref)
    return [ref, changes.todo_change(todo), changes.todo_title(todo)]
