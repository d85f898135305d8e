from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.text import counted, one_line
from onward.cli import output
from onward.cli.memory import memory_row
from onward.cli.options import all_projects_option, open_onward, paging, reporting
from onward.provenance.explain import Explanation


@click.command()
@click.argument("path", type=click.Path())
@all_projects_option
@paging(20)
@reporting
def explain(path: str, **options: Any) -> None:
    """Say which sessions changed or read a file, and why."""
    onward = open_onward()
    output.report(onward.explain(path, **options), lambda found: _print(onward, found))


def _print(onward: Onward, found: Explanation) -> None:
    if found.memories:
        output.table(memory_row(onward, each) for each in found.memories)
        output.line()
    if not found.items:
        output.note(f"No session is known to have edited or read {found.path}.")
    for item in found.items:
        what = counted(item.edits, "edit") if item.edits else "read"
        span = "..".join(
            dict.fromkeys(each[:7] for each in (item.start_commit, item.end_commit) if each)
        )
        about = output.joined(times.local(item.at), item.branch, span)
        output.line(output.ref(onward.short_ref(item.ref)), what, output.dim(about))
        for lead, text in (("Asked:", item.prompt), ("Said: ", item.reason)):
            if text:
                output.line(output.dim(lead), one_line(text, 300), indent=2)
        for commit in item.commits:
            output.line(output.dim("Commit"), f"{commit.hash[:7]} {commit.subject}", indent=2)
        output.line()
