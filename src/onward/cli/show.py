from typing import Any

import click

from onward.api import Onward
from onward.base import refs
from onward.base.text import ends
from onward.cli import output
from onward.cli.lessons import print_lesson
from onward.cli.memory import print_memory
from onward.cli.options import open_onward, paging, reporting
from onward.cli.snapshot import print_snapshot
from onward.docs.documents import Document
from onward.history.conversation import Conversation
from onward.lessons.model import Lesson
from onward.memory.memories import MemoryDetail
from onward.present import history
from onward.present.facts import spaced
from onward.snapshots.capture import Snapshot

_COLOURS = {"user": "green", "assistant": "magenta"}


@click.command()
@click.argument("ref")
@click.option("--tools", is_flag=True, help="Include tool calls, their output and injected text.")
@paging(Onward.show)
@reporting
def show(ref: str, **options: Any) -> None:
    """Open any ref: a session, a message, a memory, a lesson, a snapshot or a doc."""
    onward = open_onward()

    def as_text(found: Conversation | MemoryDetail | Snapshot | Document | Lesson) -> None:
        match found:
            case Conversation():
                _print_conversation(onward, found, refs.split_message(refs.tidy(ref))[1])
            case MemoryDetail():
                print_memory(onward, found)
            case Lesson():
                print_lesson(onward, found)
            case Document():
                output.line(found.content.removesuffix("\n"))
            case Snapshot():
                print_snapshot(found)

    output.report(onward.show(ref, **options), as_text)


def _print_conversation(onward: Onward, page: Conversation, opened: int | None) -> None:
    session = page.session
    short = onward.short_ref(session.ref)
    output.line(output.ref(short), output.styled(session.title, bold=True))
    output.line(output.remarks(session.cwd, *history.session_facts(session), spaced(session.ended)))
    for relation, other in history.relatives(session).items():
        output.line(output.dim(f"{relation} {onward.short_ref(other)}"))
    if page.subagents:
        output.line(output.dim(f"Subagents: {', '.join(map(onward.short_ref, page.subagents))}"))
    for message in page.items:
        output.line()
        outcome = message.kind != "result" and history.outcome(message)
        speaker = output.joined(history.speaker(message), outcome and f"({outcome})", gap=" ")
        who = output.styled(speaker, bold=True, fg=_COLOURS.get(message.role))
        at = output.when(message.at) if message.at else None
        output.line(output.ref(f"{short}/{message.label}"), who, at)
        is_whole = message.role in _COLOURS or message.label == opened
        text = message.text if is_whole else ends(message.text)
        output.line(text, indent=2)
        if text != message.text:
            output.line(output.dim(f"All of it: onward show {short}/{message.label}"), indent=2)
