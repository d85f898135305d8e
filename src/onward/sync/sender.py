"""Finding what the remote lacks, and what must leave it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from msgspec import structs

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.hashes import stable_id
from onward.base.progress import tracked
from onward.base.refs import trunk
from onward.history import records
from onward.history.origin import Origin
from onward.history.records import Summary
from onward.history.sessions import Sessions
from onward.home import erasures
from onward.home.caller import Caller
from onward.home.ledger import key_of
from onward.snapshots import worktree
from onward.snapshots.store import SnapshotStore
from onward.sync import feedback, identity, layout, mirror, state, streams
from onward.sync.docs import travelling_sets
from onward.sync.exchange import Amounts, Exchange
from onward.sync.layout import RECORD, Item
from onward.sync.mirror import Change, Reader
from onward.sync.parts import Parcel

_WORKTREES_LOOKED_AT = 8


class Sender:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._caller = caller = exchange.caller
        self._canonical = caller.home.projects.canonical
        self._forgotten_sessions = set(records.tombstones(caller.home.history))
        self._forgotten = {*exchange.memories.tombstones(), *map(key_of, self._forgotten_sessions)}
        self.tombstones = self._forgotten - exchange.forgotten
        self._unsendable = exchange.forgotten | exchange.spared
        covers = exchange.scope.covers
        sent = {name for item in exchange.of_kind(layout.MEMORIES) for name in item.files}
        self._revisions: dict[str, set[str]] = {}
        for project, ref, revision in exchange.memories.revision_ids():
            if covers(project) and f"{revision}.json" not in sent and ref not in self._unsendable:
                self._revisions.setdefault(ref, set()).add(revision)
        sent = self._keys(layout.SNAPSHOTS)
        taken = SnapshotStore.of(caller.home).refs_by_project()
        self._snapshots = [ref for project, ref in taken if covers(project) and ref not in sent]
        self._copies: dict[str, list[Item]] = {}
        for item in exchange.of_kind(layout.SESSIONS):
            self._copies.setdefault(item.key, []).append(item)
        self._summaries = records.summaries(caller.home.history)
        # A fork holds the text of the session that it was copied from.
        self._tainted = {
            key_of(each.ref)
            for each in self._summaries
            if each.copied_from and key_of(each.copied_from) in self.tombstones
        }
        self._labels = list(feedback.outgoing(exchange, self._unsendable | self._forgotten))
        self._sessions = [each for each in self._summaries if self._is_due(each)]

    @property
    def amounts(self) -> Amounts:
        return Amounts(
            memories=len(self._revisions),
            snapshots=len(self._snapshots),
            sessions=len(self._sessions),
            feedback=len(self._labels),
            forgotten=len(self.tombstones),
        )

    def _keys(self, kind: str) -> set[str]:
        return {item.key for item in self._exchange.of_kind(kind)}

    def _own(self, kind: str, key: str) -> Item:
        item = Item(self._exchange.machine, kind, key)
        return self._exchange.items.get(item.folder, item)

    @cached_property
    def _latest_origins(self) -> dict[str, Origin]:
        """By ref, for the last session in each of the worktrees last worked in."""
        origins: dict[str, Origin] = {}
        seen: set[str] = set()
        for each in self._summaries:
            if each.is_foreign or each.is_subagent or not self._exchange.scope.covers(each.project):
                continue
            place = self._caller.home.projects.known(each.folder)
            if place and place.worktree not in seen and os.path.exists(f"{place.worktree}/.git"):
                seen.add(place.worktree)
                try:
                    look = worktree.look_at(place.worktree)
                except OnwardError as error:
                    self._caller.warn(error.message)
                    look = worktree.Look()
                if look.head:
                    head = look.head if each.branch in (None, look.branch) else None
                    files = {file.path: file.hash for file in look.files}
                    origins[each.ref] = Origin(
                        self._exchange.settings.machine, place.root, head, files
                    )
                if len(seen) == _WORKTREES_LOOKED_AT:
                    break
        return origins

    def _stamp(self, session: Summary) -> str:
        """Of the session and then, if that was looked at, of its worktree."""
        origin = self._latest_origins.get(session.ref)
        return f"-{stable_id(session.state)}-{stable_id(origin)[:8] if origin else ''}"

    def _is_due(self, session: Summary) -> bool:
        exchange, key = self._exchange, key_of(session.ref)
        copies = self._copies.get(key, [])
        if not exchange.scope.covers(session.project) or key in self._unsendable:
            return False
        if key in self._tainted and copies:
            return True
        if not exchange.settings.history or session.is_foreign:
            return exchange.settings.history and not copies
        stamp = self._stamp(session)
        # Two machines that share a folder of logs need not both send them.
        return not any(
            (stamp if item.machine == exchange.machine else stamp.rpartition("-")[0])
            in max(item.files)
            for item in copies
        )

    def parcels(self, marker: list[Change], reader: Reader) -> Iterator[Parcel]:
        """What must leave the remote goes first, and sessions last."""
        yield Parcel("", [*marker, *self._erasures()], {"forgotten": len(self.tombstones)})
        for (kind, key), found in groupby(self._records(), key=lambda each: each[:2]):
            folder = self._own(kind, key).folder
            files: list[Change] = [
                (f"{folder}/{name}", layout.lines([it])) for *_, name, it in found
            ]
            amounts = {
                layout.MEMORIES: {"memories": 1},
                layout.SNAPSHOTS: {"snapshots": 1},
                feedback.KIND: {"feedback": len(files)},
                identity.MOVES: {"moves": len(files)},
            }
            yield Parcel(key, files, amounts.get(kind, {}))
        for session in tracked("Sending sessions", self._sessions):
            yield Parcel(session.ref, list(self._session(session, reader)), {"sessions": 1})

    def _erasures(self) -> Iterator[Change]:
        exchange = self._exchange
        erased = self._forgotten | exchange.forgotten | self._tainted
        for item in exchange.items.values():
            if (item.key in erased and item.kind != layout.FORGOTTEN) or exchange.is_replaced(item):
                yield item.folder, None
        yield from ((item.folder, None) for item in self._displaced() if item.key not in erased)
        for key in self.tombstones:
            yield f"{self._own(layout.FORGOTTEN, key).folder}/{RECORD}", layout.lines([{}])

    def _displaced(self) -> Iterator[Item]:
        """What this machine sent under a ref that has since gone to another machine's side."""
        known = {each.ref for each in self._summaries} | self._forgotten_sessions
        parted = {trunk(ref) for ref in known if trunk(ref) != ref}
        for each in self._summaries:
            copies = self._copies.get(key_of(each.ref), []) if each.ref in parted else []
            if each.is_foreign and len(copies) > 1:
                yield from (item for item in copies if item.machine == self._exchange.machine)

    def _records(self) -> Iterator[tuple[str, str, str, object]]:
        exchange, caller, canonical = self._exchange, self._caller, self._canonical
        if (key := key_of(exchange.machine + exchange.settings.machine)) not in self._keys(
            layout.MACHINE
        ):
            yield layout.MACHINE, key, RECORD, layout.Machine(exchange.settings.machine)
        for ref, ids in self._revisions.items():
            for each in exchange.memories.revisions(ref):
                if each.id in ids:
                    named = structs.replace(each, project=each.project and canonical(each.project))
                    yield layout.MEMORIES, ref, f"{each.id}.json", named
        for taken in map(SnapshotStore.of(caller.home).resolve, self._snapshots):
            renamed = structs.replace(taken, project=canonical(taken.project))
            yield layout.SNAPSHOTS, taken.ref, RECORD, renamed
        yield from self._labels
        sets, sent = travelling_sets(exchange), self._keys(layout.DOCS)
        for key, docs in sets.items():
            if key not in sent:
                described = layout.SetOfDocs(
                    canonical(docs.record.project), docs.name, docs.trunk, docs.key
                )
                yield layout.DOCS, key, RECORD, described
        yield from self._aliases({docs.record.project for docs in sets.values()})

    def _aliases(self, with_docs: set[str]) -> Iterator[tuple[str, str, str, object]]:
        """What was sent under a project's earlier name must still be found."""
        caller = self._caller
        names = {
            *self._exchange.memories.projects(),
            *SnapshotStore.of(caller.home).projects(),
            *with_docs,
        }
        names |= (
            Sessions.of(caller.home).distinct("project")
            if self._exchange.settings.history
            else set()
        )
        return identity.outgoing(self._exchange, names)

    def _session(self, summary: Summary, reader: Reader) -> Iterator[Change]:
        caller, item = self._caller, self._own(layout.SESSIONS, key_of(summary.ref))
        with caller.home.history.reading(), caller.home.reach.hidden_too():
            if not Sessions.of(caller.home).get(summary.ref):
                return
            session = records.dump(caller.home.history, summary.id)
        session.project = session.project and self._canonical(session.project)
        here = Origin(self._exchange.settings.machine, caller.home.projects.root_of(session.folder))
        session.origin = session.origin or self._latest_origins.get(summary.ref, here)
        before = None
        if item.files and item.key not in self._tainted and not self._exchange.is_replaced(item):
            with suppress(ValueError):
                before = streams.read(item, reader)
            if not (before and streams.only_grew(before, session)):
                before = None
                yield item.folder, None
        first = len(item.files) if before else 0
        for number, data in enumerate(streams.additions(before, session), first):
            yield f"{item.folder}/{number:07}{self._stamp(summary)}.jsonl", data


def send_again(caller: Caller, refs: set[str]) -> None:
    """For what was masked, which sync may otherwise take for unchanged."""
    with erasures.changing(caller.home.path) as record:
        record.masked_at = times.now()
    keys = refs | {key_of(Sessions.of(caller.home).split(ref)[0]) for ref in refs if ":" in ref}
    known = state.load(caller.home.path)
    exchange = Exchange(caller, known.machine(caller.home.path), layout.items_in(known.files))
    for item in exchange.items.values():
        # A session's own machine would only send it again.
        is_held_whole = item.kind != layout.SESSIONS and exchange.is_taken(item)
        if item.key in keys and (item.machine == exchange.machine or is_held_whole):
            exchange.note_unmasked(item)
    exchange.save_marks()
    mirror.discard_mirror(caller.home.path)
