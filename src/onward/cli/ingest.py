import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from onward.base.text import counted
from onward.cli import output
from onward.cli.options import open_onward, reporting
from onward.history.ingest import IngestReport, Progress


@click.command()
@click.option("--path", type=click.Path(), help="Read this log, or the logs in this folder.")
@click.option("--agent", metavar="NAME", help="Only this agent's logs.")
@click.option("--rebuild", is_flag=True, help="Read every log again and rebuild the search index.")
@reporting
def ingest(**options: Any) -> None:
    """Read new lines from the agents' logs.

    Every command does this for a few seconds; this one takes as long as it needs.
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


@contextmanager
def progress_bar(title: str, of_bytes: bool = True) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    amount = progress.DownloadColumn() if of_bytes else progress.MofNCompleteColumn()
    columns = title, progress.BarColumn(), amount, progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
