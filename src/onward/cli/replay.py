from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.cli import output
from onward.cli.memory import memory_row
from onward.cli.options import open_onward, reporting
from onward.cli.sessions import session_row
from onward.cli.snapshot import todo_row
from onward.provenance.replay import Replay


@click.command()
@click.option("--since", "-t", metavar="TIME", help="2h, 3d, yesterday, 2026-03-31...")
@click.option("--snapshot", "-s", metavar="REF", help="Since this snapshot.")
@click.option("--until", metavar="TIME|REF", help="Up to this time or snapshot. Default: now.")
@click.option("--diff", is_flag=True, help="With the changes themselves.")
@reporting
def replay(**options: Any) -> None:
    """Say what has happened since the last snapshot, or a time."""
    onward = open_onward()
    output.report(onward.replay(**options), lambda found: _print(onward, found))


def _print(onward: Onward, found: Replay) -> None:
    anchor = found.anchor
    snapshot = f"snapshot {onward.short_ref(anchor.ref)}, " if anchor.ref else ""
    output.line(f"Since {snapshot}{times.local(anchor.at)} ({times.ago(anchor.at)})")
    if anchor.commit_gone:
        output.note("The snapshot's commit no longer exists, so commits are chosen by their time.")
    output.section("Commits", ([output.dim(each.hash[:7]), each.subject] for each in found.commits))
    output.section(
        "No longer in HEAD", ([output.dim(each.hash[:7]), each.subject] for each in found.undone)
    )
    output.section("Files", ([path, output.dim(found.remark(path))] for path in found.files))
    output.section("Todos", (todo_row(onward, each) for each in found.todos))
    output.section("Memories", (memory_row(onward, each) for each in found.memories))
    output.section("Sessions", (session_row(onward, each) for each in found.sessions))
    if not (found.commits or found.files or found.todos or found.memories or found.sessions):
        output.line("Nothing has happened.")
    if found.diff:
        output.line()
        output.line(found.diff.rstrip("\n"))
