"""Printing. Data goes to stdout, all else to stderr, and logged text never drives the terminal."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click
import msgspec

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.paging import Page
from onward.base.text import printable, valid_unicode
from onward.cli.options import setting
from onward.present.facts import stated

Result = TypeVar("Result")
_WARNINGS_SHOWN = 10


class Styled(str):
    """Text that has been made printable, and may hold Onward's own colours."""


def styled(text: object, **style: Any) -> Styled:
    safe = printable(str(text))
    return Styled(click.style(safe, **style) if style and "NO_COLOR" not in os.environ else safe)


def ref(text: str) -> Styled:
    return styled(text, fg="cyan")


def short(full_ref: str) -> Styled:
    return ref(setting("open").short_ref(full_ref))


def when(at: str | None) -> Styled:
    return dim(times.local(at))


def remarks(*parts: object) -> Styled:
    return joined(
        *(
            styled(each, fg="yellow") if each.tone == "warning" else dim(each)
            for each in stated(*parts)
        )
    )


def dim(text: object) -> Styled:
    return styled(text, dim=True)


def joined(*parts: object, gap: str = "  ") -> Styled:
    shown = (part if isinstance(part, Styled) else styled(part) for part in parts if part)
    return Styled(gap.join(shown))


def line(*parts: object, indent: int = 0) -> None:
    text = joined(*parts)
    click.echo(" " * indent + text.replace("\n", "\n" + " " * indent) if text else "")


def note(text: str) -> None:
    click.echo(dim(text), err=True)


def warn(warnings: list[str]) -> None:
    for warning in warnings[:_WARNINGS_SHOWN]:
        click.echo(styled(f"Warning: {warning}", fg="yellow"), err=True)
    if len(warnings) > _WARNINGS_SHOWN:
        note(f"...and {len(warnings) - _WARNINGS_SHOWN} more. See `onward sources`.")


def table(rows: Iterable[Iterable[object]], indent: int = 0) -> None:
    cells = [[each if isinstance(each, Styled) else styled(each) for each in row] for row in rows]
    widths = [
        max(len(click.unstyle(cell)) for cell in column) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        padded = (
            cell + " " * (width - len(click.unstyle(cell)))
            for cell, width in zip(row, widths, strict=True)
        )
        click.echo(" " * indent + "  ".join(padded).rstrip())


def facts(**named: object) -> None:
    """A name and a value on each line, leaving out those that have none."""
    table([dim(name.replace("_", " ")), value] for name, value in named.items() if value)


def section(heading: str, rows: Iterable[Iterable[object]]) -> None:
    if listed := list(rows):
        line()
        line(styled(heading, bold=True))
        table(listed, indent=2)


def print_json(value: object, *, err: bool = False) -> None:
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:
        # A path that is not UTF-8.
        import json

        data = valid_unicode(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()
    click.echo(msgspec.json.format(data, indent=2 if sys.stdout.isatty() else 0).decode(), err=err)


def report(result: Result, as_text: Callable[[Result], None]) -> None:
    """Print a command's result as JSON or as text, and then what the library had to say."""
    if setting("json"):
        print_json(result)
    else:
        as_text(result)
        if cursor := getattr(result, "next_cursor", None):
            note(f"There is more: add --cursor {cursor}")
    if onward := setting("open"):
        warn(onward.warnings)


def say(result: object, *parts: object) -> None:
    """Report a result whose text is one line."""
    report(result, lambda _: line(*parts))


def report_rows(page: Page[Result], row: Callable[[Result], Iterable[object]], empty: str) -> None:
    report(page, lambda _: table(map(row, page.items)) if page.items else note(empty))


def report_failure(error: OnwardError, as_json: bool) -> None:
    if as_json:
        print_json({"error": {"code": error.code, "message": error.message}}, err=True)
    else:
        click.echo(styled(f"Error: {error.message}"), err=True)
