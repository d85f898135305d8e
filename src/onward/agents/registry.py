"""The agents that Onward knows."""

from functools import cache

from onward.agents.aider import Aider
from onward.agents.claude import Claude
from onward.agents.claude_desktop import ClaudeDesktop
from onward.agents.cline import Cline
from onward.agents.codex import Codex
from onward.agents.contract import Agent
from onward.agents.copilot import Copilot
from onward.agents.cursor import Cursor
from onward.agents.gemini import Gemini
from onward.agents.opencode import OpenCode
from onward.agents.pi import Pi
from onward.base.errors import OnwardError, UsageError

_BUILT_IN = (Claude, Codex, Cursor, Gemini, OpenCode, Copilot, Pi, Aider, Cline, ClaudeDesktop)
_OTHER_NAMES = {"claude-code": "claude", "github-copilot": "copilot", "open-code": "opencode"}


@cache
def agents() -> dict[str, Agent]:
    return {kind.name: kind() for kind in _BUILT_IN}


def agent_name(typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split()).removesuffix("-cli")
    return _OTHER_NAMES.get(name, name)


def agent_named(typed: str) -> Agent:
    try:
        return agents()[agent_name(typed)]
    except KeyError:
        raise UsageError(f"Unknown agent {typed!r}. Choose from: {', '.join(agents())}.") from None


def label(name: str) -> str:
    return agents()[name].label if name in agents() else name


def recognise(path: str) -> Agent:
    """The agent that wrote a file, told by its shape."""
    from onward.agents.sample import Sample

    sample = Sample(path)
    # Claude Code last: it is known by fields that other logs have too.
    for agent in reversed(agents().values()):
        if agent.recognises(sample):
            return agent
    raise OnwardError("unknown_format", f"{path} is not a log that Onward reads ({readable()}).")


def readable() -> str:
    return ", ".join(each.label for each in agents().values() if type(each).read is not Agent.read)
