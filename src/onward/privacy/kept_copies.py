"""The home's older copies of itself, which erasing and masking must reach too."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from onward.base.errors import EXPECTED
from onward.base.files import remove_folder
from onward.home.hook_state import HookState
from onward.home.location import AUTOMATIC_BACKUPS, STAGING
from onward.stores import Stores


def in_kept_copies(stores: Stores, work: Callable[[Stores], object]) -> None:
    """What a restore put aside may be the only copy of other data, so it is never deleted."""
    for folder in sorted(Path(stores.home, AUTOMATIC_BACKUPS).glob("*/")):
        try:
            with closing(Stores(folder, stores.cwd)) as kept:
                work(kept)
        except EXPECTED:
            stores.warn(f"{folder} cannot be opened, and may still hold the text.")


def note_erased(stores: Stores, *scrubbed: bool) -> None:
    """Remove half-made copies of the home, and say what could not be cleared."""
    if not all(scrubbed):
        stores.warn("The text leaves the write-ahead log when readers finish.")
    HookState(stores.home).discard_briefs()
    for staged in Path(stores.home).glob(f"{STAGING}*"):
        remove_folder(staged)
    if aside := [name for name in os.listdir(stores.home) if name.endswith(".damaged")]:
        stores.warn(f"{aside[0]} in {stores.home} may still hold the text.")
