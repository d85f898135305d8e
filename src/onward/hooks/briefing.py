"""Which brief a session is due, by what earlier hooks and `continue` have left for it."""

from collections.abc import Callable
from contextlib import suppress

from onward.agents.registry import agent_named
from onward.base import deadline
from onward.base.brief_marks import OPENING, split_brief
from onward.base.errors import EXPECTED
from onward.home.hook_state import HookState
from onward.hooks.reply import Reply


def brief(
    reply: Reply,
    home: str | None,
    state: HookState,
    after_compaction: bool,
    seconds: float,
    note_fault: Callable[[BaseException], None],
) -> bool:
    """Put the brief in the reply. Returns whether there is work left for the background."""
    event, faults = reply.event, []
    session = event.agent, event.session
    stage = state.stage(*session)
    is_new = not (after_compaction or event.is_resumed)
    if is_new and stage == "handed over":
        return False
    left = state.claim_brief(event.agent, event.folder) if is_new else ""
    is_pasted = OPENING in event.prompt
    # A prompt that points to a brief has the agent read it, if this gives none.
    if is_new and (left or is_pasted or split_brief(event.prompt)[0]):
        reply.brief = "" if is_pasted else left
        reply.summary = "Onward: the brief from `onward continue`."
        state.set_stage(*session, "handed over" if event.session else "briefed")
        _record(reply, home)
        return False
    stage = "briefed" if stage == "handed over" else stage
    if after_compaction or stage != "briefed":
        # Copilot runs its prompt hook while this one is still at work.
        state.set_stage(*session, "compacted" if after_compaction else "briefing")

    def noted(error: BaseException) -> None:
        faults.append(error)
        note_fault(error)

    with deadline.within(seconds):
        from onward.hooks import start

        agent = agent_named(event.agent)
        has_brief = stage == "briefed" and agent.keeps_brief
        asked = state.claim_session(event.agent, event.folder) if is_new else None
        is_relayed = bool(reply.hand_over)
        made = start.brief(event, home, after_compaction, has_brief, noted, asked, is_relayed)
    reply.summary, reply.notice = made.summary, made.notice
    reply.brief = agent.hook_context(made.text, event, state)
    _record(reply, home)
    if made.text or not (faults or made.is_partial):
        state.set_stage(*session, "briefed")
    return made.is_behind


def _record(reply: Reply, home: str | None) -> None:
    """The brief is given whether or not the ledger can be written."""
    if reply.brief:
        from onward.hooks.work import opened
        from onward.lessons.ledger import note_brief

        if reply.hand_over:
            reply.hand_over()
        with suppress(*EXPECTED), deadline.within(0.3), opened(reply.event, home, 0) as caller:
            note_brief(caller, reply.event.ref, reply.brief)
