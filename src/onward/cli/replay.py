from typing import Any

import click

from onward.base import times
from onward.base.errors import UsageError
from onward.cli import output, rows
from onward.cli.options import all_projects_option, open_onward, reporting
from onward.present import changes, journal
from onward.provenance.replay import Replay, bounds


def _print_page(page: journal.Page) -> None:
    output.line()
    output.line(output.styled(page.heading[0], bold=True), output.remarks(*page.heading[1:]))
    for item in page.items:
        says = " · ".join(map(str, item.says))
        output.line(
            output.dim(item.lead.ljust(5)), says, item.ref and output.short(item.ref), indent=2
        )
        for detail in item.details:
            output.line(str(detail), indent=11)


@click.command()
@click.argument("period", nargs=-1)
@click.option(
    "--since",
    "-t",
    metavar="TIME",
    help="From this time on, such as 2h, 3d, yesterday or 2026-03-31.",
)
@click.option("--snapshot", "-s", metavar="REF", help="Since this snapshot.")
@click.option("--until", metavar="TIME|REF", help="Up to this time or snapshot. Default: now.")
@click.option("--diff", is_flag=True, help="Include the diff of the changed files.")
@all_projects_option
@reporting
def replay(period: tuple[str, ...], **options: Any) -> None:
    """Say what was done in a day or week, or since the last snapshot.

    PERIOD is a day or a week, such as `tuesday`, `last week` or `2026-03-31`.
    """
    if period:
        if options["since"] or options["until"] or options["snapshot"]:
            raise UsageError("Give either a period or --since and --until, not both.")
        options |= bounds(" ".join(period))
    onward = open_onward()

    def as_text(found: Replay) -> None:
        age = not found.until and f"({times.ago(found.anchor.at)})"
        output.line(output.joined(changes.anchor(found, onward.short_ref), age, gap=" "))
        for note in journal.notes(found):
            output.note(note)
        for page in journal.pages(found.days, options["all_projects"]):
            _print_page(page)
        sections = changes.sections(
            journal.beside(found),
            commit=lambda each: [output.dim(each.hash[:7]), each.subject],
            file=lambda path: [path, output.dim(found.remark(path))],
            todo=rows.todo,
            memory=rows.memory,
            session=rows.session,
        )
        for heading, entries in sections.items():
            output.section(heading, entries)
        if not (sections or found.days):
            output.line(changes.NOTHING_HAPPENED)
        if found.diff:
            output.line()
            output.line(found.diff.rstrip("\n"))

    output.report(onward.replay(**options), as_text)
