"""What an edit put into a file and took out of it, from any form in which agents log edits."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

# What formatters change: spacing, separators and the kind of quote.
_LAYOUT = re.compile(r"[\s,;\ufeff]+")
_PATCH_HEADER = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: *(.*\S).*\n?")
_MOVE = re.compile(r"\*\*\* Move to: *(.*\S)")
_REPLACEMENT = re.compile(
    r"(?ms)^[<-]{3,9} SEARCH>?\s*?\n(.*?)^={3,9}\s*?\n(.*?)^[>+]{3,9} REPLACE"
)
_HEREDOC = re.compile(
    r"(?ms)^([^\n]*?\bcat\b[^\n]*?<<-? *\\?['\"]?(\w+)['\"]?[^\n]*)\n(.*?)^\t*\2\r?$"
)
_REDIRECT = re.compile(r"(?<![0-9&])(>>?) *['\"]?([^\s'\"<>;&|]+)")
_WRITERS = re.compile(r"(?i)write|create")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:→|\t|: | ?\| ?)")
_SHORTEST_MOVE = 12


def essence(line: str) -> str:
    """What is left of a line however it is formatted."""
    return _LAYOUT.sub("", line).replace("'", '"')


def essences(text: str) -> list[str]:
    return [found for line in text.split("\n") if (found := essence(line))]


class Hunk(NamedTuple):
    """A stretch of a file before and after an edit, as the essences of its lines."""

    old: list[str]
    new: list[str]
    is_whole_file: bool = False

    def changes(self) -> tuple[set[int], set[int]]:
        """The places of the old lines that went, and of the new lines that came."""
        gone: set[int] = set()
        came: set[int] = set()
        matcher = SequenceMatcher(None, self.old, self.new, autojunk=False)
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            if "".join(self.old[start:end]) != "".join(self.new[new_start:new_end]):
                gone.update(range(start, end))
                came.update(range(new_start, new_end))
        return gone, came


def without_moves(lines: list[str], changed: set[int], opposite: set[str]) -> set[int]:
    """Leave out the lines that only changed place, and the brackets that went with them."""
    telling = [at for at in sorted(changed) if len(lines[at]) >= _SHORTEST_MOVE]

    def has_moved(at: int) -> bool:
        nearest = min(telling, key=lambda other: abs(other - at), default=at)
        return lines[at] in opposite and lines[nearest] in opposite

    return {at for at in changed if not has_moved(at)}


def in_edit(text: str, tool: str, files: list[str], is_ours: Callable[[str], bool]) -> list[Hunk]:
    """The hunks for one file, of an edit that touched all of `files`."""
    first, _, body = text.partition("\n")
    if first.lstrip().startswith("*** ") or "\n*** Begin Patch\n" in text:
        return list(_in_patch(text, is_ours))
    if not body.startswith("@@") and (replaced := in_replacements(body)):
        return replaced
    if tool != "apply_patch":
        hunks = in_diff(body)
        is_whole = len(hunks) == 1 and not hunks[0].old and bool(_WRITERS.search(tool))
        return [hunk._replace(is_whole_file=is_whole) for hunk in hunks]
    # Codex's report of a change: each path, then its diff or, for a new file, its content.
    _, *parts = re.split(rf"(?m)^({'|'.join(map(re.escape, [first, *files]))})$\n?", text)
    return [
        hunk
        for path, part in zip(parts[::2], parts[1::2], strict=True)
        if len(parts) == 2 or is_ours(path)
        for hunk in (in_diff(part) if re.search(r"(?m)^@@", part) else [_whole(part)])
    ]


def _whole(content: str) -> Hunk:
    return Hunk([], essences(content), is_whole_file=True)


def _in_patch(text: str, is_ours: Callable[[str], bool]) -> Iterator[Hunk]:
    _, *parts = _PATCH_HEADER.split(text)
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if is_ours(path) or ((moved := _MOVE.match(body)) and is_ours(moved[1])):
            hunks = in_diff(f"@@\n{body}")
            yield from (hunk._replace(is_whole_file=verb == "Add") for hunk in hunks)


def in_diff(diff: str) -> list[Hunk]:
    hunks = []
    for part in re.split(r"(?m)^@@.*$", diff)[1:]:
        signed = [(line[:1], essence(line[1:])) for line in part.split("\n")]
        old = [line for sign, line in signed if line and sign in (" ", "-")]
        new = [line for sign, line in signed if line and sign in (" ", "+")]
        hunks += [Hunk(old, new)] if old or new else []
    return hunks


def in_replacements(text: str) -> list[Hunk]:
    """The SEARCH and REPLACE blocks of Cline and Aider."""
    return [Hunk(essences(old), essences(new)) for old, new in _REPLACEMENT.findall(text)]


def in_command(command: str, is_ours: Callable[[str], bool]) -> list[Hunk]:
    """The here-documents that `cat` writes to the file."""
    return [
        Hunk([], essences(body), is_whole_file=operator == ">")
        for line, _, body in _HEREDOC.findall(command)
        for operator, path in _REDIRECT.findall(line)
        if is_ours(path)
    ]


def in_listing(outputs: Iterable[str]) -> Hunk:
    """What a tool that reads a file showed of it."""
    lines = essences(_LINE_NUMBER.sub("", "\n".join(outputs)))
    return Hunk(lines, lines)
