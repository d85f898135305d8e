from typing import Any

import click

from onward.cli.memory import (
    author_options,
    content_of,
    describing_options,
    listing_options,
    report_memories,
    report_memory,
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


@todo.command()
@click.argument("ref")
@reporting
def start(ref: str) -> None:
    """Mark a todo as in progress."""
    report_memory(open_onward().start_todo(ref))


@todo.command()
@click.argument("ref")
@reporting
def done(ref: str) -> None:
    """Mark a todo as done."""
    report_memory(open_onward().finish_todo(ref))
