"""Edits and output, cut to whole lines."""

import re
from itertools import takewhile

from onward.words.sentences import GAP, size

_LINE_WIDTH = 130
_LONGEST_READ = 100_000
_LEFT_OUT_FIRST = r'-|\+(?:import|from \S+ import|package|use|#include) |\+\s*"[\w./-]+"$|\+\)$'
_PATCHED_FILE = r"\*\*\* (?:Add|Update|Delete) File: *"


def changes(edit: str, room: int) -> str:
    """An edit as a diff without unchanged lines. Short of room, only what was added."""
    hunks: list[tuple[str, list[str], list[str]]] = [("", [], [])]
    for line in edit[:_LONGEST_READ].splitlines():
        if re.match(_PATCHED_FILE, line):
            hunks.append((re.sub(_PATCHED_FILE, "", line).rpartition("/")[2], [], []))
        elif not line.startswith(("+", "-")):
            hunks.append(("", [], []))
        elif line[1:].strip():
            _, old, new = hunks[-1]
            (new if line[0] == "+" else old).append(line[1:].rstrip())
    has_several_files = len({file for file, _, _ in hunks if file}) > 1
    lines: list[str] = []
    for file, old, new in hunks:
        if file and has_several_files:
            lines.append(f"{file}:")
        if changed := _changed(old, new):
            lines += ["@@", *changed] if lines and lines[-1][0] in "+-" else changed
    if size("\n".join(lines)) >= room and any(line.startswith("+") for line in lines):
        added = [line for line in lines if not re.match(_LEFT_OUT_FIRST, line)] or lines
        lines = [
            line for at, line in enumerate(added) if line != "@@" or (at and added[at - 1] != "@@")
        ]
    return _first(lines, room)


def _changed(old: list[str], new: list[str]) -> list[str]:
    from textwrap import dedent

    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    code = dedent("\n".join(old + new)).splitlines()
    return [("-" if at < len(old) else "+") + line for at, line in enumerate(code)]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def both_ends(output: str, room: int) -> str:
    """Its first and last lines: a search starts with what it found, and a run ends with it."""
    if len(output) > _LONGEST_READ:
        output = f"{output[: _LONGEST_READ // 2]}\n{output[-_LONGEST_READ // 2 :]}"
    lines = [line.rstrip() for line in output.splitlines() if line.strip()]
    if size(whole := "\n".join(lines)) <= room:
        return whole
    lines = list(dict.fromkeys(lines))
    start = _fitting(lines, room // 2)
    end = _fitting(lines[len(start) :][::-1], room - size("\n".join(start)))
    return "\n".join([*start, GAP, *end[::-1]])


def _first(lines: list[str], room: int) -> str:
    kept = _fitting(lines, room)
    return "\n".join(kept).removesuffix("\n@@") + f"\n{GAP}" * (len(kept) < len(lines))


def _fitting(lines: list[str], room: int) -> list[str]:
    kept = []
    widest = max(_LINE_WIDTH, room // 3)
    for whole in lines:
        line = whole if len(whole) <= widest else f"{whole[:widest]}…"
        if (room := room - size(line) - 1) < 0:
            break
        kept.append(line)
    return kept
