"""A command line as the steps that it takes: where each runs, and whose status is the line's."""

import re
from functools import lru_cache
from typing import NamedTuple

from onward.shell import verbs
from onward.shell.checks import Check, checks_in
from onward.shell.folders import TEMPORARY, is_within, placed_in
from onward.shell.parser import Command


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
    steps, pipeline = list[Step](), list[Command]()
    pipefail = stops_on_error = is_stashed = False
    for command, here, _ in placed_in(line, folder or "."):
        pipeline.append(command)
        if command.then == "|":
            continue
        if command.program == "set":
            pipefail = "+o" not in command.words and (pipefail or "pipefail" in command.words)
            for word in command.words:
                stops_on_error = word[0] == "-" if re.match(r"[-+]\w*e", word) else stops_on_error
        elif verbs.git_verb(command) == "stash":
            is_stashed = not {"pop", "apply", "list", "show"}.intersection(command.words)
        at = next((at for at, each in enumerate(pipeline) if checks_in(each.words)), 0)
        main, filters = pipeline[at], tuple(pipeline[at + 1 :])
        checks = (each for each in checks_in(main.words) if not _is_scrap(each, folder))
        is_inverted = any(each.is_negated for each in pipeline)
        steps.append(
            Step(
                main,
                # While the work is stashed, a check says nothing about it.
                () if is_stashed else tuple(checks),
                folder if here in (None, ".") else str(here),
                filters,
                has_status=not is_inverted and (not filters or (pipefail and keep_all(filters))),
                then="&&" if stops_on_error and command.then == ";" else command.then,
                changes_files=any(verbs.changes_files(each, line) for each in pipeline),
            )
        )
        pipeline = []
    return tuple(steps)


def _is_scrap(check: Check, folder: str) -> bool:
    """Whether it checks only temporary files that are no part of the project."""
    return bool(check.targets) and all(
        re.match(TEMPORARY, path) and not (folder and is_within(path, folder))
        for path in check.targets
    )


def keep_all(filters: tuple[Command, ...]) -> bool:
    """Whether they read to the end, pass the end on, and do not fail by themselves."""
    return all(each.program in ("tail", "tee", "cat") for each in filters)
