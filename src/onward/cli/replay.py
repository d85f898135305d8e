from typing import Any

import click

from onward.base import times
from onward.cli import output, rows
from onward.cli.options import open_onward, reporting
from onward.present import changes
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

    def as_text(found: Replay) -> None:
        output.line(f"{changes.anchor(found, onward.short_ref)} ({times.ago(found.anchor.at)})")
        if found.anchor.commit_gone:
            output.note(changes.COMMIT_GONE)
        sections = changes.sections(
            found,
            commit=lambda each: [output.dim(each.hash[:7]), each.subject],
            file=lambda path: [path, output.dim(found.remark(path))],
            todo=rows.todo,
            memory=rows.memory,
            session=rows.session,
        )
        for heading, entries in sections.items():
            output.section(heading, entries)
        if not sections:
            output.line(changes.NOTHING_HAPPENED)
        if found.diff:
            output.line()
            output.line(found.diff.rstrip("\n"))

    output.report(onward.replay(**options), as_text)
