from typing import TYPE_CHECKING

import click

from onward.base import times
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import TEXT, open_onward, reporting, yes_option

if TYPE_CHECKING:
    from onward.hub.membership import Grants
    from onward.hub.status import HubProject, HubStatus

# Any number of words, or the complaint about an extra one could quote a password.
_url_argument = click.argument("url", nargs=-1, required=True, metavar="URL")
_owner_option = click.option("--url", metavar="URL", help="The owner's. Default: the joined one.")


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
    """Make a database a hub, or migrate it, as its owner.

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
    """Let a role read and add to this project."""
    _report_grants(open_onward().grant_hub(role, url=url))


@hub.command()
@click.argument("role", type=TEXT)
@_owner_option
@yes_option
@reporting
def revoke(role: str, url: str | None) -> None:
    """End a role's grant. What it sent stays until it withdraws that."""
    _report_grants(open_onward().revoke_hub(role, url=url))


@hub.command()
@_url_argument
@yes_option
@reporting
def join(url: tuple[str, ...]) -> None:
    """Use a hub under your own role. This sends nothing.

    URL looks like postgresql://ROLE@HOST/DATABASE. A password belongs in ~/.pgpass or PGPASSWORD.
    """
    step = "Joined, and nothing was sent. `onward hub push` offers to share this project."
    _report_with_next_step(open_onward().join_hub(" ".join(url)), step)


@hub.command()
@reporting
def status() -> None:
    """Show your role, the projects granted, and what you have sent."""
    output.report(open_onward().hub_status(), _print_status)
