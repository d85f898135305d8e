"""Saving a handoff on purpose: a memory and a snapshot."""

from msgspec import structs

from onward.base import refs
from onward.brief.assembly import handoff_from_log
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.hook_state import HookState
from onward.memory.edits import Remembering
from onward.memory.memories import Memories
from onward.snapshots.capture import SavedHandoff, require_folder, take_snapshot
from onward.snapshots.store import SnapshotStore


def save_handoff(
    caller: Caller,
    memories: Memories,
    snapshots: SnapshotStore,
    text: str | None,
    todo: str | None,
    agent: str | None,
    session: str | None,
) -> SavedHandoff:
    require_folder(caller.place)
    source = title = None
    if text is None:
        catch_up(caller)
        source, title, text = handoff_from_log(caller, Sessions.of(caller.home), session)
        session = session or refs.split_message(source)[0]
    edits = Remembering(caller, memories)
    if todo:
        memories.check_not_replaced(edits.todo(todo))
    saved = edits.remember(
        text, type="handoff", title=title, source=source, agent=agent, session=session
    )
    if todo:
        edits.hand_on(todo)
    memories.reread()
    HookState(caller.home.path).await_snapshots()
    taken = take_snapshot(caller, memories, snapshots, saved.agent, saved.session, None, "handoff")
    return SavedHandoff(**structs.asdict(saved), snapshot=taken.ref)
