"""The agents that Onward knows."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from onward.agents.aider import Aider
from onward.agents.claude import Claude
from onward.agents.claude_desktop import ClaudeDesktop
from onward.agents.cline import Cline
from onward.agents.codex import Codex
from onward.agents.contract import Agent, Batch
from onward.agents.copilot import Copilot
from onward.agents.crush import Crush
from onward.agents.cursor import Cursor
from onward.agents.droid import Droid
from onward.agents.gemini import Gemini
from onward.agents.kilo import Kilo
from onward.agents.kimi import Kimi
from onward.agents.opencode import OpenCode
from onward.agents.pi import Pi
from onward.agents.plugins import plugins
from onward.agents.qwen import Qwen
from onward.agents.vscode import VSCode
from onward.base.errors import OnwardError, UsageError
from onward.home import diagnostics

if TYPE_CHECKING:
    from onward.agents.sample import Sample

_CHATS = {"chatgpt": "ChatGPT", "claude-ai": "Claude.ai"}
_BUILT_IN = (
    Claude,
    Codex,
    Cursor,
    Gemini,
    OpenCode,
    Copilot,
    Pi,
    Aider,
    Cline,
    VSCode,
    Droid,
    Qwen,
    Kimi,
    Kilo,
    Crush,
    ClaudeDesktop,
)
_OTHER_NAMES = {
    "qwen-code": "qwen",
    "kimi-code": "kimi",
    "kilo-code": "kilo",
    "claude-code": "claude",
    "github-copilot": "copilot",
    "open-code": "opencode",
    "vs-code": "vscode",
}


@cache
def agents() -> dict[str, Agent]:
    built_in: dict[str, Agent] = {kind.name: kind() for kind in _BUILT_IN}
    return built_in | {each.name: each for each in plugins().agents if each.name not in built_in}


def agent_name(typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split()).removesuffix("-cli")
    return _OTHER_NAMES.get(name, name)


def agent_named(typed: str) -> Agent:
    try:
        return agents()[agent_name(typed)]
    except KeyError:
        raise UsageError(f"Unknown agent {typed!r}. Choose from: {', '.join(agents())}.") from None


def label(name: str) -> str:
    return agents()[name].label if name in agents() else _CHATS.get(name, name)


def writer_of(sample: "Sample") -> Agent | None:
    # Claude Code last: it is known by fields that other logs have too.
    return next((each for each in reversed(agents().values()) if each.recognises(sample)), None)


def recognise(path: str) -> Agent:
    """The agent that wrote a file, told by its shape."""
    from onward.agents.sample import Sample

    if agent := writer_of(Sample(path)):
        return agent
    message = f"{path} is not a log of {readable()}. `onward import` reads other kinds."
    raise OnwardError("unknown_format", message)


class ReaderError(OnwardError):
    """A bug in a reader. Nothing that it was reading is stored or passed over."""

    def __init__(self, label: str, name: str, cause: Exception, is_ours: bool = True) -> None:
        whose = "Onward's" if is_ours else "its plugin's"
        super().__init__(
            "unreadable",
            f"The reader for {label} failed on {name} ({type(cause).__name__}). The fault is"
            f" {whose}, and nothing was passed over. ONWARD_DEBUG=1 shows where it lies.",
        )
        diagnostics.logger().warning(self.message, exc_info=cause)


def read_log(
    agent: Agent, path: str, bookmark: bytes | None, *, is_chosen: bool = False
) -> Iterator[Batch]:
    """A reader's own fault, perhaps in another package, costs this log and no other."""
    diagnostics.debug(f"Reading {path} as {agent.label}{' from its bookmark' if bookmark else ''}")
    try:
        yield from agent.read_chosen(path) if is_chosen else agent.read(path, bookmark)
    except (OSError, OnwardError):
        raise
    except MemoryError:
        raise OnwardError("too_large", f"There is not enough memory to read {path}.") from None
    except Exception as error:
        raise ReaderError(agent.label, path, error, type(agent) in _BUILT_IN) from error


def readable() -> str:
    return ", ".join(each.label for each in agents().values() if type(each).read is not Agent.read)
