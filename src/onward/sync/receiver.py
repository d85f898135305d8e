"""Taking in what other machines have sent. It is checked and masked as an import is."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import structs

from onward.base import paths, refs
from onward.base.errors import OnwardError
from onward.base.progress import tracked
from onward.base.text import cleaned, one_line
from onward.history import records
from onward.history.imports import ImportedSource
from onward.history.writer import Prepared, Writer
from onward.home.ledger import key_of
from onward.memory.memories import Memories
from onward.memory.revision import Revision, admitted
from onward.privacy import departures, erasure
from onward.privacy.kept_copies import note_erased
from onward.search import label_projects
from onward.search.labels import FeedbackStore
from onward.search.lookup import short_ref
from onward.snapshots.store import SnapshotStore, State
from onward.sync import feedback, identity, layout, streams
from onward.sync.exchange import Amounts, Exchange, records_in
from onward.sync.layout import Item, Machine, SetOfDocs
from onward.sync.mirror import Reader
from onward.sync.scope import Scope

Content = TypeVar("Content")
_MESSAGES_IN_A_COMMIT = 10_000


class Receiver:
    def __init__(self, exchange: Exchange, reader: Reader, received: Amounts) -> None:
        self._exchange = exchange
        self._caller = exchange.caller
        self._reader = reader
        self._received = received
        self._projects_heard_of: set[str] = set()
        self._moved: dict[str, str] = {}
        self._has_new_sides = False
        machines = self._parsed(exchange.of_kind(layout.MACHINE), self._one(Machine))
        self.names = {item.machine: one_line(each.name, 60) for item, each in machines}

    def _one(self, kind: type[Content]) -> Callable[[Item], Content]:
        return lambda item: cleaned(records_in(item, self._reader, kind)[0])

    def _parsed(
        self, items: Iterator[Item] | list[Item], parse: Callable[[Item], Content]
    ) -> Iterator[tuple[Item, Content]]:
        for item in items:
            try:
                content = parse(item)
            except (ValueError, RecursionError, OnwardError) as error:
                if isinstance(error, OnwardError) and error.code == "git_error":
                    raise
                self._exchange.refuse(item, error)
            else:
                yield item, content

    def _is_wanted(self, item: Item, project: str | None) -> bool:
        project = project and self._moved.get(item.key, project)
        is_covered = self._exchange.scope.covers(project)
        (self._exchange.mark if is_covered else self._exchange.pass_over)(item)
        if is_covered and project:
            self._projects_heard_of.add(project)
        return is_covered

    def _name_of(self, item: Item) -> str:
        return self.names.get(item.machine, item.machine)

    def sets_of_docs(self) -> dict[str, SetOfDocs]:
        found = self._parsed(self._exchange.of_kind(layout.DOCS), self._one(SetOfDocs))
        sets = {
            item.key: structs.replace(each, project=self._moved.get(item.key, each.project))
            for item, each in found
        }
        return {
            key: each for key, each in sets.items() if self._exchange.scope.covers(each.project)
        }

    def receive(self) -> None:
        projects, known = self._caller.home.projects, set(self._caller.home.project_names())
        for step in (
            self._forget,
            self._aliases,
            self._memories,
            self._snapshots,
            self._sessions,
            self._feedback,
        ):
            step()
            self._exchange.save_marks()
        departures.apply(self._caller.home, projects.moves().values())
        departures.follow_renames(self._caller.home)
        new = sorted(set(map(projects.canonical, self._projects_heard_of - known)))
        if folders := [each for each in new if paths.is_absolute(each) and not os.path.isdir(each)]:
            self._caller.warn(
                f"With no git remote, nothing here matches {one_line(', '.join(folders), 200)}."
                " `onward project merge THAT_PATH FOLDER` files one under a folder here."
            )

    def _forget(self) -> None:
        caller, store = self._caller, self._exchange.memories
        if not (keys := self._exchange.forgotten - self._exchange.spared):
            return
        memories = [ref for ref in keys if store.get(ref)]
        sessions = [
            each.ref for each in records.summaries(caller.home.history) if key_of(each.ref) in keys
        ]
        labels = FeedbackStore.of(caller.home)
        # Feedback on a session can be here without that session.
        if labels.erase([each.ref for each in labels.all() if feedback.key(each.ref) in keys]):
            note_erased(caller, labels.db.scrub())
        unheard = {key for key in keys if key.startswith("m-")}.difference(store.tombstones())
        if unheard:
            with erasure.recorded_for_sync(caller, memories):
                erasure.forget_memories(caller, sorted(unheard))
        if sessions:
            with erasure.recorded_for_sync(caller, sessions):
                erasure.forget_sessions(caller, sessions)
        self._received.forgotten += len(memories) + len(sessions)
        # Kept here too, so that they outlast an emptied remote.
        for ref in unheard:
            store.forget(ref)

    def _aliases(self) -> None:
        exchange, projects = self._exchange, self._caller.home.projects
        alias = self._one(identity.Alias)
        identity.take_partings(exchange, self._parsed(exchange.news(identity.UNMERGED), alias))
        self._caller.follow_checkouts()
        identity.take_aliases(exchange, self._parsed(exchange.news(layout.ALIASES), alias))
        moves = self._parsed(
            exchange.news(identity.MOVES),
            lambda item: cleaned(records_in(item, self._reader, identity.Moved)[-1]),
        )
        self._received.moves += identity.take_moves(exchange, moves)
        self._moved = identity.projects_by_key(exchange)
        exchange.scope = Scope(projects, exchange.settings.only)

    def _revisions(self, item: Item) -> list[Revision]:
        revisions = list(map(admitted, records_in(item, self._reader, Revision)))
        if [(each.memory, f"{each.id}.json") for each in revisions] != [
            (item.key, name) for name in item.files
        ]:
            raise ValueError("it does not hold the memory that it is named for")
        return revisions

    def _memories(self) -> None:
        store = self._exchange.memories
        found = list(self._parsed(self._exchange.news(layout.MEMORIES), self._revisions))
        with store.db.writing():
            changed = {
                item.key
                for item, revisions in found
                if self._is_wanted(item, revisions[0].project)
                for revision in revisions
                if store.add(revision)
            }
        self._received.memories += len(changed)
        if any(each.shared_as for _, revisions in found for each in revisions):
            # Reading a project's shared files warns of each that lacks such an edit.
            edited = filter(None, map(store.get, changed))
            Memories(self._caller).shared_in({each.project for each in edited if each.project})
        for ref in sorted(filter(store.has_conflict, changed)):
            short = short_ref(self._caller.home, ref)
            self._caller.warn(
                f"{short} was edited on two machines. `onward show {short}` has both edits."
            )

    def _feedback(self) -> None:
        news = self._exchange.news(feedback.KIND)
        found = self._parsed(news, lambda item: feedback.read(item, self._reader))
        wanted = [its for item, its in found if self._is_wanted(item, its[-1].project)]
        labels = [each.label for its in wanted for each in its]
        self._received.feedback += label_projects.take(self._caller.home, labels)

    def _snapshots(self) -> None:
        found = list(self._parsed(self._exchange.news(layout.SNAPSHOTS), self._one(State)))
        with SnapshotStore.of(self._caller.home).db.writing():
            for item, state in sorted(found, key=lambda each: each[1].at):
                if item.machine != self._exchange.machine:
                    state = structs.replace(state, machine=state.machine or self._name_of(item))
                if self._is_wanted(item, state.project):
                    self._received.snapshots += SnapshotStore.of(self._caller.home).add(state)

    def _sessions(self) -> None:
        writer = Writer(self._caller.home.history, self._caller.home.projects)
        waiting: list[tuple[Item, Prepared]] = []
        news = self._exchange.news(layout.SESSIONS)
        arriving = tracked("Receiving sessions", news)
        for item, session in self._parsed(arriving, lambda item: streams.read(item, self._reader)):
            if writer.is_forgotten(session.forked_from):
                session.messages = [
                    each for each in session.messages if each.number > session.inherited
                ]
            if self._is_wanted(item, session.project):
                waiting.append((item, records.prepare(session)))
            if sum(len(each.update.messages) for _, each in waiting) > _MESSAGES_IN_A_COMMIT:
                self._store(writer, waiting)
                waiting = []
        self._store(writer, waiting)
        if self._has_new_sides:
            self._forget()

    def _store(self, writer: Writer, sessions: list[tuple[Item, Prepared]]) -> None:
        if not sessions:
            return
        with writer.db.writing():
            for item, prepared in sessions:
                source = f"sync:{self._name_of(item)}-{item.machine}"
                imported = ImportedSource(writer, source)
                self._received.sessions += imported.offer(prepared, is_synced=True) == "stored"
                if writer.is_forgotten(prepared.columns["parent"], refs.trunk(prepared.ref)):
                    records.block(writer.db, [prepared.ref])
                for ref, side in imported.growth.displaced.items():
                    self._has_new_sides = True
                    self._caller.warn(
                        f"{ref} was continued on two machines."
                        f" The side that was here under that ref is {side}."
                    )
        self._exchange.save_marks()
