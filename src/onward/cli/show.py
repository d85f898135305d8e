from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.cli import output
from onward.cli.options import open_onward, paging, reporting
from onward.history.sessions import Message
from onward.recall.reading import Conversation

_COLOURS = {"user": "green", "assistant": "magenta"}


@click.command()
@click.argument("ref")
@click.option("--tools", is_flag=True, help="With tool calls, their output and injected text.")
@paging(100)
@reporting
def show(ref: str, **options: Any) -> None:
    """Read a session, or the exchange around a message."""
    onward = open_onward()
    output.report(onward.show(ref, **options), lambda page: _print_conversation(onward, page))


def _print_conversation(onward: Onward, page: Conversation) -> None:
    session = page.session
    short = onward.short_ref(session.ref)
    output.line(output.ref(short), output.styled(session.title, bold=True))
    facts = [session.cwd, session.branch, session.ended.replace("_", " ")]
    facts += ["its log is gone" if session.source_gone else None]
    output.line(output.dim(output.joined(*facts)))
    related: dict[str, list[str | None]] = {
        "Subagent of": [session.parent],
        "Fork of": [session.forked_from],
        "Subagents:": [*page.subagents],
    }
    for relation, refs in related.items():
        if names := [onward.short_ref(each) for each in refs if each]:
            output.line(output.dim(f"{relation} {', '.join(names)}"))
    for message in page.items:
        output.line()
        who = output.styled(_speaker(message), bold=True, fg=_COLOURS.get(message.role))
        at = output.dim(times.local(message.at)) if message.at else None
        output.line(output.ref(f"{short}/{message.number}"), who, at)
        output.line(message.text, indent=2)


def _speaker(message: Message) -> str:
    if message.role != "tool" or not message.tool:
        return message.role
    if message.kind == "result":
        return f"{message.tool} output"
    if message.exit is not None:
        return f"{message.tool} (exit {message.exit})"
    return message.tool + (" (failed)" if message.failed else "")
