"""The cells under a heading, in CSV, Markdown, SQL and what programs print."""

import re
from collections.abc import Iterator

from onward.base.redaction.syntax import compiled
from onward.base.redaction.values import Span

_WIDEST = 400
_CELLS = (
    ("|", r"[^|]+"),
    ("│", r"[^│]+"),
    ("\t", r"[^\t]+"),
    (",", r"[^,]+"),
    (";", r"[^;]+"),
    ("  ", r"\S+(?: \S+)*"),
)
_HEADING = r"[\w \"*./→:+>-]*"
_INSERTED = r"(?i)([\w\s,`\"]{0,300}+)\)\s{0,20}values"
_ROW = r"[\s,]{0,40}\(((?:'[^'\n]{0,400}+'|\(\)|[^()']){1,400}+)\)"
_PADDING = " \r\"'`*"


def cells_of(text: str, start: int, end: int) -> Iterator[Span]:
    """Nothing, unless the name at this place is a column's."""
    if inserted := compiled(_INSERTED).match(text, end):
        return _inserted(text, inserted)
    return _below(text, start, end)


def _inserted(text: str, statement: re.Match[str]) -> Iterator[Span]:
    at, from_last = statement.end(), statement[1].count(",")
    while row := compiled(_ROW).match(text, at):
        cells = list(compiled(r"'([^']*)'|[^,\s]+").finditer(text, *row.span(1)))
        if len(cells) > from_last and cells[-1 - from_last][1]:
            yield cells[-1 - from_last].span(1)
        at = row.end()


def _below(text: str, start: int, end: int) -> Iterator[Span]:
    first = text.rfind("\n", max(0, start - _WIDEST), start) + 1
    last = text.find("\n", end, end + _WIDEST)
    if last < 0 or start - first > _WIDEST:
        return
    line = text[first:last].strip()
    cells = next((compiled(pattern) for mark, pattern in _CELLS if mark in line), None)
    headings = list(cells.finditer(text, first, last)) if cells else []
    if not cells or line.endswith((",", ";")) or len(headings) < 2:
        return
    if not all(
        re.fullmatch(_HEADING, each[0].strip()) and len(each[0].split()) < 4 for each in headings
    ):
        return
    column = next((at for at, each in enumerate(headings) if each.end() >= end), 0)
    while (first := last + 1) < len(text):
        last = text.find("\n", first)
        last = len(text) if last < 0 else last
        row = list(cells.finditer(text, first, min(last, first + 4 * _WIDEST)))
        if len(row) == len(headings):
            cell = row[column]
            left = cell.end() - len(cell[0].lstrip(_PADDING))
            yield left, left + len(cell[0].strip(_PADDING))
        elif not re.fullmatch(r"[-+=─┼├┤| :\r]{3,}", text[first:last]):
            return
