"""The root command. Each subcommand's module is imported only when it runs."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from onward.base.errors import EXPECTED, UsageError, explained
from onward.base.version import __version__
from onward.cli.options import place_options
from onward.cli.output import report_failure
from onward.home import diagnostics

_EVERYDAY = {
    "setup": "Connect Onward to your coding agents",
    "context": "Print the brief that the next agent is given",
    "continue AGENT": "Start an agent here, and give it the brief",
    "handoff [TEXT]": "Leave a note for the next session",
    "remember TEXT": "Save a decision, a preference or another memory",
    "list": "List this project's memories",
    "lessons": "List the commands, rules and fixes learnt from sessions",
    "search QUERY": "Find what was said, run or remembered in any agent",
    "sessions": "List this project's sessions",
    "show REF": "Open a session, a memory or any other ref",
    "explain PATH": "Find the sessions behind a file, a line or a commit",
    "ui": "Open the workbench in your browser",
    "doctor": "Check that everything works",
    "demo": "See what Onward does, on sample logs",
}
_MORE_HELP = """\
`onward` alone shows where this project stands and what to run next.
`onward COMMAND --help` explains one command.
`onward --help-all` lists every command, and the options that they share."""
_GROUPS = {
    "Start": "demo setup hooks init status doctor completion",
    "Resume": "context replay handoff continue checkpoint",
    "Find": "search show sessions explain lessons stats sources additions feedback",
    "Memory": "remember list update resolve archive share forget hidden unhide todo snapshot"
    " memory",
    "Docs": "docs",
    "Data": "ingest import export embed sync project backup restore",
    "Team": "hub",
    "Serve": "serve ui daemon hook",
}
# A command is in the module of its own name, or in one of these.
_MODULES = {name: name for names in _GROUPS.values() for name in names.split()} | {
    **dict.fromkeys(("remember", "list", "update", "resolve", "archive", "share"), "memory"),
    **dict.fromkeys(("import", "export", "backup", "restore"), "transfer"),
    **dict.fromkeys(("serve", "daemon", "hook"), "servers"),
    "hooks": "setup",
    "continue": "continuation",
    **dict.fromkeys(("checkpoint", "additions"), "feedback"),
    "unhide": "hidden",
}
_ALIASES = {"summary": "context", "brief": "context", "resume": "context", "mcp": "serve"}


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in _MODULES:
            return None
        members = vars(import_module(f"onward.cli.{_MODULES[name]}")).values()
        return next(
            each for each in members if isinstance(each, click.Command) and each.name == name
        )

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES | _ALIASES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], _MODULES, n=1)
            ctx.fail(
                f"No such command {args[0]!r}." + (f" Did you mean {close[0]}?" if close else "")
            )
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """One screen, for which no command is imported."""
        self.format_usage(ctx, formatter)
        formatter.write(f"\n{self.help}\n")
        with formatter.section("Everyday commands"):
            formatter.write_dl(list(_EVERYDAY.items()))
        formatter.write(f"\n{_MORE_HELP}\n")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names.split()))
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{each.name:10}", each.get_short_help_str(200)) for each in commands]
                )


def _print_all_help(ctx: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        formatter = ctx.make_formatter()
        click.Group.format_help(ctx.command, ctx, formatter)
        click.echo(formatter.getvalue(), nl=False)
        ctx.exit()


@click.group(
    cls=_Root,
    name="onward",
    invoke_without_command=True,
    subcommand_metavar="[COMMAND] [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_all_help,
    help="List every command.",
)
@click.version_option(__version__, prog_name="onward")
@place_options
def root() -> None:
    """When one coding agent stops, the next starts knowing where the work stands."""
    if not click.get_current_context().invoked_subcommand:
        from onward.cli.overview import print_overview

        print_overview()


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    status = invoke(sys.argv[1:])
    gc.freeze()  # Spares the collections that tearing the interpreter down would run.
    sys.exit(status)


def invoke(arguments: list[str]) -> int:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    as_json = "--json" in options
    try:
        status = root.main(arguments, prog_name="onward", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        if as_json:
            report_failure(UsageError(error.format_message()), as_json)
        else:
            error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except EXPECTED as error:
        diagnostics.debug("The command failed.", error)
        report_failure(explained(error), as_json)
        return 2 if isinstance(error, UsageError) else 1
    return status if isinstance(status, int) else 0
