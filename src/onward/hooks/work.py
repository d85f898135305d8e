"""The part of a hook that opens the stores."""

from contextlib import closing

from onward.agents.hook_events import Event
from onward.agents.registry import agent_named
from onward.stores import Stores

_CATCH_UP_SECONDS = 1.5
_LOCK_TIMEOUT_SECONDS = 0.3
_BACKGROUND_SECONDS = 60


def _opened(event: Event, home: str | None, seconds: float) -> "closing[Stores]":
    stores = Stores(home, event.folder, catch_up_seconds=seconds)
    stores.mentioned_logs[agent_named(event.agent).name] = event.transcript
    return closing(stores)


def brief(
    event: Event, home: str | None, after_compaction: bool, has_brief: bool
) -> tuple[str, str, bool]:
    """The text for the model, a line for the user, and whether logs are left to read."""
    from onward.brief.assembly import brief_at_start, recap

    with _opened(event, home, _CATCH_UP_SECONDS) as stores:
        stores.timeout = _LOCK_TIMEOUT_SECONDS
        stores.catch_up()
        stores.confine(None)
        budget = stores.config.brief.budget
        if after_compaction:
            made = recap(stores, event.ref, budget)
        else:
            made = brief_at_start(stores, event.ref, budget, has_brief)
    return "" if made.is_empty else made.text, made.summary, bool(made.behind)


def snapshot(event: Event, home: str | None, moment: int) -> None:
    from onward.snapshots.capture import take_snapshot

    with _opened(event, home, 0) as stores:
        if stores.place.project not in stores.projects.excluded():
            session = event.ref if event.session else None
            trigger = event.kind or "hook"
            take_snapshot(stores, event.agent, session, event.transcript or None, trigger, moment)


def catch_up(event: Event, home: str | None) -> None:
    with _opened(event, home, _BACKGROUND_SECONDS) as stores:
        stores.catch_up()
