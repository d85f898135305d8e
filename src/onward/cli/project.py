from typing import Any

import click

from onward.base import times
from onward.base.paging import Page
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import confirm, open_onward, paging, place_options, reporting, yes_option
from onward.recall.overview import Project


@click.group()
@place_options
def project() -> None:
    """List, merge and exclude projects.

    A project is named by a folder, its remote, or the last part of either.
    """


@project.command("list")
@paging(1_000)
@reporting
def list_projects(**options: Any) -> None:
    """List projects, the latest worked in first."""

    def as_text(page: Page[Project]) -> None:
        output.table(
            [
                ("* " if each.current else "  ") + each.project,
                counted(each.sessions, "session"),
                counted(each.memories, "memory", "memories"),
                output.dim(times.local(each.updated_at) if each.updated_at else ""),
                "excluded" if each.excluded else "",
            ]
            for each in page.items
        )
        if not page.items:
            output.note("No projects yet.")

    output.report(open_onward().projects(**options), as_text)


@project.command()
@click.argument("source", metavar="FROM")
@click.argument("into")
@yes_option
@reporting
def merge(source: str, into: str) -> None:
    """Make one project part of another, as after a rename."""
    merged = open_onward().merge_projects(source, into)
    output.report(
        merged,
        lambda done: output.line(f"{done.project} now has {counted(done.sessions, 'session')}."),
    )


@project.command()
@click.argument("name", required=False)
@click.option("--forget", is_flag=True, help="Erase its sessions, memories, snapshots and docs.")
@yes_option
@reporting
def exclude(name: str | None, forget: bool) -> None:
    """Stop reading a project's logs."""
    onward = open_onward()
    if forget:
        synced = " What this machine synced of it goes from the remote and your other machines too."
        confirm(
            f"This erases every session, memory, snapshot and doc of {name or 'this project'}."
            f"{synced if onward.sync_status().remote else ''} Go ahead?"
        )

    def as_text(done: Project) -> None:
        kept = f" {counted(done.sessions, 'session')} already read stay; --forget erases them."
        kept = " What the home held of it is erased." if forget else kept * bool(done.sessions)
        output.line(f"{done.project} is excluded.{kept}")

    output.report(onward.exclude_project(name, forget=forget), as_text)


@project.command()
@click.argument("name", required=False)
@reporting
def include(name: str | None) -> None:
    """Read an excluded project's logs again."""
    included = open_onward().include_project(name)
    output.report(included, lambda done: output.line(f"{done.project} is included."))
