"""The command that has an agent carry on."""

import os
import re

from msgspec import Struct

from onward.agents.registry import agent_named, agents
from onward.base import brief_marks
from onward.base.errors import OnwardError, UsageError
from onward.base.refs import trunk
from onward.brief.assembly import Brief, build_brief, fits_a_hook, for_a_hook
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.config import UNFINISHED_BUDGET
from onward.home.hook_state import HookState
from onward.memory.memories import Memories
from onward.setup import brief_file

_REQUEST = "Carry on with this work."
# An id is logged text. It must not be taken for an option, nor for a command by a `.cmd` shim.
_INERT_ID = re.compile(r'[^\W_][^&|<>^%!"\r\n]*')
_SHORT_BUDGET = 500
_READ_ON = (
    "This is only the short form. Before anything else, read all {total} lines of the long form,"
    " {lines} at a time, from {file}. Use the shell if your read tool cannot open it."
)


class Launch(Struct):
    agent: str
    command: list[str]
    cwd: str
    session: str | None
    resumed: bool
    """Whether it is the session's own agent, which then needs no brief."""
    brief_file: str | None = None
    """The private file that the command points to. The start hook gives it, or a short form."""


def launch_for(
    caller: Caller, sessions: Sessions, name: str, session: str | None, budget: int | None
) -> Launch:
    agent = agent_named(name)
    if agent.program is None:
        choices = ", ".join(each.name for each in agents().values() if each.program)
        raise UsageError(f"{agent.label} cannot be started with a prompt. Choose from: {choices}.")

    def made(tokens: int) -> Brief:
        return build_brief(caller, sessions, Memories(caller), session, tokens, full=True)

    brief = made(budget := UNFINISHED_BUDGET if budget is None else budget)
    if brief.is_empty:
        message = f"There is nothing to continue in {brief.project}. See `onward sessions`."
        raise OnwardError("not_found", message)
    ref = brief.handoff.session if brief.handoff else None
    if (stored := sessions.get(ref)) and (own := stored.session).agent == agent.name:
        is_resumable = (
            os.path.isfile(own.source) and _INERT_ID.fullmatch(own.native_id) and not own.parent
        )
        if (
            is_resumable
            and not own.owner
            and (arguments := agent.resume_arguments(trunk(own.native_id)))
        ):
            folder = own.cwd if own.cwd and os.path.isdir(own.cwd) else caller.folder
            return Launch(agent.name, [agent.program, *arguments], folder, ref, True)
    state, short = HookState(caller.home.path), ref and sessions.short(ref)
    if budget <= UNFINISHED_BUDGET:
        brief = for_a_hook(brief, made)
    whole = brief_file.with_short_lines(brief.text)
    file = state.keep_brief(whole)
    lines, injected = None, brief.text
    if not fits_a_hook(brief):
        lines = brief_file.lines_at_a_time(whole)
        note = _READ_ON.format(file=file, total=whole.count("\n"), lines=lines)
        closing = f"{brief_marks.CLOSING}\n"
        injected = f"{made(_SHORT_BUDGET).text.removesuffix(closing)}{note}\n\n{closing}"
    state.leave_brief(agent.name, caller.folder, state.keep_brief(injected) if lines else file, ref)
    prompt = f"{_REQUEST} {brief_marks.pointer(file, short, lines)}"
    return Launch(
        agent.name, [agent.program, *agent.start_arguments(prompt)], caller.folder, ref, False, file
    )
