from typing import Any

import click

from onward.api import Onward
from onward.cli import output, rows
from onward.cli.memory import author_options
from onward.cli.options import (
    ListingGroup,
    all_projects_option,
    default_of,
    open_onward,
    paging,
    reporting,
)
from onward.snapshots.capture import SavedSnapshot, Snapshot


@click.group(cls=ListingGroup)
def snapshot() -> None:
    """Save and list snapshots, which record the state of git and the todos."""


def print_snapshot(snapshot: Snapshot) -> None:
    output.line(*rows.snapshot(snapshot)[:2])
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
    output.section("Todos", map(rows.todo, snapshot.todos))


@snapshot.command()
@author_options
@click.option("--transcript", type=click.Path(), help="The session's log.")
@click.option(
    "--trigger",
    default=default_of(Onward.save_snapshot, "trigger"),
    help="Why the snapshot was taken.",
)
@reporting
def save(**options: Any) -> None:
    """Take a snapshot, unless nothing has changed."""

    def as_text(saved: SavedSnapshot) -> None:
        output.line(*rows.snapshot(saved))
        if not saved.created:
            output.note("Nothing has changed since that snapshot.")

    output.report(open_onward().save_snapshot(**options), as_text)


@snapshot.command("list")
@all_projects_option
@paging(Onward.snapshots)
@reporting
def list_snapshots(**options: Any) -> None:
    """List snapshots, newest first. This is the default."""
    empty = "No snapshots yet. `onward snapshot save` takes one."
    output.report_rows(open_onward().snapshots(**options), rows.snapshot, empty)


@snapshot.command()
@click.argument("ref")
@reporting
def show(ref: str) -> None:
    """Show one snapshot."""
    output.report(open_onward().snapshot(ref), print_snapshot)
