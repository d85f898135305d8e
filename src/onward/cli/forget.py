import click

from onward.base.text import one_line, printable
from onward.cli import output
from onward.cli.options import confirm, open_onward, reporting, yes_option


@click.command()
@click.argument("ref")
@yes_option
@reporting
def forget(ref: str) -> None:
    """Erase a session for good.

    Its subagents go too, and it is never read again. The agent's own log is left alone.
    """
    onward = open_onward()
    session = onward.session(ref)
    confirm(printable(f"Erase {session.ref} ({one_line(session.title, 60)}) for good?"))
    output.report(
        onward.forget(ref), lambda done: output.line(f"Forgot {', '.join(done.forgotten)}.")
    )
