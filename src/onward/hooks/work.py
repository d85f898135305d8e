"""The part of a hook that opens the stores."""

from contextlib import closing

from onward.agents.hook_events import Event
from onward.agents.registry import agent_named
from onward.history import discovery
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories
from onward.privacy import refile
from onward.snapshots.store import SnapshotStore

_CATCH_UP_SECONDS = 1.5
_LOCK_TIMEOUT_SECONDS = 0.3
_BACKGROUND_SECONDS = 60


def _opened(event: Event, home: str | None, seconds: float) -> "closing[Caller]":
    caller = Caller(refile, home, event.folder, catch_up_seconds=seconds)
    caller.mentioned_logs[agent_named(event.agent).name] = event.transcript
    return closing(caller)


def brief(
    event: Event, home: str | None, after_compaction: bool, has_brief: bool
) -> tuple[str, str, bool]:
    """The text for the model, a line for the user, and whether logs are left to read."""
    from onward.brief.assembly import brief_at_start, recap

    with _opened(event, home, _CATCH_UP_SECONDS) as caller:
        caller.home.timeout = _LOCK_TIMEOUT_SECONDS
        discovery.catch_up(caller)
        caller.confine(None)
        budget = caller.home.config.brief.budget
        if after_compaction:
            made = recap(caller, Sessions.of(caller.home), Memories(caller), event.ref, budget)
        else:
            made = brief_at_start(
                caller, Sessions.of(caller.home), Memories(caller), event.ref, budget, has_brief
            )
    return "" if made.is_empty else made.text, made.summary, bool(made.behind)


def snapshot(event: Event, home: str | None, moment: int) -> None:
    from onward.snapshots.capture import take_snapshot

    with _opened(event, home, 0) as caller:
        if caller.place.project not in caller.home.projects.excluded():
            session = event.ref if event.session else None
            trigger = event.kind or "hook"
            take_snapshot(
                caller,
                Memories(caller),
                SnapshotStore.of(caller.home),
                event.agent,
                session,
                event.transcript or None,
                trigger,
                moment,
            )


def catch_up(event: Event, home: str | None) -> None:
    with _opened(event, home, _BACKGROUND_SECONDS) as caller:
        discovery.catch_up(caller)
