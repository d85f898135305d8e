from typing import Any

import click

from onward.base.text import counted
from onward.cli import output
from onward.cli.options import open_onward, reporting
from onward.cli.progress import progress_bar
from onward.history.ingest import IngestReport


@click.command()
@click.option("--path", type=click.Path(), help="Read this log, or the logs in this folder.")
@click.option("--agent", metavar="NAME", help="Only this agent's logs.")
@click.option("--rebuild", is_flag=True, help="Read every log again and rebuild the search index.")
@reporting
def ingest(**options: Any) -> None:
    """Read new lines from the agents' logs.

    Commands that use sessions spend a few seconds on this first. This one reads everything.
    """
    with progress_bar("Reading logs") as progress:
        done = open_onward().ingest(**options, progress=progress)
    output.report(done, print_report)
    output.warn(done.warnings)


def print_report(done: IngestReport) -> None:
    if not done.logs:
        output.line("Nothing new.")
        return
    skipped = (
        f" Skipped {counted(done.skipped, 'line')}: see `onward sources`." if done.skipped else ""
    )
    output.line(
        f"Read {counted(done.messages, 'message')} in {counted(done.sessions, 'session')}"
        f" from {counted(done.logs, 'log')}.{skipped}"
    )
