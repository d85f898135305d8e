"""Agents that other packages add."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from onward.agents.contract import Agent

GROUP = "onward.agents"


class Plugins(NamedTuple):
    agents: list[Agent]
    problems: list[str]


@cache
def plugins() -> Plugins:
    found = Plugins([], [])
    if not any(map(_has_plugin, sys.path)):
        return found
    from importlib.metadata import entry_points

    for entry in entry_points(group=GROUP):
        try:
            agent = entry.load()()
            if not (isinstance(agent, Agent) and re.fullmatch(r"[a-z0-9-]+", agent.name)):
                raise TypeError("it must be a subclass of Agent with a name in lower case")
            found.agents.append(agent)
        except Exception as error:
            found.problems.append(f"The agent {entry.value} was not loaded: {error}.")
    return found


def _has_plugin(folder: str) -> bool:
    """Asking `importlib.metadata` would add 40 ms to every command and hook."""
    with suppress(OSError):
        for name in os.listdir(folder or "."):
            if name.endswith((".dist-info", ".egg-info")):
                path = os.path.join(folder, name, "entry_points.txt")
                with suppress(OSError), open(path, "rb") as file:
                    if GROUP.encode() in file.read():
                        return True
    return False
