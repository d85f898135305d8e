"""Dropping the refs of lessons that went with an erased session."""

from onward.home.caller import Caller
from onward.lessons.ledger import Ledger

_LEARNING_SECONDS = 2


def erase_lost_lessons(caller: Caller) -> bool:
    """From the ledger, those that no remaining session bears out. Whether there were any."""
    from onward.lessons.library import Library

    ledger, lost = Ledger.of(caller.home), set[str]()
    for project, given in ledger.lessons().items():
        library = Library(caller, caller.home.projects.canonical(project))
        library.learn(_LEARNING_SECONDS)
        lost |= given - library.every_ref()
    return bool(lost) and ledger.erase(sorted(lost))
