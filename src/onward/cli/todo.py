from typing import Any

import click

from onward.api import Onward
from onward.cli.memory import (
    author_options,
    content_of,
    describing_options,
    listing_options,
    report_memories,
    report_memory,
    status_command,
)
from onward.cli.options import TEXT, ListingGroup, open_onward, reporting


@click.group(cls=ListingGroup)
def todo() -> None:
    """List, add, start and finish todos."""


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


todo.add_command(status_command("start", Onward.start_todo, "Mark a todo as in progress."))
todo.add_command(status_command("done", Onward.finish_todo, "Mark a todo as done."))
