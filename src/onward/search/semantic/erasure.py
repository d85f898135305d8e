"""Erasing the vectors of what was forgotten."""

from onward.base.errors import EXPECTED, explained
from onward.home.caller import Caller
from onward.search.passages import unforked
from onward.search.semantic import store


def erase_vectors(caller: Caller, sessions: list[str], memories: list[str]) -> bool:
    """Call once these refs are forgotten. False if a reader put part of it off."""
    home = caller.home
    if not store.exists(home.path):
        return True
    kept = unforked(home.history, sessions)
    try:
        return store.erase(home.vectors, kept, memories)
    except EXPECTED as error:
        if explained(error).code != "damaged":
            raise
    home.discard_vectors()
    caller.warn("vectors.db was damaged, and is emptied. `onward embed` refills it.")
    return True
