"""Commands for what agents have hidden."""

from typing import TYPE_CHECKING, Any

import click

from onward.api import Onward
from onward.base.paging import Page
from onward.base.text import one_line
from onward.cli import output
from onward.cli.options import all_projects_option, open_onward, paging, reporting

if TYPE_CHECKING:
    from onward.privacy.hidden import Hidden


@click.command()
@all_projects_option
@paging(Onward.hidden)
@reporting
def hidden(**choices: Any) -> None:
    """List the memories and sessions that agents were asked to forget.

    `unhide REF` brings a memory or a session back, and `forget REF` erases it.
    """
    onward = open_onward()

    def as_text(page: "Page[Hidden]") -> None:
        output.table(
            [
                onward.short_ref(each.ref),
                output.when(each.hidden_at),
                one_line(each.title, 70),
                *[output.dim(each.project or "")] * choices["all_projects"],
            ]
            for each in page.items
        )
        advice = "`onward unhide REF` brings one back, and `onward forget REF` erases it."
        output.note(advice if page.items else "Nothing is hidden.")

    output.report(onward.hidden(**choices), as_text)


@click.command()
@click.argument("ref")
@reporting
def unhide(ref: str) -> None:
    """Bring back a hidden memory or session."""
    output.report(open_onward().unhide(ref), lambda item: output.line(f"Brought back {item.ref}."))
