"""Commands that save, list and change memories."""

import copy
import sys
from collections.abc import Callable
from typing import Any

import click

from onward.api import Onward
from onward.base.errors import OnwardError
from onward.base.refs import is_lesson
from onward.base.text import decoded
from onward.cli import output, rows
from onward.cli.options import (
    TEXT,
    all_projects_option,
    combined,
    open_onward,
    paging,
    place_options,
    reporting,
    setting,
    tag_option,
    yes_option,
)
from onward.memory.edits import Saved
from onward.memory.memories import Memory
from onward.memory.revision import DEFAULT_IMPORTANCE, MAX_CONTENT
from onward.memory.vocabulary import STATUSES, TYPES
from onward.present.changes import resolution

author_options = combined(
    click.option("--agent", metavar="NAME", type=TEXT, help="Who is writing."),
    click.option("--session", metavar="REF", type=TEXT, help="In which session."),
)
describing_options = combined(
    click.option("--title", "--summary", "title", type=TEXT, help="Default: the first line."),
    click.option(
        "--importance",
        type=int,
        metavar="1-5",
        help=f"5 gets into the brief first. Default: {DEFAULT_IMPORTANCE}.",
    ),
    tag_option,
    click.option(
        "--file",
        "files",
        multiple=True,
        type=click.Path(),
        help="Flag it as stale once this file changes.",
    ),
)
_type_option = click.option("--type", "-t", metavar="TYPE", help=f"One of: {', '.join(TYPES)}.")
listing_options = combined(
    click.option("--status", metavar="STATUS", help="Default: those not retired."),
    click.option("--all", "everything", is_flag=True, help="Retired ones too."),
    tag_option,
    click.option("--importance", type=int, metavar="1-5", help="At least this."),
    click.option("--agent", metavar="NAME", help="Written by this agent."),
    click.option("--session", metavar="REF", help="Written in this session."),
    click.option("--stale", is_flag=True, help="Only those whose files have changed."),
    all_projects_option,
    paging(Onward.memories),
    reporting,
)


def content_of(words: tuple[str, ...]) -> str:
    if words == ("-",):
        # Four bytes for each character, and as much again for white space around the text.
        data = sys.stdin.buffer.read(8 * MAX_CONTENT + 1) if sys.stdin else b""
        if len(data) > 8 * MAX_CONTENT:
            message = f"A memory can be {MAX_CONTENT:,} characters, and stdin holds more."
            raise OnwardError("too_large", message)
        return decoded(data, "The text on stdin")
    return " ".join(words)


def report_memory(memory: Memory) -> None:
    output.report(memory, lambda memory: output.table([rows.memory(memory)]))
    if isinstance(memory, Saved) and not memory.created:
        output.note(
            "That text was saved before, and is left as it was. `onward update` changes it."
        )
    elif isinstance(memory, Saved) and memory.similar:
        onward = setting("open")
        similar = onward.short_ref(memory.similar)
        title = onward.memory(memory.similar).title
        command = f"onward update {onward.short_ref(memory.ref)} --supersedes {similar}"
        output.note(f"It may supersede {similar} ({title}). If so: {command}")


def report_memories(everything: bool, **filters: Any) -> None:
    filters["status"] = filters["status"] or ("all" if everything else None)
    saving = "todo add" if filters["type"] == "todo" else "remember"
    empty = f"None found. `--all` includes retired ones, and `onward {saving} TEXT` saves one."
    output.report_rows(open_onward().memories(**filters), rows.memory, empty)


@click.command()
@click.argument("text", nargs=-1, type=TEXT)
@_type_option
@describing_options
@click.option("--supersedes", metavar="REF", help="Retire this memory in its favour.")
@click.option("--from", "source", metavar="REF", help="The message or lesson it came from.")
@click.option("--global", "is_global", is_flag=True, help="It holds in every project.")
@author_options
@reporting
def remember(text: tuple[str, ...], **options: Any) -> None:
    """Save a decision, preference, issue or other fact.

    With - as TEXT, it is read from stdin. With --from LESSON, it can be left out.
    """
    if not (text or is_lesson(options["source"] or "")):
        raise click.UsageError("Missing argument 'TEXT...'.", click.get_current_context())
    report_memory(open_onward().remember(content_of(text), **options))


@click.command("list")
@_type_option
@listing_options
def list_memories(**filters: Any) -> None:
    """List memories, newest first."""
    report_memories(**filters)


@click.command()
@click.argument("ref")
@click.option("--content", type=TEXT, help="The new text; - reads stdin.")
@_type_option
@click.option("--status", metavar="STATUS", help=f"{', '.join(STATUSES)}.")
@describing_options
@click.option("--supersedes", metavar="REF", help="Retire this memory in its favour.")
@click.option("--confirm", is_flag=True, help="It still holds for its files as they are now.")
@reporting
def update(
    ref: str, content: str | None, tags: tuple[str, ...], files: tuple[str, ...], **options: Any
) -> None:
    """Change a memory. Its earlier revisions are kept.

    Tags and files replace those it had; an empty one, as in --tag '', clears them.
    """
    options["content"] = None if content is None else content_of((content,))
    options |= {"tags": tags or None, "files": list(filter(None, files)) if files else None}
    report_memory(open_onward().update(ref, **options))


def status_command(name: str, change: Callable[[Onward, str], Memory], about: str) -> click.Command:
    @click.command(name, help=about)
    @click.argument("ref")
    @reporting
    def command(ref: str) -> None:
        report_memory(change(open_onward(), ref))

    return command


@click.command()
@click.argument("ref")
@click.option("--undo", is_flag=True, help="Open it again.")
@reporting
def resolve(ref: str, undo: bool) -> None:
    """Mark an issue, a todo or a session's work as dealt with."""
    onward = open_onward()
    changed = onward.reopen(ref) if undo else onward.resolve(ref)
    if isinstance(changed, Memory):
        report_memory(changed)
    else:
        output.say(changed, resolution(onward.short_ref(changed.ref), changed.status))


archive = status_command("archive", Onward.archive, "Retire a memory that no longer matters.")


@click.command()
@click.argument("ref", required=False)
@click.option("--all", "everything", is_flag=True, help="All but todos, handoffs and retired ones.")
@yes_option
@reporting
def share(ref: str | None, everything: bool) -> None:
    """Write a memory into the project, for the team to review and use."""

    def as_text(*memories: Memory) -> None:
        for memory in memories:
            output.line(f"Commit {memory.path} to share it.")
        if not memories:
            output.note("There is nothing left to share.")

    if bool(ref) == everything:
        raise click.UsageError("Give a memory's ref, or --all.")
    if ref:
        output.report(open_onward().share(ref), as_text)
    else:
        output.report(open_onward().share_all(), lambda page: as_text(*page.items))


@click.group()
@place_options
def memory() -> None:
    """Other names for remember and list."""


_save = copy.copy(remember)
_save.name = "save"
memory.add_command(_save)
memory.add_command(list_memories)
