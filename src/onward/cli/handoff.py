from typing import Any

import click

from onward.cli import output
from onward.cli.memory import author_options, content_of
from onward.cli.options import TEXT, open_onward, reporting


@click.command()
@click.argument("text", nargs=-1, type=TEXT)
@click.option("--todo", metavar="REF", help="Mark this todo as in progress.")
@author_options
@reporting
def handoff(text: tuple[str, ...], **options: Any) -> None:
    """Leave a note for the next agent, with a snapshot.

    Without TEXT, Onward writes the note from the latest session's log.
    """
    onward = open_onward()
    saved = onward.handoff(content_of(text) if text else None, **options)
    memory, snapshot = onward.short_ref(saved.ref), onward.short_ref(saved.snapshot)
    output.say(saved, f"Saved the handoff as {memory}, with snapshot {snapshot}.")
