"""Commands that wire Onward into the agents."""

import os
import shlex
from typing import TYPE_CHECKING, Any

import click
import msgspec

from onward.agents.registry import label
from onward.api import Onward
from onward.base.errors import OnwardError
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    combined,
    confirm,
    has_terminal,
    open_onward,
    reporting,
    setting,
    yes_option,
)
from onward.cli.progress import progress_bar, working
from onward.daemon import demand

if TYPE_CHECKING:
    from onward.setup.installer import Setup

_EMBEDDED_AT_SETUP = 200
_PART_NAMES = {"server": "MCP server"}
_DONE = {"create": "created", "edit": "edited", "delete": "deleted"}

_choices = combined(
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        help="Only this agent. Default: all that are installed.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the changes, and make none."),
    yes_option,
    reporting,
)


def _print_changes(plan: "Setup", with_lines: bool = False) -> None:
    home = os.path.expanduser("~") + os.sep
    rows = []
    for change in plan.changes:
        parts = ", ".join(_PART_NAMES.get(part, part) for part in change.parts)
        action = _DONE.get(change.action, change.action) if plan.applied else change.action
        file = change.file.replace(home, f"~{os.sep}", 1)
        rows.append(
            [action, file, output.dim(f"{parts} for {', '.join(map(label, change.agents))}")]
        )
        if with_lines and change.diff and "skill" not in change.parts:
            output.line(output.styled(file, bold=True))
            output.line(output.dim(change.diff), indent=2)
    output.table(rows)


def _wire(onward: Onward, dry_run: bool, **choices: Any) -> "Setup":
    plan = onward.setup(**choices, dry_run=True)
    as_text = not setting("json")
    pending = [each for each in plan.changes if each.action in _DONE]
    if as_text and not plan.agents:
        output.note("No agent was found. Name one with --agent to set it up anyway.")
    if choices.get("remove") and not (pending or dry_run):
        onward.setup(**choices)  # No file is left to change, but a daemon may be left to stop.
    elif pending and not dry_run:
        if as_text and not setting("yes"):
            _print_changes(plan)
        confirm(f"Change {counted(len(pending), 'file')}? `--dry-run` shows each line.")
        plan = onward.setup(**choices)
    if as_text:
        _print_changes(plan, with_lines=dry_run)
        if backup := next((each.backup for each in plan.changes if each.backup), None):
            output.note(f"The files as they were are in {os.path.dirname(backup)}.")
    return plan


def _ask_about_reach(onward: Onward) -> None:
    """Only a person's own yes widens it."""
    if onward.all_projects_allowed() is not None:
        return
    question = (
        "May an agent also read and change your other projects, and change global memories?"
        " What it reads goes to its model's provider."
    )
    can_ask = not setting("yes") and has_terminal()
    allowed = bool(can_ask and click.confirm(question, default=False, err=True))
    onward.allow_all_projects(allowed)
    if not allowed and not setting("json"):
        output.note(
            "Each agent sees only its own project and the global memories."
            " `all_projects = true` under `[mcp]` in config.toml lets it see the others."
        )


def _ask_about_daemon(onward: Onward) -> None:
    if not demand.IS_POSSIBLE or onward.daemon_allowed() is not None:
        return
    question = (
        "May hooks start a background process that makes them and searches faster?"
        " It leaves after half an hour idle."
    )
    if setting("yes"):
        onward.allow_daemon(True)
    elif has_terminal():
        onward.allow_daemon(click.confirm(question, default=True, err=True))
    if onward.daemon_allowed() and not setting("json"):
        output.note(
            "Hooks will start the daemon, a background process that leaves after half an hour idle."
            " `on_demand = false` under `[daemon]` in config.toml forbids that."
        )


def _offer_model(onward: Onward) -> bool:
    """Setup succeeds without it. The MCP server, the daemon or `embed` does the long part."""
    if not (name := onward.missing_model()):
        return False
    question = f"Download {name} from Hugging Face, to search by meaning?"
    can_ask = has_terminal()
    if not (setting("yes") or (can_ask and click.confirm(question, default=True, err=True))):
        output.note("`onward embed` adds search by meaning whenever you want it.")
        return False
    try:
        with working("Preparing search by meaning"):
            done = onward.embed(limit=_EMBEDDED_AT_SETUP)
    except OnwardError as error:
        output.warn([f"{error.message} `onward embed` tries again."])
        return False
    if done.remaining:
        output.note("Older sessions are embedded while agents run, or at once by `onward embed`.")
    return True


def _finish(plan: "Setup", **more: object) -> None:
    steps = ([label(name), step] for name, step in plan.left_to_you.items())
    output.report(msgspec.to_builtins(plan) | more, lambda _: output.section("Left to you", steps))
    if refused := [f"{each.file}: {each.reason}" for each in plan.changes if each.reason]:
        raise OnwardError("refused", f"These files could not be changed: {'; '.join(refused)}.")


@click.command()
@click.option(
    "--no-model", is_flag=True, help="Do not offer to download the model for search by meaning."
)
@click.option("--remove", is_flag=True, help="Take Onward out of the agents' settings.")
@_choices
def setup(no_model: bool, **choices: Any) -> None:
    """Connect Onward to your agents, so that each session starts with a brief.

    It adds hooks, an MCP server and a skill to each agent's settings, and reads the agents' logs.
    It is safe to run again.

    The first time, it asks whether agents may see your other projects, and whether hooks may start
    the daemon. With --yes, agents see only their own project, and the daemon may start.

    An app that has no working folder, such as Claude Desktop, uses the project named by --project.
    """
    onward = open_onward()
    choices["project"] = setting("project")
    plan = _wire(onward, **choices)
    if choices["dry_run"] or choices["remove"]:
        _finish(plan)
        return
    _ask_about_reach(onward)
    _ask_about_daemon(onward)
    # The answer decides whether a host with no working folder still needs a project.
    plan.left_to_you = onward.setup(
        choices["agents"], project=choices["project"], dry_run=True
    ).left_to_you
    with progress_bar("Reading logs") as progress:
        output.warn(onward.ingest(progress=progress).warnings)
    has_model = not no_model and _offer_model(onward)
    found = [each for each in onward.status().agents if each.sessions]
    query = onward.sample_query()
    if not setting("json"):
        rows = ([label(each.agent), counted(each.sessions, "session")] for each in found)
        output.section("Found", rows)
        if query:
            output.section("Try", [[f"onward search --all-projects {shlex.quote(query)}"]])
        else:
            output.line("No sessions yet. Work as usual; `onward demo` shows what is to come.")
    _finish(
        plan,
        found=found,
        sample_query=query,
        model_fetched=has_model,
        daemon_allowed=onward.daemon_allowed(),
    )


@click.group()
def hooks() -> None:
    """Install or remove only the hooks that give agents their brief."""


@hooks.command()
@_choices
def install(**choices: Any) -> None:
    """Install the hooks, without the MCP server or the skill."""
    _finish(_wire(open_onward(), hooks_only=True, **choices))


@hooks.command()
@_choices
def uninstall(**choices: Any) -> None:
    """Remove the hooks."""
    _finish(_wire(open_onward(), hooks_only=True, remove=True, **choices))
