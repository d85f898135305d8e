"""The home's older copies of itself, which erasing and masking must reach too."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from onward.base.errors import EXPECTED, UNREADABLE, explained
from onward.base.files import remove_folder
from onward.home.caller import Caller
from onward.home.hook_state import HookState
from onward.home.location import AUTOMATIC_BACKUPS, STAGING


def in_kept_copies(caller: Caller, work: Callable[[Caller], object]) -> None:
    """What a restore put aside may be the only copy of other data, so it is never deleted."""
    for folder in sorted(Path(caller.home.path, AUTOMATIC_BACKUPS).glob("*/")):
        try:
            with closing(caller.at(folder, caller.cwd)) as kept:
                work(kept)
        except EXPECTED as error:
            if explained(error).code not in UNREADABLE and os.access(folder, os.W_OK):
                raise
            caller.warn(f"{folder} cannot be opened, and may still hold the text.")


def note_erased(caller: Caller, *scrubbed: bool) -> None:
    """Remove half-made copies of the home, and say what could not be cleared."""
    if not all(scrubbed):
        caller.warn("The text leaves the write-ahead log when readers finish.")
    HookState(caller.home.path).discard_briefs()
    for staged in Path(caller.home.path).glob(f"{STAGING}*"):
        remove_folder(staged)
    damaged = (name for name in os.listdir(caller.home.path) if name.endswith(".damaged"))
    if aside := [name for name in damaged if not name.startswith("projects.db")]:
        caller.warn(f"{aside[0]} in {caller.home.path} may still hold the text.")
