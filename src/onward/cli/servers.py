"""Commands that agents and the system start."""

import signal
import threading
from typing import TYPE_CHECKING

import click

from onward.api import Onward
from onward.base.paths import drive_first
from onward.cli import output
from onward.cli.options import (
    default_of,
    open_onward,
    place_options,
    reporting,
    setting,
    yes_option,
)

if TYPE_CHECKING:
    from onward.daemon.life import DaemonStatus
    from onward.daemon.service import Service


@click.command()
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@click.option("--agent", metavar="NAME", help="Record this agent as the author of what is saved.")
@place_options
def serve(read_only: bool, agent: str | None) -> None:
    """Run the MCP server on stdin and stdout."""
    from onward.mcp.server import Settings, serve

    # A host with no folder open leaves its own variable unexpanded.
    project = None if "${" in (setting("project") or "") else setting("project")
    serve(Settings(setting("home"), project and drive_first(project), agent, read_only))


@click.command()
@click.argument("agent")
@click.option("--wait", is_flag=True, help="Take the snapshot before returning.")
@place_options
def hook(agent: str, wait: bool) -> None:
    """Answer an agent's hook. Agents run this, with the event on stdin.

    It always exits with 0. `onward doctor` shows its failures.
    """
    from onward.hooks.main import main

    main([agent, *["--wait"] * wait, *(["--home", setting("home")] if setting("home") else [])])


@click.group(invoke_without_command=True)
@click.option(
    "--rescan",
    type=click.FloatRange(min=1),
    default=default_of(Onward.daemon, "rescan"),
    metavar="SECONDS",
    show_default=True,
    help="How often to look at every log, changed or not.",
)
@click.option("--on-demand", is_flag=True, help="Exit when idle, as it does when a hook starts it.")
@place_options
def daemon(rescan: float, on_demand: bool) -> None:
    """Keep reading logs as they change, before an agent can delete them."""
    if click.get_current_context().invoked_subcommand:
        return
    ending = threading.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda *_: ending.set())
    open_onward().daemon(ending, output.note, rescan=rescan, on_demand=on_demand)


@daemon.command()
@reporting
def status() -> None:
    """Say whether the daemon is running."""
    output.report(open_onward().daemon_status(), lambda found: output.line(found.summary))


@daemon.command()
@reporting
def stop() -> None:
    """Stop the daemon, and wait until it has ended."""
    output.report(open_onward().stop_daemon(), _print_stop)


def _print_stop(found: "DaemonStatus") -> None:
    output.line("Stopped the daemon." if found.stopped else "No daemon was running.")
    if found.allowed:
        output.note(
            "The next hook starts one, unless config.toml has `on_demand = false` under `[daemon]`."
        )


def _print(service: "Service") -> None:
    output.line(f"{'Wrote' if service.installed else 'Removed'} {service.file}.")
    for note in service.notes:
        output.line(note)
    output.section(
        "These failed here, so run them yourself", ([each] for each in service.left_to_you)
    )


@daemon.command()
@yes_option
@reporting
def install() -> None:
    """Keep the daemon running, as a systemd or launchd user service."""
    output.report(service := open_onward().install_daemon(), _print)
    if service.left_to_you:
        raise click.exceptions.Exit(1)


@daemon.command()
@yes_option
@reporting
def uninstall() -> None:
    """Stop the daemon's service and remove it."""
    output.report(open_onward().uninstall_daemon(), _print)
