"""Commands that take and show what was said of hits and long sessions."""

from typing import Any

import click

from onward.api import Onward
from onward.base.errors import UsageError
from onward.cli import output
from onward.cli.options import TEXT, open_onward, paging, reporting
from onward.search.feedback import Feedback


@click.command()
@click.argument("ref", required=False)
@click.argument("outcome", required=False)
@click.option("--query", type=TEXT, help="What found it. A label for the same query is replaced.")
@click.option("--note", type=TEXT, help="Why.")
@paging(Onward.labels)
@reporting
def feedback(
    ref: str | None, outcome: str | None, limit: int, cursor: str | None, **about: Any
) -> None:
    """Say whether a search hit helped, or list what was said.

    OUTCOME is helpful, unhelpful, stale, incorrect or superseded, and `search --risk-aware` goes by
    it. To answer `checkpoint`, give the session and started_new_session, saved_handoff, continued
    or dismissed.
    """
    onward = open_onward()

    def as_text(labels: list[Feedback]) -> None:
        output.table(
            [
                output.short(each.ref),
                output.when(each.at),
                each.outcome,
                output.dim(f"reliability {each.reliability:.2f}"),
                output.joined(each.query, each.note),
            ]
            for each in labels
        )
        if not labels:
            output.note("None yet. `onward feedback REF helpful` labels a hit.")

    if ref and outcome:
        output.report(onward.feedback(ref, outcome, **about), lambda made: as_text([made]))
    elif ref:
        raise UsageError("Give an outcome too, such as helpful or stale.")
    else:
        output.report(onward.labels(limit=limit, cursor=cursor), lambda page: as_text(page.items))


@click.command()
@click.option("--session", metavar="REF", help="Default: the running one, else the latest.")
@reporting
def checkpoint(session: str | None) -> None:
    """Say whether a session has grown long enough to hand off."""
    onward = open_onward()
    output.report(
        onward.checkpoint(session),
        lambda found: output.line(output.short(found.session), found.advice),
    )
