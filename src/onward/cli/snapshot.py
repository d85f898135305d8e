from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.paging import Page
from onward.base.text import counted
from onward.cli import output
from onward.cli.memory import author_options
from onward.cli.options import ListingGroup, all_projects_option, open_onward, paging, reporting
from onward.snapshots.capture import SavedSnapshot, Snapshot
from onward.snapshots.store import TodoChange


@click.group(cls=ListingGroup)
def snapshot() -> None:
    """Record and look at git and todo state."""


def _row(onward: Onward, snapshot: Snapshot) -> list[object]:
    counts = [
        snapshot.files and counted(len(snapshot.files), "uncommitted file"),
        snapshot.todos and counted(len(snapshot.todos), "todo change"),
    ]
    return [
        output.ref(onward.short_ref(snapshot.ref)),
        output.dim(times.local(snapshot.at)),
        output.joined(snapshot.branch, (snapshot.head or "")[:7], gap=" "),
        snapshot.agent or "",
        output.joined(*counts, gap=", "),
    ]


def todo_row(onward: Onward, todo: TodoChange) -> list[object]:
    moved = todo.previous_status not in (None, todo.status)
    what = f"{todo.previous_status} -> {todo.status}" if moved else todo.change
    if todo.change == "added" and todo.status not in (None, "pending"):
        what = f"added, {todo.status}"
    ref = "" if todo.change == "removed" else onward.short_ref(todo.ref)
    return [output.ref(ref), what.replace("_", " "), todo.title or "(its text is gone)"]


def print_snapshot(onward: Onward, snapshot: Snapshot) -> None:
    output.line(*_row(onward, snapshot)[:2])
    output.facts(
        Machine=snapshot.machine,
        Worktree=snapshot.worktree,
        Branch=snapshot.branch,
        Commit=snapshot.head,
        Agent=snapshot.agent,
        Session=snapshot.session,
        Transcript=snapshot.transcript,
        Trigger=snapshot.trigger,
    )
    output.section("Uncommitted", ([each.status, each.path] for each in snapshot.files))
    output.section("Todos", (todo_row(onward, each) for each in snapshot.todos))


@snapshot.command()
@author_options
@click.option("--transcript", type=click.Path(), help="The session's log.")
@click.option("--trigger", default="manual", help="What prompted it.")
@reporting
def save(**options: Any) -> None:
    """Take a snapshot, unless nothing has changed."""
    onward = open_onward()

    def as_text(saved: SavedSnapshot) -> None:
        output.line(*_row(onward, saved))
        if not saved.created:
            output.note("Nothing has changed since that snapshot.")

    output.report(onward.save_snapshot(**options), as_text)


@snapshot.command("list")
@all_projects_option
@paging(20)
@reporting
def list_snapshots(**options: Any) -> None:
    """List snapshots, newest first. This is the default."""
    onward = open_onward()

    def as_text(page: Page[Snapshot]) -> None:
        output.table(_row(onward, each) for each in page.items)
        if not page.items:
            output.note("No snapshots yet. `onward snapshot save` takes one.")

    output.report(onward.snapshots(**options), as_text)


@snapshot.command()
@click.argument("ref")
@reporting
def show(ref: str) -> None:
    """Show one snapshot."""
    onward = open_onward()
    output.report(onward.snapshot(ref), lambda found: print_snapshot(onward, found))
