"""Re-filing what was written in a checkout, once that checkout belongs to another project.

A departure stays unsettled until every store has followed it, so an interrupted one is finished
by the next command.
"""

import json
import shlex
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from onward.base import paths, times
from onward.base.hashes import stable_id
from onward.docs import split
from onward.docs.sets import DocSet, all_sets
from onward.history import moves as history_moves
from onward.home import ledger
from onward.home.config_edits import change
from onward.home.locks import locked
from onward.home.machine import this_machine
from onward.home.project_names import Departure, Move
from onward.memory import moves as memory_moves
from onward.memory.vocabulary import STATUSES
from onward.snapshots import moves as snapshot_moves

if TYPE_CHECKING:
    from onward.stores import Stores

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


def settle(stores: "Stores") -> None:
    registry = stores.projects
    with locked(stores.home, "departures", timeout=60):
        unsettled = registry.unsettled()
        for number, departure in unsettled:
            new = registry.canonical(departure.new)
            if departure.checkout:
                names = json.loads(departure.names)
                for docs in all_sets(stores.home):
                    if docs.record.project in names and docs.record.project != new:
                        _part_docs(stores, docs, departure.checkout, new)
                own = [each for each in _records(stores, names) if _goes_with(departure, each)]
                moved = [each for each in own if each.project != new]
                _carry_sync_choice(stores, departure)
            else:
                moved = _records(stores, registry.names(new))
            _move(stores, moved, departure.old, new)
            registry.settled(number)
        follow_renames(stores)
        for old in {each.old for _, each in unsettled if each.checkout}:
            if (heir := registry.heir_of(old)) not in (None, old) and not registry.alias(old):
                stores.warn(
                    f"What was written in {old} by other checkouts stays there until they"
                    f" become {heir} too. If it was renamed:"
                    f" {shlex.join(['onward', 'project', 'merge', old, heir or ''])}"
                )


def _part_docs(stores: "Stores", docs: DocSet, checkout: str, new: str) -> None:
    """A set that was also written outside `new` stays, and the checkout that leaves gets a copy."""
    places = {each.worktree: each for each in stores.projects.places()}

    def leaves(worktree: str) -> bool:
        return worktree in places and places[worktree].project == new

    writers = split.writers(docs)
    others = [places[each].owner for each in sorted(writers & places.keys()) if not leaves(each)]
    others = list(map(stable_id, others))
    this = this_machine(stores.home) if (synced := docs.shared.refs("refs/synced")) else None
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


def follow_renames(stores: "Stores") -> None:
    """The rest follows a remote that was left, unless some of it is another checkout's."""
    registry = stores.projects
    with registry.db.writing():
        renamed = registry.follow_renames(lambda old: _has_other_writers(stores, old))
    for old in renamed:
        # Other machines learn of a rename only record by record.
        _move(stores, _records(stores, [old]), old, registry.canonical(old))


def _has_other_writers(stores: "Stores", old: str) -> bool:
    leavers = set(map(stable_id, stores.projects.departed_from(old)))
    # With no remote to clone from, whatever else is there was merged in by a person.
    rest = () if paths.is_absolute(old) else _records(stores, [old])
    return any(each.is_placed and each.writer not in leavers for each in rest)


def _move(stores: "Stores", records: list[Record], old: str, new: str) -> None:
    earlier, now = stores.projects.moves(), times.now()
    moves = [
        Move(
            each.ref,
            old or each.project,
            new,
            max(now, earlier[each.ref].at + 1 if each.ref in earlier else 0),
        )
        for each in records
    ]
    stores.projects.note_moves(moves)
    apply(stores, moves)


def _goes_with(departure: Departure, record: Record) -> bool:
    if record.writer == stable_id(departure.checkout):
        return record.at is None or record.at >= departure.since
    return departure.is_sole and not record.is_placed


def _records(stores: "Stores", names: list[str]) -> list[Record]:
    return [each for each in _every_record(stores, names) if each.project in names]


def _every_record(stores: "Stores", names: list[str]) -> Iterator[Record]:
    places = stores.projects.places()
    folders = {each.worktree: each for each in places} | {each.path: each for each in places}

    def written_in(folder: str | None) -> tuple[str | None, bool]:
        place = folders.get(folder or "")
        return (stable_id(place.owner), bool(place.checkout)) if place else (None, False)

    sessions = {}
    for ref, project, folder, at, is_foreign in history_moves.filed_under(stores.history, names):
        sessions[ref] = _ELSEWHERE if is_foreign else written_in(folder)
        yield Record(ref, project, *sessions[ref], at)
    for state in stores.snapshots.newest(names):
        where = _ELSEWHERE if state.machine else written_in(state.worktree)
        yield Record(state.ref, state.project, *where, state.at)
    checkouts = {stable_id(each.checkout) for each in places if each.checkout}
    received = _received_memories(stores)
    for memory in stores.memory_stores[0].current(names, STATUSES):
        ref, project = memory.memory, memory.project or ""
        if project in folders and stores.projects.is_folder_name(project):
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
    for docs in all_sets(stores.home):
        chosen = docs.record.chosen
        first = min(chosen, key=chosen.__getitem__, default=None)
        where = written_in(first) if first else _ELSEWHERE
        where = (docs.record.checkout, True) if docs.record.checkout else where
        yield Record(DOCS + docs.key, docs.record.project, *where)


def _received_memories(stores: "Stores") -> set[str]:
    """Those that sync brought, and that this machine never sent."""
    folders = [each.split("/") for each in ledger.read(stores.memory_stores[0].db)]
    senders = [(each[1], each[-1]) for each in folders if each[2:3] == ["memories"]]
    this = this_machine(stores.home) if senders else None
    return {ref for _, ref in senders} - {ref for machine, ref in senders if machine == this}


def apply(stores: "Stores", moves: Iterable[Move]) -> None:
    """File each of these records, if it is here, under its new project."""
    wanted = {each.ref: each.project for each in moves}
    if not wanted:
        return
    history_moves.refile(stores.history, wanted)
    memory_moves.refile(stores.memory_stores[0].db, wanted)
    snapshot_moves.refile(stores.snapshots.db, wanted)
    for docs in all_sets(stores.home):
        if (project := wanted.get(DOCS + docs.key, docs.record.project)) != docs.record.project:
            docs.record.project = project
            docs.save()


def _carry_sync_choice(stores: "Stores", departure: Departure) -> None:
    """`sync.only` follows a rename, but never to a project that has anything else in it."""
    registry, settings = stores.projects, stores.config.sync
    old, new = departure.old, registry.canonical(departure.new)
    chosen = [each for each in settings.only if each in json.loads(departure.names)]
    if not (old and chosen) or new in settings.only:
        return
    came = {ref for ref, move in registry.moves().items() if move.was == old}
    owners = registry.departed_from(old)
    writers = set(map(stable_id, owners))
    is_same = all(
        each.owner in owners for each in registry.places(new) if each.name != old and each.identity
    ) and all(each.ref in came or each.writer in writers for each in _records(stores, [new]))
    if registry.heir_of(old) == new and is_same:
        # Other machines' checkouts may still have the old name.
        is_in_use = _has_other_writers(stores, old)
        settings.only = [each for each in settings.only if is_in_use or each not in chosen] + [new]
        change(stores.home, {"sync.only": settings.only})
    elif settings.remote:
        stores.warn(
            f"A checkout of {old} has become {new}, which is not synced."
            " `onward sync init --only` chooses the projects that are."
        )
