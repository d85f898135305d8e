from typing import Any

import click

from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    TEXT,
    all_projects_option,
    combined,
    confirm,
    kept,
    open_onward,
    paging,
    place_options,
    reporting,
    setting,
    yes_option,
)
from onward.docs.branches import RESOLUTIONS, Integration
from onward.docs.operations import Changed, Docs, DocsStatus, Recent
from onward.docs.pages import DEFAULT_BUDGET, Loaded

_in_a_set = combined(
    kept("--set", metavar="NAME", help="The set of docs. Default: the one in use."), reporting
)
_branch_option = click.option(
    "--branch", type=TEXT, help="Read this branch. Default: the current one."
)
_resolve_option = click.option(
    "--resolve",
    type=click.Choice(RESOLUTIONS, case_sensitive=False),
    help="How to settle a conflict: mark writes both versions into the files, edited"
    " takes your edits, and source or target lets that side win.",
)


def _docs() -> Docs:
    return open_onward().docs.using(setting("set"))


@click.group()
@place_options
def docs() -> None:
    """Keep goals, plans and research as files, with branches of their own."""


def _print_status(status: DocsStatus) -> None:
    others = [each for each in status.branches if each != status.branch]
    output.facts(
        Docs=status.name,
        Branch=status.branch,
        Other_branches=", ".join(others),
        Path=status.path,
        Unsaved=", ".join(status.changes) or "nothing",
    )


def _report_change(changed: Changed, verb: str, hint: str = "") -> None:
    output.say(changed, f"{verb} {', '.join(changed.files) or 'nothing'}.")
    if hint and changed.files and not setting("json"):
        output.note(hint)


@docs.command()
@click.argument("name", required=False, type=TEXT)
@click.option("--dir", type=click.Path(), help="Keep the docs' files in this folder.")
@reporting
def new(**options: Any) -> None:
    """Start a set of docs, and use it."""
    output.report(_docs().new(**options), _print_status)


@docs.command("list")
@all_projects_option
@paging(Docs.sets)
@reporting
def list_sets(**options: Any) -> None:
    """List the sets of docs."""
    output.report_rows(
        _docs().sets(**options),
        lambda each: ["*" * each.active, each.name, each.branch, output.dim(each.path)],
        "None yet. `onward docs new` starts a set.",
    )


@docs.command()
@click.argument("name", type=TEXT)
@reporting
def switch(name: str) -> None:
    """Use another set of docs in this worktree."""
    output.report(_docs().switch(name), _print_status)


@docs.command()
@_in_a_set
def status() -> None:
    """Show the branch and what is not saved."""
    output.report(_docs().status(), _print_status)


@docs.command()
@_in_a_set
def path() -> None:
    """Print the folder that holds the docs' files."""
    output.report(_docs().status(), lambda found: click.echo(found.path))


@docs.command()
@click.argument("dir", default="", type=TEXT)
@_branch_option
@click.option("--pattern", metavar="GLOB", type=TEXT, help="Only files such as '*.md'.")
@click.option(
    "--budget",
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="The size limit of each page.",
)
@paging(Docs.load)
@_in_a_set
def load(**options: Any) -> None:
    """Print every text file, or those in DIR."""

    def as_text(loaded: Loaded) -> None:
        click.echo(output.styled(loaded.text), nl=False)
        if loaded.skipped:
            output.note(f"Not UTF-8 text, or too large: {', '.join(loaded.skipped)}")
        elif not loaded.items:
            output.note("No file matches.")

    output.report(_docs().load(**options), as_text)


docs.add_command(load, "show-all")


@docs.command()
@click.argument("message", nargs=-1, required=True, type=TEXT)
@_resolve_option
@_in_a_set
def save(message: tuple[str, ...], resolve: str | None) -> None:
    """Commit every change, for all worktrees to see."""
    saved = _docs().save(" ".join(message), resolve=resolve)
    done = f"Saved {counted(len(saved.files), 'file')} on {saved.branch} ({saved.commit[:7]})."
    output.say(saved, done if saved.files else "Nothing to save.")


@docs.command()
@click.argument("topic", nargs=-1, required=True, type=TEXT)
@_in_a_set
def explore(topic: tuple[str, ...]) -> None:
    """Switch to a branch of the docs, and create it if it is new."""
    output.report(_docs().explore(" ".join(topic)), _print_status)


@docs.command()
@click.argument("branch", nargs=-1, type=TEXT)
@click.option(
    "--target", metavar="BRANCH", type=TEXT, help="The branch to merge into. Default: the main one."
)
@click.option("--preview", is_flag=True, help="Show what would change.")
@_resolve_option
@yes_option
@_in_a_set
def integrate(branch: tuple[str, ...], **options: Any) -> None:
    """Merge a branch, by default the current one, into the main branch."""

    def as_text(done: Integration) -> None:
        click.echo(output.styled(done.diff or ""), nl=False)
        verb = "Integrated" if done.integrated else "Would integrate"
        output.line(
            f"{verb} {done.source} into {done.target}: {', '.join(done.files) or 'no change'}."
        )
        if done.conflicts:
            output.line(f"These conflict: {', '.join(done.conflicts)}.")

    output.report(_docs().integrate(" ".join(branch) or None, **options), as_text)


@docs.command()
@click.argument("first", required=False, type=TEXT)
@click.argument("second", required=False, type=TEXT)
@click.option("--staged", is_flag=True, help="Only what `git add` has staged.")
@_in_a_set
def diff(**options: Any) -> None:
    """Show unsaved changes, or compare with a branch.

    With two branches, it shows what SECOND has added since it left FIRST.
    """
    output.report(
        _docs().diff(**options), lambda found: click.echo(output.styled(found.diff), nl=False)
    )


@docs.command()
@click.option("--force", is_flag=True, help="Drop new files too, and do not ask.")
@yes_option
@_in_a_set
def discard(force: bool) -> None:
    """Drop unsaved edits."""
    chosen = _docs()
    if not force and (unsaved := chosen.status().changes):
        confirm(f"Drop the edits among {counted(len(unsaved), 'unsaved file')}?")
    _report_change(
        chosen.discard(force=force), "Discarded", "`onward docs recover` brings it back."
    )
    if kept_files := chosen.status().changes:
        output.note(f"New files stay unless you add --force: {', '.join(kept_files)}")


@docs.command()
@click.argument("source", type=TEXT)
@click.argument("destination", type=TEXT)
@_in_a_set
def mv(**options: Any) -> None:
    """Move a file or a folder within the set."""
    _report_change(_docs().move(**options), "Moved to")


@docs.command()
@click.argument("path", type=TEXT)
@click.option("--force", is_flag=True, help="Remove it even if it has unsaved changes.")
@yes_option
@_in_a_set
def rm(**options: Any) -> None:
    """Remove a file or a folder."""
    _report_change(_docs().remove(**options), "Removed", "`onward docs recover` brings it back.")


@docs.command()
@click.argument("path", required=False, type=TEXT)
@_in_a_set
def recover(path: str | None) -> None:
    """Bring back what discard or rm dropped."""
    _report_change(_docs().recover(path), "Recovered")


@docs.command()
@_branch_option
@paging(Docs.recent)
@_in_a_set
def recent(**options: Any) -> None:
    """List the latest saves and their files."""

    def as_text(page: Recent) -> None:
        if page.changes:
            output.line(output.dim("Unsaved"), ", ".join(page.changes))
        output.table(
            [
                output.ref(each.hash[:7]),
                output.when(each.at),
                output.joined(each.subject, output.dim(", ".join(each.files))),
            ]
            for each in page.items
        )

    output.report(_docs().recent(**options), as_text)
