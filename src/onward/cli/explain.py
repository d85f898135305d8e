from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.cli import output, rows
from onward.cli.options import all_projects_option, open_onward, paging, reporting
from onward.present import changes
from onward.provenance.explanation import Explanation


@click.command()
@click.argument("path", metavar="PATH[:LINE]|COMMIT", type=click.Path())
@all_projects_option
@paging(Onward.explain)
@reporting
def explain(path: str, **options: Any) -> None:
    """Say which sessions are behind a file, a line or a commit, and why."""
    output.report(open_onward().explain(path, **options), print_explanation)


def print_explanation(found: Explanation) -> None:
    if commit := found.commit:
        when = output.remarks(commit.at and times.local(commit.at))
        output.line(f"Commit {commit.hash[:7]}", commit.subject, when)
        output.line()
    if found.memories:
        output.table(map(rows.memory, found.memories))
        output.line()
    if found.note or not found.items:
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
