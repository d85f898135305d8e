from typing import Any

import click

from onward.api import Onward
from onward.cli import output
from onward.cli.memory import (
    author_options,
    content_of,
    describing_options,
    listing_options,
    report_memories,
    report_memory,
    status_command,
)
from onward.cli.options import TEXT, ListingGroup, confirm, open_onward, reporting, yes_option


@click.group(cls=ListingGroup)
def todo() -> None:
    """List, add, start, finish and remove todos."""


@todo.command("list")
@listing_options
def list_todos(**filters: Any) -> None:
    """List open todos. This is the default."""
    report_memories(type="todo", **filters)


@todo.command()
@click.argument("text", nargs=-1, required=True, type=TEXT)
@describing_options
@author_options
@reporting
def add(text: tuple[str, ...], **options: Any) -> None:
    """Add a todo."""
    report_memory(open_onward().remember(content_of(text), type="todo", **options))


@todo.command()
@click.argument("ref")
@author_options
@reporting
def start(ref: str, **taker: Any) -> None:
    """Take a todo, and mark it as in progress."""
    report_memory(open_onward().start_todo(ref, **taker))


@todo.command("rm")
@click.argument("ref")
@yes_option
@reporting
def remove(ref: str) -> None:
    """Erase a todo for good. `todo done` and `archive` keep it on record."""
    onward = open_onward()
    found = onward.todo(ref)
    confirm(f"Erase {onward.short_ref(found.ref)} ({found.title}) for good?")
    output.say(onward.forget(found.ref), f"Forgot {found.ref}.")


todo.add_command(status_command("done", Onward.finish_todo, "Mark a todo as done."))
