"""Commands that bring data in and take it out."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from onward.base import times
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    all_projects_option,
    open_onward,
    replacing_if_confirmed,
    reporting,
    yes_option,
)
from onward.cli.progress import working

if TYPE_CHECKING:
    from onward.portable.backup import Backup
    from onward.portable.bundle import Imported
    from onward.portable.exports import Exported
    from onward.portable.restore import Restored


def _amounts(done: "Imported | Exported | Backup") -> str:
    amounts = [
        done.memories and counted(done.memories, "memory", "memories"),
        done.snapshots and counted(done.snapshots, "snapshot"),
        done.sessions and counted(done.sessions, "session"),
        (messages := getattr(done, "messages", 0)) and counted(messages, "message"),
        (sets := getattr(done, "docs", 0)) and counted(sets, "set of docs", "sets of docs"),
        (labels := getattr(done, "feedback", 0)) and counted(labels, "feedback label"),
    ]
    return ", ".join(str(each) for each in amounts if each) or "nothing"


@click.command("import")
@click.argument("path", type=click.Path())
@click.option(
    "--source-id", metavar="ID", help="Name the import. It replaces an earlier one of that name."
)
@click.option("--as-project", metavar="NAME|DIR", help="Put everything imported in this project.")
@yes_option
@reporting
def import_path(path: str, **options: Any) -> None:
    """Import a log, a chat export, a Snapshot v1 file or another tool's data."""

    def as_text(done: "Imported") -> None:
        named = counted(len(done.projects), "project") if done.projects[3:] else None
        into = f" into {named or ', '.join(done.projects)}" if done.projects else ""
        output.line(
            f"Imported {_amounts(done)}{into}."
            if done.changed
            else "No change."
            if done.skipped
            else "No change: nothing in it is new."
        )
        for reason, count in done.skipped.items():
            output.line(f"Skipped {count:,}: {reason}.")
        if done.removed:
            output.line(f"Removed {counted(done.removed, 'session')} that it no longer has.")
        if done.without_project:
            output.note(
                f"No project is named for {counted(done.without_project, 'session')}: search with"
                " --all-projects, or import again with --as-project."
            )

    with working("Importing"):
        imported = open_onward().import_file(path, **options)
    output.report(imported, as_text)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False))
@all_projects_option
@click.option("--history", is_flag=True, help="Include the sessions.")
@click.option("--session", metavar="REF", help="Only this session, with its subagents.")
@click.option("--format", metavar="FORMAT", help="json, markdown, or snapshot for Snapshot v1.")
@click.option(
    "--source-id", metavar="ID", help="The source id in a Snapshot v1 file. Default: onward."
)
@yes_option
@reporting
def export(file: str, **options: Any) -> None:
    """Write memories and sessions to a .json or .md file."""
    work = working("Exporting")(partial(open_onward().export, file, **options))
    exported = replacing_if_confirmed(work, "Replace it?")
    output.say(exported, f"Wrote {_amounts(exported)} to {exported.path}.")


@click.command()
@click.argument("path", type=click.Path(), required=False)
@yes_option
@reporting
def backup(path: str | None) -> None:
    """Copy the whole home to a zip file, even while it is in use.

    PATH is a file or a folder, by default ~/onward-backups. In a folder, the backup is named
    after the current time.
    """
    work = working("Backing up")(partial(open_onward().backup, path))
    done = replacing_if_confirmed(work, "Replace it?")
    output.say(
        done, f"Wrote {done.path} ({done.size / 1e6:,.1f} MB), which holds {_amounts(done)}."
    )


@click.command()
@click.argument("path", type=click.Path())
@click.option(
    "--with-forgotten", is_flag=True, help="Also restore what you forgot after the backup."
)
@yes_option
@reporting
def restore(path: str, with_forgotten: bool) -> None:
    """Replace the home's contents with a backup.

    PATH is a backup, or a folder of backups, of which the latest is used. The old contents are
    moved aside, not deleted.
    Restoring does not undo what you forgot, excluded or turned off after the backup.
    """

    def as_text(done: "Restored") -> None:
        output.line(f"Restored {_amounts(done)}, as of {times.local(done.at)}.")
        kept = done.kept
        if kept.forgotten:
            output.line(
                f"Left out {counted(kept.forgotten, 'item')} forgotten since the backup."
                " --with-forgotten brings those back."
            )
        if kept.hidden:
            output.line(f"{counted(kept.hidden, 'item')} hidden since: see `onward hidden`.")
        if kept.excluded:
            output.line(f"Still excluded: {', '.join(kept.excluded)}.")
        if kept.sync_stopped:
            output.line("Sync stays stopped. `onward sync init REMOTE` starts it again.")
        if kept.settings:
            output.line(f"These settings keep this home's values: {', '.join(kept.settings)}.")
        if done.replaced:
            output.line(f"What the home held is in {done.replaced}.")

    work = working("Restoring")(partial(open_onward().restore, path, with_forgotten=with_forgotten))
    output.report(replacing_if_confirmed(work, "Go ahead?"), as_text)
