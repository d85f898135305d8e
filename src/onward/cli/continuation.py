import os
import sys
from shutil import which

import click

from onward.agents.registry import label
from onward.agents.shells import line_to_paste
from onward.base.errors import OnwardError
from onward.cli import output
from onward.cli.options import open_onward, reporting, setting


@click.command("continue")
@click.argument("agent")
@click.argument("arguments", nargs=-1)
@click.option(
    "--session",
    metavar="REF",
    help="The session to continue. Default: the one that `context` describes.",
)
@click.option("--budget", type=int, metavar="TOKENS", help="The brief's size limit. Default: 2000.")
@click.option("--print", "only_print", is_flag=True, help="Print the command, and do not run it.")
@reporting
def continuation(
    agent: str,
    arguments: tuple[str, ...],
    session: str | None,
    budget: int | None,
    only_print: bool,
) -> None:
    """Start an agent here, and hand it the brief.

    If AGENT is the one that ran the session, it resumes that session and needs no brief.
    Any ARGUMENTS after -- are passed to the agent.
    """
    onward = open_onward()
    launch = onward.continuation(agent, session, budget=budget)
    launch.command[1:1] = arguments
    if only_print or setting("json"):
        folder = launch.cwd if launch.cwd != onward.folder else None
        output.say(launch, line_to_paste(launch.command, folder))
        return
    if not (program := which(launch.command[0])):
        message = f"{launch.command[0]} is not on PATH. `onward context` prints the brief to paste."
        raise OnwardError("not_installed", message)
    output.warn(onward.warnings)
    about = f" from {onward.short_ref(launch.session)}" if launch.session else ""
    output.note(f"{'Resuming' if launch.resumed else 'Starting'} {label(launch.agent)}{about}.")
    onward.close()
    program = os.path.abspath(program)
    os.chdir(launch.cwd)
    if sys.platform == "win32":
        import subprocess

        sys.exit(subprocess.call([program, *launch.command[1:]]))
    os.execve(program, launch.command, os.environ | {"PWD": launch.cwd})
