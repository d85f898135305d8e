"""The id that a home goes by on a sync remote."""

import json
import os

from onward.base.hashes import stable_id
from onward.git.checkout import read_text


def machine_id(seed: str, home: str) -> str:
    """A home that is copied to another place becomes another machine."""
    return stable_id(seed, os.path.realpath(home))[:8]


def this_machine(home: str) -> str | None:
    try:
        return machine_id(json.loads(read_text(f"{home}/sync/state.json"))["seed"], home)
    except (ValueError, KeyError, TypeError):
        return None
