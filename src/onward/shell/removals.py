"""The files that a command line deletes, renames or puts back as git has them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from onward.shell.folders import Placed, placed_in, resolved
from onward.shell.git_calls import git_call

_MAY_REMOVE = r"\b(?:rm|mv|unlink|trash|Remove-Item|restore|checkout)\s"
_REMOVERS = ("rm", "unlink", "trash", "Remove-Item")
_TRANSPARENT = ("sudo", "command", "env", "rtk")


class Removal(NamedTuple):
    action: Literal["delete", "move", "restore"]
    path: str
    """A file, a folder or a glob."""
    target: str | None = None
    is_tracked: bool = False
    """Whether git is known to have had it."""


def may_remove(line: str) -> bool:
    """Told at a glance, so that most lines are never parsed."""
    return bool(re.search(_MAY_REMOVE, line))


def removals_in(line: str, folder: str | None, exit: int | None, output: str) -> Iterator[Removal]:
    """These programs say when they fail, so one that is not named in the output succeeded."""
    surely_runs = True
    for placed in placed_in(line, folder):
        program = re.escape(placed.command.program)
        complaint = "fatal|error" if program == "git" else program
        passed = exit == 0 and placed.decides_status
        was_reached = surely_runs or exit == 0
        found = list(_removals(placed))
        if found and (passed or (was_reached and not re.search(rf"(?m)^(?:{complaint}):", output))):
            yield from found
        cannot_fail = found or placed.command.program in ("cd", "mkdir")
        surely_runs = placed.command.then == ";" or (surely_runs and bool(cannot_fail))


def _removals(placed: Placed) -> Iterator[Removal]:
    words, folder = placed.command.words, placed.folder
    if call := git_call(placed):
        words, folder = (call.verb, *call.arguments), call.folder
    elif placed.command.program in _TRANSPARENT:
        words = words[1:]
    if not words or (call and {"--cached", "-n", "-p"}.intersection(words)):
        return
    verb = words[0].rpartition("/")[2]
    if call and verb == "checkout":
        is_plain = words[1:2] == ("--",) or words[1:3] == ("HEAD", "--")
        verb, words = "restore", words[words.index("--") :] if is_plain else ()
    named = [resolved(word, folder) for word in words[1:] if word[:1] != "-"]
    if verb in _REMOVERS:
        yield from (Removal("delete", path, is_tracked=bool(call)) for path in named if path)
    elif verb == "mv" and len(named) > 1 and "-t" not in words:
        *sources, target = named
        for path in filter(None, sources):
            name = path.rpartition("/")[2]
            # A file with an ending is seldom renamed to a name with none.
            is_folder = "." in name and "." not in (target or "").rpartition("/")[2]
            into = len(sources) > 1 or words[-1].endswith(("/", ".")) or is_folder
            yield Removal("move", path, target and target + f"/{name}" * into, bool(call))
    elif call and verb == "restore" and not any(word[:3] in ("--s", "-S", "-s") for word in words):
        yield from (Removal("restore", path) for path in named if path)
