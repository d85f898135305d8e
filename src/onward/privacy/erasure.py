"""Erasing memories and sessions from every file that holds something of them."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import apsw
from msgspec import Struct

from onward.base import times
from onward.base.refs import UnknownRefError, tidy, unmoved
from onward.history import erasure, records
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home import erasures, guards, hidden, intents
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.intents import Intent
from onward.home.location import default_home
from onward.lessons.erasure import erase_lost_lessons
from onward.lessons.ledger import Ledger
from onward.memory import shared_edits
from onward.memory.memories import Memories
from onward.memory.revision import Revision
from onward.memory.shared_files import Shared
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.privacy.hidden import refuse_message
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.search.labels import FeedbackStore
from onward.search.lookup import kind_of
from onward.search.semantic.erasure import erase_vectors

# A shorter text turns up in history by chance.
_TELLING_LENGTH = 12


class Forgotten(Struct):
    forgotten: list[str]


def forget(caller: Caller, ref: str, discard_mirror: Callable[[str], None]) -> Forgotten:
    """`discard_mirror` drops sync's copy of the remote, which holds the text too."""
    home, memory, again = caller.home, None, False
    home.reach.check_person()
    intent = Intent(intents.ERASE)
    with home.reach.hidden_too():
        try:
            if kind_of(home, ref) == "memory":
                memories = Memories(caller)
                memory = memories.resolve(ref)[1]
                intent.refs = [memory.memory]
                if isinstance(memory, Shared):
                    # Not the file's name, which is made of its title.
                    intent.path = os.fsencode(memories.folder_of(memory.project) or "")
            else:
                sessions = Sessions.of(home)
                refuse_message(sessions, ref)
                catch_up(caller)
                intent.refs = hidden.below(home.history, [sessions.resolve(ref).session.ref])
        except UnknownRefError:
            intent.refs, again = erased_before(caller, ref), True
            if len(intent.refs) != 1:
                raise
        erased = erase(caller, intent, discard_mirror, again)
        if memory:
            warn_of_copies(caller, memory)
        elif not again:
            _warn_of_other_parts(caller, intent.refs[0])
    if home.config.hub.url:
        caller.warn("If it was sent to the hub, the next `onward hub push` removes it there.")
    return Forgotten(erased)


def erased_before(caller: Caller, typed: str) -> list[str]:
    stores = MemoryStore.all_of(caller.home)
    gone = {*caller.just_erased, *records.tombstones(caller.home.history)}
    gone.update(ref for store in stores for ref in store.tombstones())
    gone.update(erasures.load(caller.home.path).withdrawn)
    begun = intents.pending(caller.home.path)
    gone.update(ref for each in begun if each.kind == intents.ERASE for ref in each.refs)
    if (start := tidy(typed)) in gone:
        return [start]
    found = [ref for ref in gone if start and start in (ref[: len(start)], _bare(ref, len(start)))]
    # A subagent's ref may begin with its parent's.
    return [ref for ref in found if not any(ref != each and ref.startswith(each) for each in found)]


def _bare(ref: str, length: int) -> str:
    return (ref.partition(":")[2] or ref.removeprefix("m-"))[:length]


def erase(
    caller: Caller, intent: Intent, discard_mirror: Callable[[str], None], again: bool = False
) -> list[str]:
    """Record the erasure in each home that it reaches, and carry it out."""
    with ExitStack() as stack:
        for home in dict.fromkeys((caller.home.path, caller.home.shared_path)):
            again = again or intent in intents.pending(home)
            stack.enter_context(intents.recorded(home, intent))
        return carry_out(caller, intent, discard_mirror, again)


@contextmanager
def recorded_for_sync(caller: Caller, refs: list[str]) -> Iterator[None]:
    """It never waits for its turn, since whoever has that may be waiting for sync to end."""
    home, intent = caller.home.path, Intent(intents.ERASE, refs)
    with ExitStack() as stack, caller.home.reach.hidden_too():
        if refs:
            with suppress(apsw.BusyError):
                stack.enter_context(intents.turn(home, intent.kind, timeout=0))
            intents.begin(home, intent)
        yield
        intents.end(home, intent)
    caller.home.reach.refresh()


def carry_out(
    caller: Caller, intent: Intent, discard_mirror: Callable[[str], None], again: bool
) -> list[str]:
    """With `again`, an earlier attempt may have deleted rows and left their text in the files."""
    with caller.home.reach.hidden_too():
        erased = intent.refs
        if intent.projects:
            caller.home.projects.set_excluded(intent.projects[0], True)
            _erase_project(caller, intent.projects, intent.refs)
        elif erased[0].startswith("m-"):
            if intent.path:
                _withdraw(caller, os.fsdecode(intent.path), erased[0])
            forget_memories(caller, erased)
        else:
            erased = list(dict.fromkeys(erased + forget_sessions(caller, erased)))
        if again:
            scrub_everywhere(caller, erased)
    for db in (caller.home.history, *caller.home.memory):
        guards.reconcile(db)
    discard_mirror(caller.home.shared_path)
    return erased


def _withdraw(caller: Caller, root: str, ref: str) -> None:
    if os.path.isdir(root):
        with closing(caller.at(caller.home.path, root, root)) as there:
            memories = Memories(there)
            with there.home.reach.hidden_too():
                if memory := memories.shared(there.place.project).get(ref):
                    with erasures.changing(caller.home.path) as record:
                        record.withdrawn.add(ref)
                    shared_edits.withdraw(caller, memories, memory)


def scrub_everywhere(caller: Caller, erased: list[str]) -> None:
    home = caller.home
    vectors = erase_vectors(caller, erased, erased)
    note_erased(caller, erasure.scrub(home.history), home.memory[0].scrub(), vectors)
    in_kept_copies(caller, lambda kept: scrub_everywhere(kept, erased))
    if home.is_local:
        with closing(caller.at(default_home(), caller.cwd)) as default:
            scrub_everywhere(default, erased)


def sessions_of(home: Home, names: list[str]) -> list[str]:
    """Of the project that has these names, in this home or another."""
    known_as = {each for name in names for each in home.projects.names(name)}
    return Sessions.of(home).refs_in(sorted(known_as))


def _erase_project(caller: Caller, names: list[str], sessions: list[str]) -> None:
    """It leaves no tombstones. Memories and docs cannot be read again from a log, so they stay."""
    with erasures.changing(caller.home.path) as record:
        record.projects |= dict.fromkeys(names, times.now())
        record.unsent.update(names)
    forget_sessions(caller, sorted({*sessions, *sessions_of(caller.home, names)}), block=False)
    in_kept_copies(caller, lambda kept: forget_sessions(kept, sessions_of(kept.home, names), False))
    if caller.home.is_local:
        with closing(caller.at(caller.home.shared_path, caller.cwd)) as default:
            _erase_project(default, names, [])
            caller.warn(*default.warnings)


def forget_memories(caller: Caller, refs: list[str]) -> None:
    FeedbackStore.of(caller.home).erase(refs)
    Ledger.of(caller.home).erase(refs)
    store = MemoryStore.of(caller.home)
    held = [ref for ref in refs if store.holds(ref)]
    for ref in held:
        store.forget(ref)
    note_erased(caller, not held or store.db.scrub(), erase_vectors(caller, [], refs))
    in_kept_copies(caller, lambda kept: forget_memories(kept, refs))
    if caller.home.is_local:
        # A local home began as a copy, so the default home may hold them too.
        with closing(caller.at(default_home(), caller.cwd)) as default:
            forget_memories(default, refs)
            caller.warn(*default.warnings)


def forget_sessions(caller: Caller, refs: list[str], block: bool = True) -> list[str]:
    """Returns the refs erased, with subagents and the handoffs that were built from them."""
    erased = erasure.forget(caller.home.history, refs, block=block)
    gone = list(dict.fromkeys(refs + erased))  # An attempt that stopped has erased some already.
    was_named = FeedbackStore.of(caller.home).erase(gone) | Ledger.of(caller.home).erase(gone)
    if was_named | erase_lost_lessons(caller):
        note_erased(caller, FeedbackStore.of(caller.home).db.scrub())
    note_erased(caller, erasure.scrub(caller.home.history), erase_vectors(caller, gone, []))
    in_kept_copies(caller, lambda kept: forget_sessions(kept, refs, block))
    if caller.home.is_local:
        with closing(caller.at(default_home(), caller.cwd)) as default:
            in_kept_copies(default, lambda kept: forget_sessions(kept, refs, block))
            if erasure.forget(default.home.history, refs, block=block):
                note_erased(
                    default, erasure.scrub(default.home.history), erase_vectors(default, erased, [])
                )
                caller.warnings += default.warnings
    drawn = [
        each
        for each in MemoryStore.of(caller.home).current(None, STATUSES)
        if (each.source or "").partition("/")[0] in gone
    ]
    copies = [each.memory for each in drawn if each.type == "handoff" and each.source in gone]
    if copies:
        forget_memories(caller, copies)
    if kept := [each.memory for each in drawn if each.memory not in copies]:
        caller.warn(f"Memories that were saved from it stay: {', '.join(kept[:10])}.")
    return erased + copies


def _warn_of_other_parts(caller: Caller, ref: str) -> None:
    sessions, whole = Sessions.of(caller.home), unmoved(ref)
    parts = [each.session.ref for each in sessions.parts(whole) if each.session.ref != ref]
    if parts:
        names = ", ".join(map(sessions.short, parts))
        caller.warn(f"Its work in another repository stays: {names}. Forget that too?")


def warn_of_copies(caller: Caller, memory: Revision) -> None:
    is_telling = len(memory.content) >= _TELLING_LENGTH
    if is_telling and (held := erasure.sessions_holding(caller.home.history, memory.content)):
        names = ", ".join(map(Sessions.of(caller.home).short, held[:10]))
        caller.warn(f"The same text was also said in {names}. Forget that too?")
