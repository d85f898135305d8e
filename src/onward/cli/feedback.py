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
@click.option(
    "--query",
    type=TEXT,
    help="The search that found it. This replaces an earlier rating for that search.",
)
@click.option("--note", type=TEXT, help="The reason for the rating.")
@paging(Onward.labels)
@reporting
def feedback(
    ref: str | None, outcome: str | None, limit: int, cursor: str | None, **about: Any
) -> None:
    """Rate a search hit or something that a hook added, or list your ratings.

    OUTCOME is helpful, unhelpful, stale, incorrect or superseded. `search --risk-aware` uses these
    ratings to rank its hits.

    The outcome dismissed stops hooks from bringing up that session, message, memory, doc or lesson.
    Rate it helpful to undo that.

    To record what you did after `checkpoint`, give the session's ref and one of
    started_new_session, saved_handoff, continued or dismissed.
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
    """List the text that hooks added to sessions, and its cost in tokens.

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
@click.option(
    "--session",
    metavar="REF",
    help="The session to check. Default: the running one, or the latest.",
)
@reporting
def checkpoint(session: str | None) -> None:
    """Say whether to hand off, because a session is long or near a usage limit."""
    found = open_onward().checkpoint(session)
    output.say(found, output.short(found.session), found.advice)
