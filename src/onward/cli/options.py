"""Options that several commands share, and the home that they open."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from onward.base.errors import OnwardError, UsageError
from onward.base.text import decoded, printable

if TYPE_CHECKING:
    from onward.api import Onward

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")
Decorator = Callable[[Function], Function]

# Free text may start with a dash, as a search for `--force` does.
TAKES_ANY_TEXT = {"ignore_unknown_options": True}


def _as_text(argument: str) -> str:
    return decoded(os.fsencode(argument), "An argument")


TEXT = click.types.FuncParamType(_as_text)
TEXT.name = "text"


class ListingGroup(click.Group):
    """A group whose `list` runs when no other of its commands is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)


def combined(*decorators: Callable[[Any], Any]) -> Decorator[Any]:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _keep(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        ctx.meta[f"onward.{parameter.name}"] = value


def kept(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that is read from the context, wherever on the command line it stood."""
    return click.option(*names, expose_value=False, callback=_keep, **settings)


def setting(name: str) -> Any:
    return click.get_current_context().meta.get(f"onward.{name}")


place_options = combined(
    kept("--home", metavar="DIR", help="The folder that holds Onward's data. Default: ~/.onward."),
    kept("--project", metavar="NAME|DIR", help="Use this project, not the current folder's."),
)
json_option = kept("--json", is_flag=True, help="Print JSON.")
reporting = combined(json_option, place_options)
tag_option = click.option(
    "--tag", "--tags", "tags", multiple=True, type=TEXT, help="A tag. Give several with commas."
)
yes_option = kept("--yes", "-y", is_flag=True, help="Go ahead without asking.")
all_projects_option = click.option("--all-projects", is_flag=True, help="Include every project.")
history_filters = combined(
    click.option("--agent", metavar="NAME", help="Only what came from this agent."),
    click.option(
        "--source", metavar="SOURCE", help="Only from this log, folder of logs or import."
    ),
    click.option("--branch", metavar="NAME", help="Only sessions that worked on this branch."),
    click.option(
        "--since",
        metavar="TIME",
        help="From this time on, such as 2h, tuesday, last week or Feb 3.",
    ),
    click.option(
        "--until", metavar="TIME", help="Up to this time. A day, week or month is included whole."
    ),
    all_projects_option,
)


def default_of(method: Callable[..., Any], name: str) -> Any:
    """Defaults are the library's. The command line reads them to show them in its help."""
    return inspect.signature(method).parameters[name].default


def paging(method: Callable[..., Any]) -> Decorator[Any]:
    limit = default_of(method, "limit")
    return combined(
        click.option(
            "--limit", "-n", default=limit, show_default=True, help="How many to show, up to 1,000."
        ),
        click.option(
            "--cursor",
            metavar="CURSOR",
            help="Show the next page. The page before it prints the cursor.",
        ),
    )


def open_onward() -> "Onward":
    """The home that the command line names. It is closed when the command ends."""
    from onward.api import Onward

    return use(Onward(setting("home"), project=setting("project")))


def use(home: "AbstractContextManager[Onward]") -> "Onward":
    """Keep a home open for this command, where the output finds its short refs and warnings."""
    context = click.get_current_context()
    onward = context.meta["onward.open"] = context.with_resource(home)
    return onward


def replacing_if_confirmed(work: Callable[..., Result], question: str) -> Result:
    """Do the work, and again with `overwrite` if something is in its way and the user agrees."""
    try:
        return work(overwrite=bool(setting("yes")))
    except OnwardError as error:
        if error.code != "exists":
            raise
        confirm(f"{error.message} {question}")
    return work(overwrite=True)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def confirm(question: str) -> None:
    if setting("yes"):
        return
    question = printable(question)
    if not has_terminal():
        raise UsageError(f"{question} Add --yes to go ahead.", "confirmation_required")
    if not click.confirm(question, err=True):
        raise click.exceptions.Exit(1)
