"""The folder in which each command of a line runs, and whether it is known to have succeeded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.base import paths
from onward.shell.parser import Command, commands_in, program_name

_VARIABLE = r"\$(?:(\w+)|\{(\w+)\})"
# The words after these are not a command that runs here.
_NOT_LAUNCHERS = frozenset(
    {
        *("echo", "printf", "grep", "rg", "man", "which", "type", "help", "xargs", "find"),
        *("ssh", "docker", "podman", "kubectl", "adb", "vagrant"),
    }
)
_LAUNCHER_WORDS = 5
TEMPORARY = r"(?:/private)?/(?:tmp|var/folders)/"


class Placed(NamedTuple):
    command: Command
    """With the variables that the line itself sets filled in."""
    folder: str | None
    """None if it cannot be told, as after `cd "$(mktemp -d)"`."""
    decides_status: bool
    """Whether a status of 0 for the line means that this ran and succeeded."""

    def path(self, word: str) -> str | None:
        return resolved(word, self.folder)

    def arguments_of(self, program: str) -> tuple[str, ...] | None:
        """What the program is given, whether it is started directly or by any launcher."""
        if self.command.program not in _NOT_LAUNCHERS:
            for at, word in enumerate(self.command.words[:_LAUNCHER_WORDS]):
                if program_name(word) == program:
                    return self.command.words[at + 1 :]
        return None


def resolved(word: str, folder: str | None) -> str | None:
    if word in ("$(git rev-parse --show-toplevel)", "$PWD", "$(pwd)"):
        return folder
    # The home folder is not logged, but the session's folder is usually below it.
    if home := re.match(r"/(?:home|Users)/[^/]+|/root\b", folder or ""):
        word = re.sub(r"^(?:~|\$HOME)(?=/)", lambda _: home[0], word)
    if not word or word[0] in "~-" or "$" in word or "`" in word:
        return None
    return paths.normal(word, folder) if folder or paths.is_absolute(word) else None


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def placed_in(line: str, folder: str | None) -> Iterator[Placed]:
    commands = commands_in(line)
    folders: dict[tuple[int, ...], str | None] = {(): folder}
    pushed: list[str | None] = []
    previous: str | None = None
    values: dict[str, str] = {}
    last_break = max((at for at, it in enumerate(commands[:-1]) if it.then != "&&"), default=-1)

    for at, written in enumerate(commands):
        command, groups = _filled_in(written, values), written.groups
        around = (groups[:depth] for depth in range(len(groups), -1, -1))
        here = next(folders[each] for each in around if each in folders)
        if command.program in ("", "export"):
            for each in (*command.assignments, *command.words[1:]):
                name, _, value = each.partition("=")
                values[name] = f"${name}" if value == "$?" else _filled(value, values)[:1_000]
        elif command.program in ("cd", "pushd"):
            pushed += [here] if command.program == "pushd" else []
            target = command.words[-1] if command.words[1:] else ""
            folders[groups], previous = previous if target == "-" else resolved(target, here), here
        elif command.program == "popd":
            folders[groups] = pushed.pop() if pushed else None
        may_be_skipped = at > 0 and commands[at - 1].then == "||"
        is_hidden = at <= last_break or command.is_negated or command.then == "&"
        yield Placed(command, here, not (may_be_skipped or is_hidden))


def _filled(text: str, values: dict[str, str]) -> str:
    return re.sub(_VARIABLE, lambda name: values.get(name[1] or name[2], name[0]), text)


def _filled_in(command: Command, values: dict[str, str]) -> Command:
    if not values or "$" not in command.text:
        return command
    words: list[str] = []
    for word in command.words:
        value = _filled(word, values)
        is_bare = re.fullmatch(_VARIABLE, word) and f'"{word}"' not in command.text
        words += value.split() if is_bare and "$" not in value else [value]
    plain = {name: value for name, value in values.items() if "$" not in value}
    return command._replace(words=tuple(words), text=_filled(command.text, plain))
