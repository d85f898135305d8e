"""A session that the person takes into another repository goes on there as a session of its own."""

import os

from onward.base import paths
from onward.git.checkout import find_checkout


def is_elsewhere(start: str, folder: str) -> bool:
    """Whether the folder is in another repository. Where one is gone, only the paths can tell."""
    here, there = (find_checkout(each) if os.path.isdir(each) else None for each in (start, folder))
    if here and there:
        return here.common_dir != there.common_dir and here.identity != there.identity
    if not there and os.path.isdir(folder):
        return False
    start, folder = here.root if here else start, there.root if there else folder
    return start not in paths.upwards(folder) and folder not in paths.upwards(start)
