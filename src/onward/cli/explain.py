from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.cli import output, rows
from onward.cli.options import all_projects_option, open_onward, paging, reporting
from onward.present import changes
from onward.provenance.explain import Explanation


@click.command()
@click.argument("path", type=click.Path())
@all_projects_option
@paging(Onward.explain)
@reporting
def explain(path: str, **options: Any) -> None:
    """Say which sessions changed or read a file, and why."""
    output.report(open_onward().explain(path, **options), _print)


def _print(found: Explanation) -> None:
    if found.memories:
        output.table(map(rows.memory, found.memories))
        output.line()
    if not found.items:
        output.note(changes.untouched(found))
    for item in found.items:
        span = "..".join(
            dict.fromkeys(each[:7] for each in (item.start_commit, item.end_commit) if each)
        )
        about = output.remarks(times.local(item.at), item.branch, span)
        output.line(output.short(item.ref), changes.action(item), about)
        for lead, text in changes.reasons(item).items():
            output.line(output.dim(lead.ljust(6)), text, indent=2)
        for commit in item.commits:
            output.line(output.dim("Commit"), f"{commit.hash[:7]} {commit.subject}", indent=2)
        output.line()
