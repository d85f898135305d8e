"""Whether an error in a command line's output can be its own, told before any store is opened."""

from onward.shell import verbs
from onward.shell.steps import steps_in

_INTERRUPTED = (130, 143)
_SHOWS_NO_TEXT = ("ls", "which", "test", "[", "wc", "date", "git status", "git rev-parse")


def can_print_own_error(line: str, status: int | None) -> bool:
    """Not where it only shows text that mentions one. `status` is None where the host has none."""
    steps = steps_in(line)
    working = [each for each in steps if not each.is_idle]
    if status:
        return bool(working) and status not in _INTERRUPTED
    shown = (each.command for each in steps if each.is_idle and not verbs.prepares(each.command))
    if any(verbs.name_of(each) not in _SHOWS_NO_TEXT for each in shown):
        return False
    if status is None:
        return bool(working)
    # A pipe or a later command may have given its own status to the line.
    is_hidden = any(each.then != "&&" for each in steps[:-1] if not each.is_idle)
    return is_hidden or any(not each.has_status for each in working)
