"""Git's diffs and agents' edits, line by line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from onward.base.text import printable

_MARKS = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}
_PATCHED_FILE = r"\*\*\* (?:Update File: |(?=Add File: |Delete File: |Move to: ))(.*)"
_KIND_OF_CHANGE = r"^(?:Add File|Delete File|Move to): "
_SAID_BY_THE_NAME = ("index ", "--- ", "+++ ")


class Line(NamedTuple):
    kind: str
    text: str


class Edit(NamedTuple):
    files: list[str]
    added: int
    removed: int
    lines: list[Line]

    @property
    def paths(self) -> list[str]:
        """`files` without a patch's words for what it did to them."""
        return [re.sub(_KIND_OF_CHANGE, "", each) for each in self.files]


def lines_of(text: str) -> Iterator[Line]:
    is_in_header = False
    for line in printable(text).removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            is_in_header = True
            name = re.fullmatch(r"a/(.*) b/\1", names := line.removeprefix("diff --git "))
            yield Line("file", name[1] if name else names)
        elif patched := re.fullmatch(_PATCHED_FILE, line):
            yield Line("file", patched[1])
        elif is_in_header and not line.startswith("@@"):
            if not line.startswith(_SAID_BY_THE_NAME):
                yield Line("hunk", line)
        elif line not in ("*** Begin Patch", "*** End Patch"):
            is_in_header = False
            yield Line(_MARKS.get(line[:1], "same"), line)


def edit(text: str, folder: str | None) -> Edit:
    """An edit is a patch, or a path and then its hunks. Paths are shown from `folder`."""
    lines = list(lines_of(text))
    if lines and lines[0].kind == "same":
        lines[0] = Line("file", lines[0].text)
    lines = [Line(kind, within(text, folder) if kind == "file" else text) for kind, text in lines]
    files = [each.text for each in lines if each.kind == "file"]
    kinds = [each.kind for each in lines]
    if len(files) == 1 and lines[0].kind == "file":
        lines = lines[2:] if lines[1:2] == [Line("hunk", "@@")] else lines[1:]
    return Edit(files, kinds.count("added"), kinds.count("removed"), lines)


def within(text: str, folder: str | None) -> str:
    return text.replace(f"{folder}/", "") if folder and folder != "/" else text


def as_html(diff: str | list[Line]) -> Markup:
    span = Markup('<span class="line {}">{}\n</span>')
    lines = lines_of(diff) if isinstance(diff, str) else diff
    return Markup().join(span.format(*line) for line in lines)
