import shutil
from typing import Any

import click

from onward.api import Onward
from onward.base.text import one_line, printable
from onward.cli import output
from onward.cli.options import default_of, history_filters, open_onward, reporting
from onward.present import usage
from onward.provenance.stats import GROUPINGS, Stats

_NAME_WIDTH = 40
_SHORTEST_BAR, _LONGEST_BAR = 6, 30


@click.command()
@click.option(
    "--by",
    type=click.Choice(GROUPINGS, case_sensitive=False),
    default=default_of(Onward.stats, "by"),
    show_default=True,
    help="What each row stands for.",
)
@history_filters
@reporting
def stats(**options: Any) -> None:
    """Show the tokens used, their logged cost, and the usage limits that were hit."""
    onward = open_onward()
    is_wide = options["all_projects"]
    period = " in that period" if options["since"] or options["until"] else ""
    widen = "" if is_wide else f" in {onward.project}. Try --all-projects"

    def as_text(found: Stats) -> None:
        if not found.items:
            output.note(f"No sessions{period}{widen}.")
            return
        _print_table(found)
        for gap in usage.gaps(found.totals):
            output.note(gap)
        if found.by == "project" and not is_wide:
            output.note("Add --all-projects to see the others.")

    output.report(onward.stats(**options), as_text)


def _print_table(found: Stats) -> None:
    totals = found.totals
    names = [found.by, *(_name(each.key) for each in found.items), "total"]
    figures = [usage.figures(each, totals) for each in (*found.items, totals)]
    columns = [[heading, *(row[heading] for row in figures)] for heading in figures[0]]
    columns = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    taken = max(map(len, names)) + sum(len(column[0]) + 2 for column in columns) + 2
    room = min(max(shutil.get_terminal_size().columns - taken, _SHORTEST_BAR), _LONGEST_BAR)
    most = max(each.output for each in found.items)
    head, *rows, last = zip(names, *columns, strict=True)
    output.table(
        [
            [*map(output.dim, head), output.dim("output" if most else "")],
            *(
                [*row, output.styled(_bar(each.output, most, room), fg="cyan")]
                for row, each in zip(rows, found.items, strict=True)
            ),
            [*(output.styled(cell, bold=True) for cell in last), ""],
        ]
    )


def _name(key: str | None) -> str:
    """The end of a long project or branch tells it from the others."""
    name = one_line(printable(key or "(not logged)"), 1000)
    return name if len(name) <= _NAME_WIDTH else "…" + name[1 - _NAME_WIDTH :]


def _bar(value: int, most: int, room: int) -> str:
    return "█" * round(room * value / most) or "▏" if value else ""
