"""Commands that take and show what was said of hits, additions and long sessions."""

from typing import Any

import click

from onward.api import Onward
from onward.base.errors import UsageError
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import TEXT, all_projects_option, open_onward, paging, reporting
from onward.lessons.ledger import Added
from onward.search.feedback import OF_A_HIT, Feedback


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
    """Say whether a hit or an addition helped, or list what was said.

    OUTCOME is helpful, unhelpful, stale, incorrect or superseded, and `search --risk-aware` goes by
    it. With dismissed, hooks stop bringing up that session, message, memory, doc or lesson, until
    it is called helpful. To answer `checkpoint`, give the session and started_new_session,
    saved_handoff, continued or dismissed.
    """
    onward = open_onward()

    if ref and outcome:
        output.report(
            onward.feedback(ref, outcome, **about), lambda made: output.table([_row(made)])
        )
    elif ref:
        raise UsageError("Give an outcome too, such as helpful or stale.")
    else:
        empty = "None yet. `onward feedback REF helpful` labels a hit."
        output.report_rows(onward.labels(limit=limit, cursor=cursor), _row, empty)


def _row(label: Feedback) -> list[object]:
    # Only a hit's labels bear on its reliability, which is 1 until there are enough of them.
    is_rated = label.outcome in OF_A_HIT and label.reliability < 1
    return [
        output.short(label.ref),
        output.when(label.at),
        label.outcome,
        output.joined(
            is_rated and output.dim(f"reliability {label.reliability:.2f}"), label.query, label.note
        ),
    ]


@click.command()
@click.option("--session", metavar="REF", help="Only what this session was given.")
@all_projects_option
@paging(Onward.additions)
@reporting
def additions(**options: Any) -> None:
    """List what hooks added to which session, and its cost in tokens.

    `onward feedback REF dismissed` stops an item coming back.
    """
    page = open_onward().additions(**options)
    output.report_rows(page, _added, "Hooks have added nothing here yet.")


def _added(added: Added) -> list[object]:
    return [
        output.short(added.session),
        output.when(added.at),
        added.moment,
        counted(added.tokens, "token"),
        output.joined(*map(output.short, added.refs), gap=" "),
    ]


@click.command()
@click.option("--session", metavar="REF", help="Default: the running one, else the latest.")
@reporting
def checkpoint(session: str | None) -> None:
    """Say whether a session is long enough, or near enough to a limit, to hand off."""
    found = open_onward().checkpoint(session)
    output.say(found, output.short(found.session), found.advice)
