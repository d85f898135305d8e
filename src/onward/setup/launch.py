"""The command that has an agent carry on."""

import os

from msgspec import Struct

from onward.agents.registry import agent_named, agents
from onward.base import brief_marks
from onward.base.errors import OnwardError, UsageError
from onward.base.refs import trunk
from onward.brief.assembly import build_brief
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.hook_state import HookState
from onward.memory.memories import Memories

_REQUEST = "Carry on with this work."
_BUDGET = 2_000


class Launch(Struct):
    agent: str
    command: list[str]
    cwd: str
    session: str | None
    resumed: bool
    """Whether it is the session's own agent, which then needs no brief."""
    brief_file: str | None = None
    """The private file that the command points to. The start hook gives the agent its text."""


def launch_for(caller: Caller, name: str, session: str | None) -> Launch:
    agent = agent_named(name)
    if agent.program is None:
        choices = ", ".join(each.name for each in agents().values() if each.program)
        raise UsageError(f"{agent.label} cannot be started with a prompt. Choose from: {choices}.")
    brief = build_brief(
        caller, Sessions.of(caller.home), Memories(caller), session, _BUDGET, full=True
    )
    if brief.is_empty:
        message = f"There is nothing to continue in {brief.project}. See `onward sessions`."
        raise OnwardError("not_found", message)
    ref = brief.handoff.session if brief.handoff else None
    if (stored := Sessions.of(caller.home).get(ref)) and (
        own := stored.session
    ).agent == agent.name:
        # An id is logged text, and must not be taken for an option.
        is_resumable = os.path.isfile(own.source) and own.native_id[0].isalnum() and not own.parent
        if is_resumable and (arguments := agent.resume_arguments(trunk(own.native_id))):
            folder = own.cwd if own.cwd and os.path.isdir(own.cwd) else caller.folder
            return Launch(agent.name, [agent.program, *arguments], folder, ref, True)
    file = HookState(caller.home.path).leave_brief(agent.name, caller.folder, brief.text)
    prompt = f"{_REQUEST} {brief_marks.pointer(file, ref and Sessions.of(caller.home).short(ref))}"
    return Launch(
        agent.name, [agent.program, *agent.start_arguments(prompt)], caller.folder, ref, False, file
    )
