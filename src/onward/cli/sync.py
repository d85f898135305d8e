from typing import TYPE_CHECKING, Any

import click

from onward.base import times
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    TEXT,
    confirm,
    has_terminal,
    open_onward,
    reporting,
    setting,
    yes_option,
)
from onward.cli.progress import working_in_lines

if TYPE_CHECKING:
    from onward.sync.exchange import Amounts
    from onward.sync.settings import SyncStatus


def _in_words(amounts: "Amounts") -> str:
    parts = (
        (amounts.memories, "memory", "memories"),
        (amounts.snapshots, "snapshot", None),
        (amounts.sessions, "session", None),
        (amounts.docs, "branch of docs", "branches of docs"),
        (amounts.feedback, "feedback label", None),
        (amounts.forgotten, "erasure", None),
        (amounts.moves, "move to another project", "moves to another project"),
    )
    return ", ".join(counted(*each) for each in parts if each[0]) or "nothing"


@click.group(invoke_without_command=True)
@yes_option
@reporting
def sync() -> None:
    """Exchange memories, docs and sessions with your other machines."""

    if not click.get_current_context().invoked_subcommand:
        with working_in_lines("Syncing"):
            done = open_onward().sync(may_ask=has_terminal())
        output.say(done, f"Received {_in_words(done.received)}. Sent {_in_words(done.sent)}.")


def _what_leaves(plan: "SyncStatus", only_before: list[str]) -> str:
    kinds = "memories, snapshots (branches, commits and names of changed files), docs and feedback"
    sessions = (
        "Sessions leave too: prompts, replies, commands and their output, with known kinds of"
        " secret masked."
        if plan.history
        else "Sessions stay here. --history sends them too."
    )
    whose = ", ".join(plan.only) or "every project that is not excluded, and global memories"
    if only_before and not plan.only:
        whose += f".\n  That is more than now, when --only limits it to {', '.join(only_before)}"
    now = f"\n  Projects: {', '.join(plan.projects[:20])}" if plan.projects else ""
    more = f" and {len(plan.projects) - 20} more" if plan.projects[20:] else ""
    return (
        f"These will leave this machine ({plan.machine}) for {plan.remote}:\n"
        f"  The {kinds} of {whose}.\n  {sessions}\n"
        f"  As things stand: {_in_words(plan.pending)}.{now}{more}\n"
        "The remote must be private: nothing is encrypted."
    )


@sync.command()
@click.argument("remote")
@click.option("--history", is_flag=True, help="Send sessions too.")
@click.option(
    "--only",
    multiple=True,
    metavar="PROJECT",
    help="Sync only this project. Default: all that are not excluded.",
)
@click.option(
    "--machine", metavar="NAME", type=TEXT, help="A name for this machine. Default: its host name."
)
@click.option("--auto", is_flag=True, help="Have the daemon sync every two minutes.")
@yes_option
@reporting
def init(**choices: Any) -> None:
    """Choose a private git remote, and what goes to it.

    Run it again to change the remote or the options.
    """
    onward = open_onward()
    plan = onward.init_sync(**choices, dry_run=True)
    notice = output.styled(_what_leaves(plan, onward.sync_status().only))
    if not setting("json"):
        click.echo(notice, err=not setting("yes"))
    confirm(f"{notice} Go ahead?" if setting("json") else "Go ahead?")
    done = onward.init_sync(**choices, may_ask=has_terminal())
    output.say(done, "Set up. `onward sync` does the first exchange.")


def _print_status(found: "SyncStatus") -> None:
    if not found.remote:
        output.line("Sync is off. `onward sync init REMOTE` turns it on.")
        return
    output.facts(
        Remote=found.remote,
        This_machine=found.machine,
        Others=", ".join(found.machines),
        Sends=f"memories, snapshots, docs, feedback{', sessions' * found.history}",
        Projects=", ".join(found.only) or "all that are not excluded",
        Automatic="by the daemon" if found.auto else "no",
        Last_sync=times.ago(found.synced_at) if found.synced_at else "never",
        Last_failure=found.error,
        Not_erased=found.unpurged,
        Waiting=_in_words(found.pending),
        Unreadable=", ".join(found.unreadable),
    )


@sync.command()
@reporting
def status() -> None:
    """Show the last sync and what is waiting to be sent. It works offline."""
    output.report(open_onward().sync_status(), _print_status)


@sync.command()
@reporting
def stop() -> None:
    """Stop syncing. The remote and this home keep what they have."""
    output.report(open_onward().stop_sync(), _print_status)
