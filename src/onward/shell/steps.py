"""A command line as the steps that it takes: where each runs, and whose status is the line's."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from onward.shell import verbs
from onward.shell.checks import Check, checks_in
from onward.shell.parser import Command, commands_in


class Step(NamedTuple):
    """A pipeline, named for the command in it that does the work."""

    command: Command
    """With the line's own variables filled in."""
    checks: tuple[Check, ...]
    folder: str
    filters: tuple[Command, ...]
    """What its output is piped through."""
    has_status: bool
    """Whether the pipeline fails when the command does, and only then."""
    then: str
    """How it is joined to the next. Under `set -e`, `;` is as good as `&&`."""
    changes_files: bool

    @property
    def is_idle(self) -> bool:
        """Whether it only prepares or looks."""
        is_quiet = verbs.prepares(self.command) or verbs.looks(self.command)
        return is_quiet and not (self.checks or self.changes_files)


@lru_cache(maxsize=512)
def steps_in(line: str, folder: str = "") -> tuple[Step, ...]:
    steps, pipeline, variables = list[Step](), list[Command](), dict[str, str]()
    folders: dict[tuple[int, ...], str] = {(): folder}
    pipefail = stops_on_error = is_stashed = False
    for written in commands_in(line):
        pipeline.append(command := _filled_in(written, variables))
        if command.then == "|":
            continue
        groups = command.groups
        here = next(
            folders[groups[:n]] for n in range(len(groups), -1, -1) if groups[:n] in folders
        )
        if command.program in ("cd", "pushd"):
            folders[groups] = _changed_to(here, command.words[-1])
        elif command.program == "set":
            pipefail = "+o" not in command.words and (pipefail or "pipefail" in command.words)
            for word in command.words:
                stops_on_error = word[0] == "-" if re.match(r"[-+]\w*e", word) else stops_on_error
        elif command.program in ("", "export"):
            given = (each.partition("=") for each in (*command.assignments, *command.words[1:]))
            variables |= {name: value for name, _, value in given if "$" not in value}
        elif verbs.git_verb(command) == "stash":
            is_stashed = not {"pop", "apply", "list", "show"}.intersection(command.words)
        at = next((at for at, each in enumerate(pipeline) if checks_in(each.words)), 0)
        main, filters = pipeline[at], tuple(pipeline[at + 1 :])
        is_inverted = any(each.is_negated for each in pipeline)
        steps.append(
            Step(
                main,
                # While the work is stashed, a check says nothing about it.
                () if is_stashed else tuple(checks_in(main.words)),
                here,
                filters,
                has_status=not is_inverted and (not filters or (pipefail and keep_all(filters))),
                then="&&" if stops_on_error and command.then == ";" else command.then,
                changes_files=any(verbs.changes_files(each, line) for each in pipeline),
            )
        )
        pipeline = []
    return tuple(steps)


def _changed_to(here: str, target: str) -> str:
    if target in ("-", "cd", "pushd") or target.startswith(("$", "`")):
        return here
    if target.startswith("~/"):
        # The home folder is not logged, but the session's folder is usually below it.
        home = re.match(r"/(?:home|Users)/[^/]+|/root\b", here)
        target = f"{home[0]}{target[1:]}" if home else f"/{target}"
    return posixpath.normpath(posixpath.join(here, target))


def keep_all(filters: tuple[Command, ...]) -> bool:
    """Whether they read to the end, pass the end on, and do not fail by themselves."""
    return all(each.program in ("tail", "tee", "cat") for each in filters)


def _filled_in(command: Command, variables: dict[str, str]) -> Command:
    if not variables or "$" not in command.text:
        return command

    def filled(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda m: variables.get(m[1] or m[2], m[0]), text)

    words = (
        part
        for word in command.words
        for part in (filled(word).split() if re.fullmatch(r"\$\w+", word) else [filled(word)])
    )
    return command._replace(words=tuple(words), text=filled(command.text))
