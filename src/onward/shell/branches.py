"""Which branch a command line leaves its checkout on."""

import re
from typing import NamedTuple

from onward.shell.parser import commands_in

_CREATES = {"-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"}
_NAMES_NO_BRANCH = {"--", "-d", "--detach", "-p", "--patch", "-h", "--help"}
_SWITCHED = r"(?m)^(?:Switched to (?:a new |and reset )?branch|Reset branch) '(\S{1,200})'"


class Switch(NamedTuple):
    if_passed: str | None
    """The branch, where an exit status of 0 is enough to tell. Otherwise git's output tells."""


def switch_in(line: str, folder: str | None) -> Switch | None:
    """The line's last `git switch` or `git checkout` before it leaves the folder."""
    if "git" not in line or not ("switch" in line or "checkout" in line):
        return None
    found = None
    commands = commands_in(line)
    for at, command in enumerate(commands):
        words = command.words
        if command.program in ("cd", "pushd") and words[-1].rstrip("/") != folder:
            break
        if words[1:3] == ("-C", folder):
            words = words[:1] + words[3:]
        if command.program != "git" or words[1:2] not in (("switch",), ("checkout",)):
            continue
        if _NAMES_NO_BRANCH.isdisjoint(words):
            decides_status = all(each.then == "&&" for each in commands[at:-1])
            may_be_skipped = at > 0 and commands[at - 1].then == "||"
            found = Switch(_named(words) if decides_status and not may_be_skipped else None)
    return found


def _named(words: tuple[str, ...]) -> str | None:
    plain = [word for word in words[2:] if word not in ("-q", "--quiet")]
    if len(plain) > 1 and plain[0] in _CREATES:
        name = plain[1]
    else:
        # What `git checkout` is given may be a file or a commit.
        name = plain[0] if words[1] == "switch" and len(plain) == 1 else ""
    return name if re.fullmatch(r"\w[\w./+@#-]{0,199}", name) else None


def branch_after(switch: Switch, output: str, exit: int | None) -> str | None:
    if exit == 0 and switch.if_passed:
        return switch.if_passed
    return next(reversed(re.findall(_SWITCHED, output)), None)
