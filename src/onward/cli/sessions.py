from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.paging import Page
from onward.base.text import one_line
from onward.cli import output
from onward.cli.options import history_filters, open_onward, paging, reporting
from onward.history.sessions import Session


@click.command()
@click.option("--subagents", is_flag=True, help="List subagents under their parents.")
@history_filters
@paging(20)
@reporting
def sessions(**options: Any) -> None:
    """List sessions, newest first."""
    onward = open_onward()

    def as_text(page: Page[Session]) -> None:
        output.table(session_row(onward, each, options["all_projects"]) for each in page.items)
        if not page.items:
            widen = "" if options["all_projects"] else f" in {onward.project}. Try --all-projects"
            output.note(f"No sessions{widen}.")

    output.report(onward.sessions(**options), as_text)


def session_row(onward: Onward, session: Session, with_project: bool = False) -> list[object]:
    ending = session.ended.replace("_", " ")
    project = [(session.project or "").rpartition("/")[2]] if with_project else []
    return [
        output.ref(("  " if session.parent else "") + onward.short_ref(session.ref)),
        output.dim(times.local(session.updated_at)),
        output.dim(ending) if session.ended == "completed" else output.styled(ending, fg="yellow"),
        *project,
        output.joined(
            one_line(session.title, 70), session.machine and output.dim(f"on {session.machine}")
        ),
    ]
