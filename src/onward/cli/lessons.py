import sys
from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.paging import Page
from onward.base.text import counted
from onward.cli import output
from onward.cli.options import (
    TAKES_ANY_TEXT,
    TEXT,
    all_projects_option,
    open_onward,
    paging,
    reporting,
)
from onward.cli.progress import working
from onward.lessons.model import KINDS, Lesson
from onward.present.facts import project_name

_NONE_YET = "No lessons yet. They come from the commands, errors and requests in agents' sessions."


@click.command(context_settings=TAKES_ANY_TEXT)
@click.argument("text", nargs=-1, type=TEXT)
@click.option("--kind", metavar="KIND", help=f"One of: {', '.join(KINDS)}.")
@all_projects_option
@paging(Onward.lessons)
@reporting
def lessons(text: tuple[str, ...], **options: Any) -> None:
    """List the commands, rules and fixes learnt from sessions.

    Give an error message as TEXT to find the lessons about it. Use - to read it from stdin.
    """
    error = " ".join(text) if text else None
    if error == "-":
        # A program's output may be any bytes.
        error = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if sys.stdin else ""

    def as_text(page: Page[Lesson]) -> None:
        if not page.items:
            output.note(_NONE_YET if error is None else "No lesson matches that.")
        for each in page.items:
            _print_heading(each, options["all_projects"] and project_name(each.project))
            output.line(each.text, indent=2)

    with working("Learning lessons"):
        found = open_onward().lessons(error, **options)
    output.report(found, as_text)


def _print_heading(lesson: Lesson, project: object) -> None:
    about = counted(lesson.sessions, "session"), times.local(lesson.last_seen), project
    output.line(output.ref(lesson.ref), lesson.kind, output.remarks(*about))


def print_lesson(onward: Onward, lesson: Lesson) -> None:
    _print_heading(lesson, lesson.project)
    output.line(lesson.text)
    output.line()
    evidence = ", ".join(map(onward.short_ref, lesson.evidence))
    output.facts(Files=", ".join(lesson.files), Evidence=evidence)
