from typing import Any

import click

from onward.api import Onward
from onward.cli import output, rows
from onward.cli.options import history_filters, open_onward, paging, reporting


@click.command()
@click.option("--subagents", is_flag=True, help="List subagents under their parents.")
@click.option("--team", is_flag=True, help="Include your colleagues' sessions from the hub.")
@history_filters
@paging(Onward.sessions)
@reporting
def sessions(**options: Any) -> None:
    """List sessions, newest first."""
    onward = open_onward()
    is_wide = options["all_projects"]
    widen = "" if is_wide else f" in {onward.project}. Try --all-projects"
    branch = f" on branch {options['branch']}" if options["branch"] else ""
    period = " in that period" if options["since"] or options["until"] else ""
    nothing = f"No sessions{branch}{period}{widen}."
    page = onward.sessions(**options)
    output.report_rows(page, lambda each: rows.session(each, is_wide), nothing)
