"""Commands that save, list and change memories."""

import copy
import shlex
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.errors import OnwardError
from onward.base.text import decoded, one_line, printable
from onward.cli import output, rows
from onward.cli.options import (
    TEXT,
    all_projects_option,
    combined,
    has_terminal,
    open_onward,
    paging,
    place_options,
    reporting,
    setting,
    tag_option,
    yes_option,
)
from onward.cli.search import search
from onward.memory.edits import Saved
from onward.memory.memories import Memory, MemoryDetail
from onward.memory.revision import DEFAULT_IMPORTANCE, MAX_CONTENT
from onward.memory.takers import running_sessions
from onward.memory.vocabulary import STATUSES, TYPES
from onward.present import memories
from onward.present.changes import resolution
from onward.present.facts import spaced

author_options = combined(
    click.option("--agent", metavar="NAME", type=TEXT, help="Record this agent as the author."),
    click.option(
        "--session", metavar="REF", type=TEXT, help="Record it as written in this session."
    ),
)
describing_options = combined(
    click.option(
        "--title", "--summary", "title", type=TEXT, help="A short title. Default: the first line."
    ),
    click.option(
        "--importance",
        type=int,
        metavar="1-5",
        help=f"Higher ones get into the brief first. Default: {DEFAULT_IMPORTANCE}.",
    ),
    tag_option,
    click.option(
        "--file",
        "files",
        multiple=True,
        type=click.Path(),
        help="Mark the memory as stale when this file changes.",
    ),
)
_type_option = click.option("--type", "-t", metavar="TYPE", help=f"One of: {', '.join(TYPES)}.")
listing_options = combined(
    click.option(
        "--status",
        metavar="STATUS",
        help="Only those with this status. Default: active and in_progress.",
    ),
    click.option(
        "--all", "everything", is_flag=True, help="Include resolved, superseded and archived ones."
    ),
    tag_option,
    click.option(
        "--importance", type=int, metavar="1-5", help="Only those at least this important."
    ),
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
            message = f"A memory can be at most {MAX_CONTENT:,} characters, and stdin holds more."
            raise OnwardError("too_large", message)
        return decoded(data, "The text on stdin")
    return " ".join(words)


def print_memory(onward: Onward, memory: MemoryDetail) -> None:
    output.line(output.short(memory.ref), output.styled(memory.title, bold=True))
    output.facts(
        Type=f"{memory.type}, {spaced(memory.status)}, importance {memory.importance}",
        Work=memories.taker(memory, onward.short_ref),
        Project=memory.project or "every project",
        Owner=memory.owner,
        Repository=memory.path,
        Conflict=memory.conflict
        and "edited on two machines; `onward update` or its --confirm settles it",
        Tags=", ".join(memory.tags),
        Files=output.joined(", ".join(memory.files), output.remarks(*memories.staleness(memory))),
        Saved=output.joined(
            times.local(memory.created_at), memory.agent and f"by {memory.agent}", gap=" "
        ),
        From=memory.source and onward.short_ref(memory.source),
        Session=not memory.source and memory.session,
    )
    output.line()
    output.line(memory.content)
    if len(memory.chain) > 1:
        output.section("Chain, oldest first", map(rows.memory, memory.chain))
    if len(memory.revisions) > 1:
        revisions = (
            [
                output.when(each.at),
                each.type,
                each.status,
                f"{memories.NOT_CHOSEN}: {each.content}"
                if each.conflict
                else one_line(each.content, 80),
            ]
            for each in memory.revisions
        )
        output.section("Revisions", revisions)


def report_memory(memory: Memory) -> None:
    output.report(memory, lambda memory: output.table([rows.memory(memory)]))
    if isinstance(memory, Saved) and not memory.created:
        output.note(
            "That text was saved before, and is left as it was. `onward update` changes it."
        )
    elif isinstance(memory, Saved) and memory.similar:
        _offer_to_supersede(setting("open"), memory, memory.similar)


def _offer_to_supersede(onward: Onward, new: Memory, similar: str) -> None:
    old, short = onward.memory(similar), onward.short_ref(similar)
    # Some agents run commands in a terminal, where a question would wait for ever.
    is_person = has_terminal() and sys.stderr.isatty() and not running_sessions()
    if new.type != "decision" or setting("json") or not is_person:
        home = ["--home", onward.home] if setting("home") else []
        command = ["onward", "update", onward.short_ref(new.ref), "--supersedes", short, *home]
        output.note(f"It may supersede {short} ({old.title}). If so: {shlex.join(command)}")
    elif click.confirm(
        printable(f"Does it replace {short} ({one_line(old.content, 200)})?"), err=True
    ):
        onward.update(new.ref, supersedes=similar)
        output.note(f"{short} is superseded.")


def report_memories(everything: bool, **filters: Any) -> None:
    filters["status"] = filters["status"] or ("all" if everything else None)
    saving = "todo add" if filters["type"] == "todo" else "remember"
    empty = f"None found. `--all` includes retired ones, and `onward {saving} TEXT` saves one."
    output.report_rows(open_onward().memories(**filters), rows.memory, empty)


@click.command()
@click.argument("text", nargs=-1, type=TEXT)
@_type_option
@describing_options
@click.option("--supersedes", metavar="REF", help="The older memory that this one replaces.")
@click.option("--from", "source", metavar="REF", help="The message or lesson it came from.")
@click.option("--global", "is_global", is_flag=True, help="Make it apply to every project.")
@author_options
@reporting
def remember(text: tuple[str, ...], **options: Any) -> None:
    """Save a decision, preference, issue or other fact.

    Use - to read TEXT from stdin. With --from and no TEXT, that message or lesson is saved.
    """
    if not (text or options["source"]):
        raise click.UsageError("Missing argument 'TEXT...'.", click.get_current_context())
    options["tags"] = options["tags"] or None
    report_memory(open_onward().remember(content_of(text), **options))


@click.command("list")
@_type_option
@listing_options
def list_memories(**filters: Any) -> None:
    """List memories, newest first."""
    report_memories(**filters)


@click.command()
@click.argument("ref")
@click.option("--content", type=TEXT, help="The new text. Use - for stdin.")
@_type_option
@click.option("--status", metavar="STATUS", help=f"{', '.join(STATUSES)}.")
@describing_options
@click.option("--supersedes", metavar="REF", help="The older memory that this one replaces.")
@click.option("--confirm", is_flag=True, help="Say that a stale memory is still true.")
@reporting
def update(
    ref: str, content: str | None, tags: tuple[str, ...], files: tuple[str, ...], **options: Any
) -> None:
    """Change a memory. Its earlier revisions are kept.

    --tag and --file replace the memory's tags and files. An empty value, as in --tag '',
    clears them.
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
@click.option(
    "--all", "everything", is_flag=True, help="Share every open memory except todos and handoffs."
)
@yes_option
@reporting
def share(ref: str | None, everything: bool) -> None:
    """Write a memory to a file in the project, so that you can commit it for the team."""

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
    """Save, list, search and show memories."""


_save = copy.copy(remember)
_save.name = "save"
memory.add_command(_save)
memory.add_command(list_memories)

_search = copy.copy(search)
_search.help = "Find memories by any text."
_search.params = [each for each in search.params if each.name not in ("kind", "source", "session")]
_search.callback = lambda **options: click.get_current_context().invoke(
    search, kind="memory", **options
)
memory.add_command(_search)


@memory.command("show")
@click.argument("ref")
@reporting
def show_memory(ref: str) -> None:
    """Open a memory, with its revisions."""
    output.report(open_onward().memory(ref), partial(print_memory, setting("open")))
