from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.paging import Page
from onward.cli import output
from onward.cli.options import open_onward, paging, reporting
from onward.history.sources import Source


@click.command()
@click.option("--agent", metavar="NAME", help="Only what came from this agent.")
@paging(Onward.sources)
@reporting
def sources(**options: Any) -> None:
    """List the logs that were read, and what was skipped."""
    output.report(open_onward().sources(**options), _print)


def _print(page: Page[Source]) -> None:
    if not page.items:
        output.note("No logs were found. `onward ingest --path FILE` reads one from anywhere.")
        return
    heading = map(output.dim, ["agent", "state", "sessions", "messages", "last read", "source"])
    rows = (
        [
            each.agent,
            each.state,
            each.sessions,
            each.messages,
            times.local(each.last_read_at),
            _remarks(each),
        ]
        for each in page.items
    )
    output.table([heading, *rows])


def _remarks(source: Source) -> output.Styled:
    skipped = [f"{count} skipped: {reason}" for reason, count in source.skipped.items()]
    unknown = [f"{count} of unknown type {kind}" for kind, count in source.unknown_types.items()]
    remarks = source.warning or "; ".join(skipped + unknown)
    return output.joined(source.source, remarks and output.styled(remarks, fg="yellow"))
