"""Re-filing what was written in a checkout, once that checkout belongs to another project.

A departure stays unsettled until every store has followed it, so an interrupted one is finished
by the next command.
"""

import json
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from onward.base import paths, times
from onward.base.hashes import stable_id
from onward.docs import split
from onward.docs.sets import DocSet, all_sets
from onward.history import moves as history_moves
from onward.home import ledger
from onward.home.caller import Caller
from onward.home.config_edits import change
from onward.home.folder import Home
from onward.home.locks import locked
from onward.home.machine import this_machine
from onward.home.project_names import Departure, Move
from onward.memory import moves as memory_moves
from onward.memory.store import MemoryStore
from onward.memory.vocabulary import STATUSES
from onward.snapshots import moves as snapshot_moves
from onward.snapshots.store import SnapshotStore

DOCS = "doc:"
_ELSEWHERE: tuple[str | None, bool] = (None, True)


class Record(NamedTuple):
    ref: str
    project: str
    writer: str | None
    """The digest of the checkout, or other folder, that it was written in."""
    is_placed: bool = True
    """False if any clone may have written it, as with a worktree that was deleted unseen."""
    at: int | None = None
    """Given where only its folder says who wrote it."""


def settle(caller: Caller) -> None:
    registry = caller.home.projects
    with locked(caller.home.path, "departures", timeout=60):
        unsettled = registry.unsettled()
        for number, departure in unsettled:
            new = registry.canonical(departure.new)
            if departure.checkout:
                names = json.loads(departure.names)
                for docs in all_sets(caller.home.path):
                    if docs.record.project in names and docs.record.project != new:
                        _part_docs(caller.home, docs, departure.checkout, new)
                own = [each for each in _records(caller.home, names) if _goes_with(departure, each)]
                moved = [each for each in own if each.project != new]
                _carry_sync_choice(caller, departure)
            else:
                moved = _records(caller.home, registry.names(new))
            _move(caller.home, moved, departure.old, new)
            registry.settled(number)
        follow_renames(caller.home)
        for old in {each.old for _, each in unsettled if each.checkout and each.old}:
            if (heir := registry.heir_of(old)) not in (None, old) and not registry.alias(old):
                caller.warn(
                    f"What was written in {old} by other checkouts stays there until they"
                    f" become {heir} too. If it was renamed:"
                    f" {shlex.join(['onward', 'project', 'merge', old, heir or ''])}"
                )


def _part_docs(home: Home, docs: DocSet, checkout: str, new: str) -> None:
    """A set that was also written outside `new` stays, and the checkout that leaves gets a copy."""
    places = {each.worktree: each for each in home.projects.places()}

    def leaves(worktree: str) -> bool:
        return worktree in places and places[worktree].project == new

    writers = split.writers(docs)
    others = [places[each].owner for each in sorted(writers & places.keys()) if not leaves(each)]
    others = list(map(stable_id, others))
    this = this_machine(home.path) if (synced := docs.shared.refs("refs/synced")) else None
    others += ["elsewhere"] * any(each.split("/")[1] != this for each in synced)
    first = min(docs.record.chosen, key=docs.record.chosen.__getitem__, default="")
    starter = docs.record.checkout or (stable_id(places[first].owner) if first in places else None)
    joining = {stable_id(each.owner) for each in places.values() if each.project == new}
    if starter in joining and not others:
        if starter == stable_id(checkout):
            split.let_go(docs, lambda each: each in places and not leaves(each))
    elif starter in joining or any(map(leaves, writers)):
        split.branch_off(docs, new, stable_id(checkout), leaves)
        docs.record.checkout = others[0] if starter in joining else starter
        docs.save()


def follow_renames(home: Home) -> None:
    """The rest follows a remote that was left, unless some of it is another checkout's."""
    registry = home.projects
    with registry.db.writing():
        renamed = registry.follow_renames(lambda old: _has_other_writers(home, old))
    for old in renamed:
        # Other machines learn of a rename only record by record.
        _move(home, _records(home, [old]), old, registry.canonical(old))


def _has_other_writers(home: Home, old: str) -> bool:
    leavers = set(map(stable_id, home.projects.departed_from(old)))
    # With no remote to clone from, whatever else is there was merged in by a person.
    rest = () if paths.is_absolute(old) else _records(home, [old])
    return any(each.is_placed and each.writer not in leavers for each in rest)


def _move(home: Home, records: list[Record], old: str, new: str) -> None:
    earlier, now = home.projects.moves(), times.now()
    moves = [
        Move(
            each.ref,
            old or each.project,
            new,
            max(now, earlier[each.ref].at + 1 if each.ref in earlier else 0),
        )
        for each in records
    ]
    home.projects.note_moves(moves)
    apply(home, moves)


def _goes_with(departure: Departure, record: Record) -> bool:
    if record.writer == stable_id(departure.checkout):
        return record.at is None or record.at >= departure.since
    return departure.is_sole and not record.is_placed


def _records(home: Home, names: list[str]) -> list[Record]:
    return [each for each in _every_record(home, names) if each.project in names]


def _every_record(home: Home, names: list[str]) -> Iterator[Record]:
    places = home.projects.places()
    folders = {each.worktree: each for each in places} | {each.path: each for each in places}

    def written_in(folder: str | None) -> tuple[str | None, bool]:
        place = folders.get(folder or "")
        return (stable_id(place.owner), bool(place.checkout)) if place else (None, False)

    sessions = {}
    for ref, project, folder, at, is_foreign in history_moves.filed_under(home.history, names):
        sessions[ref] = _ELSEWHERE if is_foreign else written_in(folder)
        yield Record(ref, project, *sessions[ref], at)
    for state in SnapshotStore.of(home).newest(names):
        where = _ELSEWHERE if state.machine else written_in(state.worktree)
        yield Record(state.ref, state.project, *where, state.at)
    checkouts = {stable_id(each.checkout) for each in places if each.checkout}
    received = _received_memories(home)
    for memory in MemoryStore.of(home).current(names, STATUSES):
        ref, project = memory.memory, memory.project or ""
        if project in folders and home.projects.is_folder_name(project):
            yield Record(ref, project, *written_in(project))
        elif memory.checkout:
            is_placed = ref in received or memory.checkout in checkouts
            yield Record(ref, project, memory.checkout, is_placed)
        elif ref in received:
            yield Record(ref, project, *_ELSEWHERE)
        else:
            where = sessions.get(memory.session or "", (None, False))
            where = written_in(memory.worktree) if memory.worktree else where
            yield Record(ref, project, *where, memory.created_at)
    for docs in all_sets(home.path):
        chosen = docs.record.chosen
        first = min(chosen, key=chosen.__getitem__, default=None)
        where = written_in(first) if first else _ELSEWHERE
        where = (docs.record.checkout, True) if docs.record.checkout else where
        yield Record(DOCS + docs.key, docs.record.project, *where)


def _received_memories(home: Home) -> set[str]:
    """Those that sync brought, and that this machine never sent."""
    folders = [each.split("/") for each in ledger.read(MemoryStore.of(home).db)]
    senders = [(each[1], each[-1]) for each in folders if each[2:3] == ["memories"]]
    this = this_machine(home.path) if senders else None
    return {ref for _, ref in senders} - {ref for machine, ref in senders if machine == this}


def apply(home: Home, moves: Iterable[Move]) -> None:
    """File each of these records, if it is here, under its new project."""
    wanted = {each.ref: each.project for each in moves}
    if not wanted:
        return
    history_moves.refile(home.history, wanted)
    memory_moves.refile(MemoryStore.of(home).db, wanted)
    snapshot_moves.refile(SnapshotStore.of(home).db, wanted)
    for docs in all_sets(home.path):
        if (project := wanted.get(DOCS + docs.key, docs.record.project)) != docs.record.project:
            docs.record.project = project
            docs.save()


def _carry_sync_choice(caller: Caller, departure: Departure) -> None:
    """`sync.only` follows a rename, but never to a project that has anything else in it."""
    registry, settings = caller.home.projects, caller.home.config.sync
    old, new = departure.old, registry.canonical(departure.new)
    chosen = [each for each in settings.only if each in json.loads(departure.names)]
    if not (old and chosen) or new in settings.only:
        return
    came = {ref for ref, move in registry.moves().items() if move.was == old}
    owners = registry.departed_from(old)
    writers = set(map(stable_id, owners))
    is_same = all(
        each.owner in owners for each in registry.places(new) if each.name != old and each.identity
    ) and all(each.ref in came or each.writer in writers for each in _records(caller.home, [new]))
    if registry.heir_of(old) == new and is_same:
        # Other machines' checkouts may still have the old name.
        is_in_use = _has_other_writers(caller.home, old)
        settings.only = [each for each in settings.only if is_in_use or each not in chosen] + [new]
        change(caller.home.path, {"sync.only": settings.only})
    elif settings.remote:
        caller.warn(
            f"A checkout of {old} has become {new}, which is not synced."
            " `onward sync init --only` chooses the projects that are."
        )
