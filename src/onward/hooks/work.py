"""The part of a hook that opens the stores."""

from contextlib import closing

from onward.agents.hook_events import Event
from onward.agents.registry import agent_named
from onward.history import discovery
from onward.home.caller import Caller
from onward.privacy import refile

_BACKGROUND_SECONDS = 60


def opened(event: Event, home: str | None, seconds: float) -> "closing[Caller]":
    caller = Caller(refile, home, event.folder, catch_up_seconds=seconds)
    caller.mentioned_logs[agent_named(event.agent).name] = event.transcript
    return closing(caller)


def snapshot(event: Event, home: str | None, moment: int) -> None:
    from onward.memory.memories import Memories
    from onward.snapshots.capture import take_snapshot
    from onward.snapshots.store import SnapshotStore

    with opened(event, home, 0) as caller:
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
    from threading import Event as Stop

    from onward.daemon.masks import mask_stored
    from onward.lessons.library import learn_latest

    with opened(event, home, _BACKGROUND_SECONDS) as caller:
        discovery.catch_up(caller)
        mask_stored(caller)
        discovery.read_backlog(caller, Stop().wait)
        learn_latest(caller)
