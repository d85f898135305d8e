import click

from onward.base.errors import UsageError
from onward.base.refs import UnknownRefError, is_lesson
from onward.base.text import one_line
from onward.cli import output
from onward.cli.options import confirm, open_onward, reporting, yes_option
from onward.history.conversation import Conversation
from onward.memory.memories import MemoryDetail


@click.command()
@click.argument("ref")
@yes_option
@reporting
def forget(ref: str) -> None:
    """Erase a memory or a session for good, or dismiss a lesson.

    A session is erased with its subagents, and is never read again. The agent's own log stays.
    """
    onward = open_onward()
    if is_lesson(ref):
        done = onward.forget(ref)
        output.say(done, f"Dismissed {done.forgotten[0]}.")
        return
    try:
        found = onward.show(ref, limit=1)
    except UnknownRefError:
        if not onward.is_forgotten(ref):
            raise
    else:
        if not isinstance(found, Conversation | MemoryDetail):
            raise UsageError("Only memories, sessions and lessons can be forgotten.")
        named = found.session if isinstance(found, Conversation) else found
        confirm(f"Erase {named.ref} ({one_line(named.title, 60)}) for good?")
    done = onward.forget(ref)
    output.say(done, f"Forgot {', '.join(done.forgotten)}.")
