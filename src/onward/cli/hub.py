from typing import TYPE_CHECKING

import click

from onward.base import times
from onward.base.errors import OnwardError, UsageError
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
from onward.cli.progress import working

if TYPE_CHECKING:
    from onward.hub.membership import Grants
    from onward.hub.push import PushPlan
    from onward.hub.status import HubProject, HubStatus
    from onward.hub.withholding import HeldBack

# Any number of words, or the complaint about an extra one could quote a password.
_url_argument = click.argument("url", nargs=-1, required=True, metavar="URL")
_owner_option = click.option(
    "--url", metavar="URL", help="Connect as the hub's owner. Default: the URL you joined with."
)


@click.group()
def hub() -> None:
    """Share sessions and memories with a team, on PostgreSQL."""


def _sent(project: "HubProject") -> str:
    if not project.pushed_at:
        return "nothing sent"
    sessions = counted(project.sessions, "session")
    memories = counted(project.memories, "memory", "memories")
    return f"sent {sessions} and {memories}, last {times.ago(project.pushed_at)}"


def _print_status(found: "HubStatus") -> None:
    if not found.url:
        output.line("You have not joined a hub. `onward hub join URL` joins one.")
        return
    role = f"{found.role} (the owner)" if found.is_owner else found.role
    output.facts(Hub=found.url, Role=role, Server=found.server)
    output.section(
        "Projects",
        (
            [
                each.project,
                f"granted to {', '.join(each.roles)}" if each.roles else "not granted",
                _sent(each),
                "kept up to date" * each.sending,
            ]
            for each in found.projects
        ),
    )


def _report_with_next_step(found: "HubStatus", step: str) -> None:
    def as_text(_: object) -> None:
        _print_status(found)
        output.line(f"\n{step}")

    output.report(found, as_text)


def _report_grants(found: "Grants") -> None:
    output.say(found, f"{found.project} is granted to {', '.join(found.roles) or 'nobody'}.")


@hub.command()
@_url_argument
@yes_option
@reporting
def init(url: tuple[str, ...]) -> None:
    """Turn a database that you own into a hub, or upgrade the hub in it.

    URL looks like postgresql://ROLE@HOST/DATABASE. A password belongs in ~/.pgpass or PGPASSWORD.
    """
    step = "The hub is ready. In a project, `onward hub grant ROLE` lets a member in."
    _report_with_next_step(open_onward().init_hub(" ".join(url)), step)


@hub.command()
@click.argument("role", type=TEXT)
@_owner_option
@yes_option
@reporting
def grant(role: str, url: str | None) -> None:
    """Let a PostgreSQL role read and add to this project on the hub."""
    _report_grants(open_onward().grant_hub(role, url=url, project=setting("project")))


@hub.command()
@click.argument("role", type=TEXT)
@_owner_option
@yes_option
@reporting
def revoke(role: str, url: str | None) -> None:
    """End a role's access to this project. What it sent stays until it is withdrawn."""
    _report_grants(open_onward().revoke_hub(role, url=url, project=setting("project")))


@hub.command()
@_url_argument
@yes_option
@reporting
def join(url: tuple[str, ...]) -> None:
    """Join a hub with your own PostgreSQL role. This sends nothing.

    URL looks like postgresql://ROLE@HOST/DATABASE. A password belongs in ~/.pgpass or PGPASSWORD.
    """
    step = "Joined, and nothing was sent. `onward hub push` offers to share this project."
    _report_with_next_step(open_onward().join_hub(" ".join(url)), step)


@hub.command()
@reporting
def status() -> None:
    """Show your role, the projects granted, and what you have sent."""
    output.report(open_onward().hub_status(), _print_status)


def _amount(sessions: int, memories: int) -> str:
    parts = ((sessions, "session", None), (memories, "memory", "memories"))
    return " and ".join(counted(*each) for each in parts if each[0]) or "nothing"


def _what_leaves(plan: "PushPlan") -> str:
    lines = [
        f"This will send {plan.project} to {plan.url}, and keep it up to date from then on.",
        f"  As things stand: {_amount(plan.sessions, plan.memories)}.",
        *(f"    {ref}  {title}" for ref, title in plan.latest.items()),
        "  Prompts, replies, commands and edits go, with known kinds of secret masked.",
        "  Tool output goes too. `onward hub hold --tool-output` keeps it here."
        if plan.tool_output
        else "  Tool output stays here.",
        f"  Hidden or held back: {counted(plan.held_back, 'session')}."
        " `onward hub hold REF` keeps one here.",
        "Everyone who is granted the project can read it, and so can the database's owner.",
    ]
    return "\n".join(lines)


@hub.command()
@click.option("--dry-run", is_flag=True, help="Only show what would be sent.")
@yes_option
@reporting
def push(dry_run: bool) -> None:
    """Send this project's sessions and memories, and keep them up to date.

    It asks the first time. After that each push, and the daemon, sends what has changed and
    withdraws what you have forgotten, hidden or held back.
    """
    onward = open_onward()
    if dry_run:
        output.say(plan := onward.plan_hub_push(), _what_leaves(plan))
        return
    send = working("Pushing to the hub")(onward.push_hub)
    try:
        done = send()
    except OnwardError as error:
        if error.code != "hub_not_agreed":
            raise
        notice = output.styled(_what_leaves(onward.plan_hub_push()))
        if not setting("json"):
            click.echo(notice, err=not setting("yes"))
        confirm(f"{notice} Go ahead?" if setting("json") else "Go ahead?")
        done = send(agree=True)
    gone = done.withdrawn_sessions, done.withdrawn_memories
    withdrew = f" Withdrew {_amount(*gone)}." if any(gone) else ""
    output.say(done, f"Sent {_amount(done.sessions, done.memories)}.{withdrew}")


def _report_held(held: "HeldBack") -> None:
    items = [*["this project's tool output"] * held.tool_output, *held.refs]
    output.say(held, "\n  ".join(["Held back:", *items]) if items else "Nothing is held back.")


@hub.command()
@click.argument("refs", nargs=-1, type=TEXT, metavar="[REF]...")
@click.option("--tool-output", is_flag=True, help="Apply it to all of this project's tool output.")
@yes_option
@reporting
def hold(refs: tuple[str, ...], tool_output: bool) -> None:
    """Keep a session, a memory or tool output from the hub, even if it was sent.

    A session's subagents are held back too. With no argument, this lists what is held back.
    """
    _report_held(open_onward().hold_from_hub(refs, tool_output=tool_output))


@hub.command()
@click.argument("refs", nargs=-1, type=TEXT, metavar="[REF]...")
@click.option("--tool-output", is_flag=True, help="Apply it to all of this project's tool output.")
@yes_option
@reporting
def release(refs: tuple[str, ...], tool_output: bool) -> None:
    """Let the next push send what was held back."""
    _report_held(open_onward().release_to_hub(refs, tool_output=tool_output))


@hub.command()
@click.option(
    "--withdraw/--keep",
    default=None,
    help="Remove what you have sent from the hub, or leave it there.",
)
@yes_option
@reporting
def leave(withdraw: bool | None) -> None:
    """Stop using the hub. It offers to withdraw what you have sent, and --yes accepts."""
    onward = open_onward()
    if withdraw is None and (status := onward.hub_status()).url:
        sent = status.projects
        amount = _amount(sum(it.sessions for it in sent), sum(it.memories for it in sent))
        has_sent = bool(status.error) or any(each.pushed_at for each in sent)
        what = "all" if status.error else f"the {amount}"
        question = f"Withdraw {what} that you have sent, from this machine and any other?"
        if has_sent and not setting("yes") and not has_terminal():
            raise UsageError(f"{question} Add --withdraw or --keep.", "confirmation_required")
        withdraw = has_sent and (setting("yes") or click.confirm(question, err=True))
    left = onward.leave_hub(withdraw=bool(withdraw))
    gone = _amount(left.withdrawn_sessions, left.withdrawn_memories)
    fate = f"Withdrew {gone}." if withdraw else "Nothing was withdrawn."
    output.say(left, f"You have left {left.url}. {fate}")
