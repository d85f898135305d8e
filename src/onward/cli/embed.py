import sys
import time
from typing import TYPE_CHECKING, Any

import click

from onward.base.text import counted
from onward.cli import output
from onward.cli.options import open_onward, reporting, setting, yes_option
from onward.cli.progress import progress_bar
from onward.history.ingest import Progress

if TYPE_CHECKING:
    from onward.search.semantic.backlog import Embedded

_SECONDS_BETWEEN_LINES = 10


@click.command()
@click.option("--limit", type=int, metavar="N", help="Stop after about this many passages.")
@click.option("--batch", type=int, metavar="N", help="How many passages to give the model at once.")
@yes_option
@reporting
def embed(**options: Any) -> None:
    """Prepare search by meaning, fetching the model if need be.

    Memories and the newest sessions come first. Stop it at any time: the next run carries on.
    """
    onward = open_onward()
    if not setting("json") and (name := onward.missing_model()):
        output.note(f"Fetching {name} from Hugging Face.")
    with progress_bar("Embedding sessions", of_bytes=False) as progress:
        done = onward.embed(**options, progress=progress if sys.stderr.isatty() else _in_lines())
    output.report(done, print_embedded)


def _in_lines() -> Progress:
    last = time.monotonic()

    def tell(done: int, total: int) -> None:
        nonlocal last
        if not setting("json") and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            output.note(f"Embedded {done:,} of {counted(total, 'session')}.")

    return tell


def print_embedded(done: "Embedded") -> None:
    rest = f"{counted(done.remaining, 'session')} to go" if done.remaining else "Nothing waits"
    output.line(f"Embedded {counted(done.embedded, 'passage')} with {done.model}. {rest}.")
    if done.skipped:
        refs = ", ".join(done.skipped)
        output.line(f"The model refused some text, which is found by its words alone: {refs}")
