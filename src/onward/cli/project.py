import shlex
from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    confirm,
    open_onward,
    paging,
    place_options,
    reporting,
    setting,
    yes_option,
)
from onward.privacy.merges import MergePlan
from onward.privacy.projects import Project


@click.group()
@place_options
def project() -> None:
    """List, merge, unmerge and exclude projects.

    A project is named by a folder, its remote, or the last part of either.
    """


@project.command("list")
@paging(Onward.projects)
@reporting
def list_projects(**options: Any) -> None:
    """List projects, the latest worked in first."""

    def row(each: Project) -> list[object]:
        return [
            ("* " if each.current else "  ") + each.project,
            counted(each.sessions, "session"),
            counted(each.memories, "memory", "memories"),
            output.dim(times.local(each.updated_at) if each.updated_at else ""),
            "excluded" if each.excluded else "",
        ]

    output.report_rows(open_onward().projects(**options), row, "No projects yet.")


@project.command()
@click.argument("source", metavar="FROM")
@click.argument("into")
@click.option("--dry-run", is_flag=True, help="Only show what it would do.")
@yes_option
@reporting
def merge(source: str, into: str, dry_run: bool) -> None:
    """Make one project part of another. It shows what would change, and asks."""
    onward = open_onward()
    plan = onward.plan_merge(source, into)
    if dry_run:
        output.say(plan, "\n".join(_effects(plan)))
        return
    if not setting("json"):
        for effect in _effects(plan):
            output.note(effect)
    confirm(f"Merge {plan.source.project} into {plan.into.project}?")
    undo = shlex.join(["onward", "project", "unmerge", plan.source.project])
    done = onward.merge_projects(source, into)
    output.say(done, f"{done.project} has {_holdings(done)}. To undo: {undo}")


def _holdings(held: Project) -> str:
    memories = counted(held.memories, "memory", "memories")
    return f"{counted(held.sessions, 'session')} and {memories}"


def _effects(plan: MergePlan) -> list[str]:
    more = f"{counted(plan.snapshots, 'snapshot')}, {counted(plan.docs, 'set')} of docs"
    effects = [
        f"From: {plan.source.project} ({more}, {_holdings(plan.source)})",
        f"Into: {plan.into.project} ({_holdings(plan.into)})",
        "Agents in either project will see the text of both.",
    ]
    changes = {
        "will be excluded, because the other project is.": plan.becomes_excluded,
        "will start to be sent to the sync remote.": plan.starts_syncing,
        "will stop being synced.": plan.stops_syncing,
    }
    return effects + [f"{name} {change}" for change, name in changes.items() if name]


@project.command()
@click.argument("name")
@yes_option
@reporting
def unmerge(name: str) -> None:
    """Undo a merge. Each project gets back what was written in its folders."""
    done = open_onward().unmerge_project(name)
    output.say(done, f"{done.project} is a project again, with {_holdings(done)}.")


@project.command()
@click.argument("name", required=False)
@click.option("--forget", is_flag=True, help="Also erase the sessions that were already read.")
@yes_option
@reporting
def exclude(name: str | None, forget: bool) -> None:
    """Stop reading a project's logs."""
    onward = open_onward()
    if forget:
        synced = " Those that this machine synced go from the remote and your other machines too."
        confirm(
            f"This erases every session of {name or 'this project'}."
            f"{synced if onward.sync_status().remote else ''} Go ahead?"
        )
    done = onward.exclude_project(name, forget=forget)
    kept = f" {counted(done.sessions, 'session')} already read stay; --forget erases them."
    erased = " Its sessions are erased; memories and docs stay."
    output.say(
        done, f"{done.project} is excluded.{erased if forget else kept * bool(done.sessions)}"
    )


@project.command()
@click.argument("name", required=False)
@reporting
def include(name: str | None) -> None:
    """Read an excluded project's logs again."""
    included = open_onward().include_project(name)
    output.say(included, f"{included.project} is included.")
