import sys
from pathlib import Path

import click

from onward.base.brief_marks import is_whole_brief
from onward.base.files import replacing_privately
from onward.base.text import decoded
from onward.brief.assembly import Brief
from onward.cli import output
from onward.cli.options import TEXT, confirm, open_onward, reporting, yes_option
from onward.git.checkout import read_text


@click.command()
@click.option("--session", metavar="REF", help="Describe this session, from any folder.")
@click.option(
    "--for",
    "prompt",
    type=TEXT,
    help="Print what a hook would add to this prompt, not the brief. Use - for stdin.",
)
@click.option(
    "--budget",
    type=int,
    metavar="TOKENS",
    help="The size limit, counting four bytes as a token. Default: 2000 if work is"
    " unfinished, otherwise 1000.",
)
@click.option("--full", is_flag=True, help="Give the whole handoff even if the session finished.")
@click.option(
    "--output",
    "-o",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the brief to this file, which only you can read.",
)
@yes_option
@reporting
def context(
    session: str | None, prompt: str | None, budget: int | None, full: bool, file: Path | None
) -> None:
    """Print the brief that the next agent needs to carry on."""
    if prompt is not None:
        if budget is not None or full or file:
            raise click.UsageError("--for does not go with --budget, --full or --output.")
        _show_recall(prompt, session)
        return
    if str(file) in ("json", "text"):
        raise click.UsageError(
            f"--output names a file, such as brief.{file}. For JSON, use --json."
        )
    brief = open_onward().context(session, budget=budget, full=full)
    file = None if file == Path("-") else file
    if file:
        _write(file, brief.text)

    def as_text(brief: Brief) -> None:
        if file:
            output.note(f"Wrote about {brief.tokens:,} tokens to {file}.")
        else:
            click.echo(output.styled(brief.text), nl=False)

    output.report(brief, as_text)


def _show_recall(prompt: str, session: str | None) -> None:
    if prompt == "-":
        prompt = decoded(sys.stdin.buffer.read() if sys.stdin else b"", "The text on stdin")
    recall = open_onward().context_for(prompt, session)

    def as_text(_: object) -> None:
        if recall.text:
            click.echo(recall.text, nl=False)
        else:
            output.note("Nothing would be added.")

    output.report(recall, as_text)


def _write(file: Path, brief: str) -> None:
    if file.is_file() and file.stat().st_size and not is_whole_brief(read_text(str(file))):
        confirm(f"{file} is there already, and is not just an earlier brief. Replace it?")
    with replacing_privately(str(file)) as written:
        written.write(brief.encode())
