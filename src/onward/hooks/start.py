"""The brief for a hook: as much of it as can be had in time, whatever is slow or broken."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from onward.agents.hook_events import Event
from onward.base import deadline
from onward.base.errors import EXPECTED, OnwardError, explained
from onward.brief.assembly import Brief, brief_at_start, for_a_hook, recap
from onward.brief.latest import recent_sessions
from onward.history import discovery
from onward.history.changes import Changes
from onward.history.sessions import Sessions
from onward.home import config, rechecks
from onward.home.caller import Caller
from onward.hooks.reply import Declined
from onward.hooks.work import opened
from onward.lessons.library import Library
from onward.memory.memories import Memories

_LOCK_SECONDS = 0.3
_RECAP_BUDGET = 1_500
# With more changed logs than this, reading them in order may never reach this project's.
_FEW_LOGS = 20
# Whoever needs lessons next learns from this many in passing.
_FEW_MESSAGES = 1_000


class Start(NamedTuple):
    text: str
    summary: str
    is_behind: bool
    is_partial: bool
    notice: str | None = None


def brief(
    event: Event,
    home: str | None,
    after_compaction: bool,
    has_brief: bool,
    note_fault: Callable[[BaseException], None],
    asked: tuple[str, int] | None = None,
    is_relayed: bool = False,
) -> Start:
    with opened(event, home, 0) as caller:
        may_read_logs = _settle_config(caller, note_fault)

        if (configured := caller.home.config.brief.budget) == 0:
            return Start("", "", False, False)

        def made(sessions: Sessions) -> Brief:
            stores = caller, sessions, Memories(caller)

            def within(budget: int | None) -> Brief:
                if after_compaction:
                    return recap(*stores, event.ref, budget or _RECAP_BUDGET)
                is_cleared = event.source == "clear"
                return brief_at_start(*stores, event.ref, budget, has_brief, is_cleared, asked)

            least = _RECAP_BUDGET if after_compaction else 0
            return for_a_hook(within(configured and max(configured, least)), within)

        try:
            found = made(_sessions(caller, event, after_compaction, may_read_logs))
        except EXPECTED as error:
            from onward.history.preview import empty_history

            note_fault(error)
            # Memories do without history. Not so the other way: `memory.db` says what is hidden.
            caller.home.history = empty_history(caller.home)
            caller.unread.append("sessions")
            if not caller.home.reach.is_confined:
                caller.confine(None, is_wide=False)
            found = made(Sessions.of(caller.home))
            return Start("" if found.is_empty else found.text, found.summary, False, True)
        is_due, notice = False, None
        with suppress(*EXPECTED):
            is_due = rechecks.is_due(caller.home) or Library(caller).backlog > _FEW_MESSAGES
            caller.home.memory[0].timeout = _LOCK_SECONDS
            if is_relayed and rechecks.having(caller.home.memory[0], rechecks.FOUND):
                raise Declined  # The notice is given only once, and must not be lost on the way.
            notice = None if found.is_empty else rechecks.notice(caller.home)
    if found.is_empty and caller.unread:
        note_fault(OnwardError("busy", f"It could not read {', '.join(caller.unread)} in time."))
    is_partial = bool(found.behind or caller.unread)
    text = "" if found.is_empty else found.text
    return Start(text, found.summary, bool(found.behind) or is_due, is_partial, notice)


def _settle_config(caller: Caller, note_fault: Callable[[BaseException], None]) -> bool:
    """Whether it is known which logs may be read."""
    try:
        discovery.checked_config(caller.home)
    except EXPECTED as error:
        note_fault(error)
        try:
            caller.home.config = config.load(caller.home.path, only_logs=True)
            discovery.checked_config(caller.home)
        except (OnwardError, OSError):
            caller.home.config = config.Config()
            caller.unread.append("the latest logs")
            return False
    return True


def _catch_up(caller: Caller, changes: Changes | None = None) -> None:
    caller.catch_up_seconds, caller.home.history.timeout = deadline.share() / 2, _LOCK_SECONDS
    discovery.catch_up(caller, changes)


def _sessions(caller: Caller, event: Event, only_own: bool, may_read_logs: bool) -> Sessions:
    home = caller.home
    changes = discovery.changes_for(caller) if may_read_logs else Changes([], [])
    changed = changes.changed
    caller.note_behind(len(changed))
    if 0 < len(changed) <= _FEW_LOGS:
        _catch_up(caller, changes)
    stores = [Sessions.of(home)]
    if caller.behind:
        from onward.history.preview import preview

        try:
            if db := preview(caller, changed):
                stores.append(Sessions(db, home.projects))
            elif len(changed) > _FEW_LOGS:
                _catch_up(caller)
        except EXPECTED as error:
            if explained(error).code != "busy":
                raise
    caller.confine(None, is_wide=False)

    def latest(sessions: Sessions) -> str:
        found = [] if only_own else recent_sessions(caller, sessions, event.ref, True)
        if (own := sessions.get(event.ref)) and (only_own or sessions.last(own, "reply")):
            found.append(own)
        return max((each.session.updated_at or "" for each in found), default="")

    return max(stores, key=latest) if len(stores) > 1 else stores[0]
