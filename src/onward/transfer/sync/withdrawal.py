"""Taking back what this machine sent of projects that it has erased.

What another machine wrote is for that machine to erase.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from onward.base.text import counted
from onward.history import portable
from onward.memory.revision import Revision
from onward.snapshots.store import State
from onward.transfer.sync import identity, layout, streams
from onward.transfer.sync.exchange import Exchange, records_in
from onward.transfer.sync.layout import RECORD, Item, SetOfDocs, key_of
from onward.transfer.sync.mirror import Change, Mirror, Reader


class Withdrawal:
    """Memories and sessions get tombstones here, which the sender then passes on."""

    def __init__(self, exchange: Exchange, mirror: Mirror, reader: Reader) -> None:
        self._exchange, self._mirror, self._reader = exchange, mirror, reader
        self._stores = stores = exchange.stores
        self._projects = set(map(stores.projects.canonical, exchange.erasures.unsent))
        self._heads = mirror.refs(f"refs/heads/{layout.DOCS_BRANCHES}")
        self._moved = identity.projects_by_key(exchange)
        self._left: set[str] = set()
        self.changes: list[Change] = []
        self.branches: dict[str, str | None] = {}

    def withdraw(self, names: dict[str, str]) -> None:
        """`names` are the machines'."""
        if not self._projects:
            return
        self._memories()
        self._sessions(set(names.values()) - {self._exchange.settings.machine})
        self._snapshots()
        self._docs()
        self._exchange.save_marks()
        if self._left:
            self._stores.warn(
                f"The remote keeps {counted(len(self._left), 'item')} of"
                f" {', '.join(sorted(self._projects))} that other machines wrote or edited."
                " To erase those too, run `onward project exclude --forget` on each."
            )

    def _items(self, kind: str) -> Iterator[Item]:
        gone = self._exchange.forgotten
        return (each for each in self._exchange.of_kind(kind) if each.key not in gone)

    def _is_taken_back(self, item: Item, project: str | None, is_shared: bool = False) -> bool:
        project = project and self._moved.get(item.key, project)
        if not project or self._stores.projects.canonical(project) not in self._projects:
            return False
        if is_shared or item.machine != self._exchange.machine:
            self._left.add(item.key)
            self._exchange.mark(item, "erased")  # So it is taken again if the project is included.
            return False
        return True

    def _memories(self) -> None:
        store = self._exchange.memories
        writers = Counter(each.key for each in self._items(layout.MEMORIES))
        for item in self._items(layout.MEMORIES):
            with suppress(ValueError):
                revisions = records_in(item, self._reader, Revision)
                # Whoever wrote the first revision owns the memory.
                is_anothers = writers[item.key] > 1 and all(each.parents for each in revisions)
                is_own = self._is_taken_back(item, revisions[0].project, is_anothers)
                if is_own and not store.get(item.key):
                    store.forget(item.key)
        self._left.difference_update(store.tombstones())

    def _sessions(self, other_machines: set[str]) -> None:
        for item in self._items(layout.SESSIONS):
            with suppress(ValueError):
                session = streams.read(item, self._reader)
                is_anothers = bool(session.origin and session.origin.machine in other_machines)
                if self._is_taken_back(item, session.project, is_anothers):
                    portable.block(self._stores.history, [f"{session.agent}:{session.native_id}"])
        self._left.difference_update(map(key_of, portable.tombstones(self._stores.history)))

    def _snapshots(self) -> None:
        held = {ref for _, ref in self._stores.snapshots.refs_by_project()}
        for item in self._items(layout.SNAPSHOTS):
            with suppress(ValueError):
                state = records_in(item, self._reader, State)[0]
                if self._is_taken_back(item, state.project) and item.key not in held:
                    blank = State(ref=state.ref, project="", worktree="", at=state.at)
                    self.changes.append((f"{item.folder}/{RECORD}", layout.lines([blank])))

    def _docs(self) -> None:
        machine, projects = self._exchange.machine, self._stores.projects
        for item in self._items(layout.DOCS):
            with suppress(ValueError):
                sent_as = records_in(item, self._reader, SetOfDocs)[0].project
                project = projects.canonical(self._moved.get(item.key, sent_as))
                if project not in self._projects & projects.excluded():
                    continue
                heads = {name for name in self._heads if name.startswith(f"{item.key}/")}
                own = {name for name in heads if name.split("/")[1] == machine}
                self.branches |= {f"{layout.DOCS_BRANCHES}/{name}": None for name in own}
                # Another machine may be at any of these commits.
                ends = [f"{'^' * (name not in own)}{self._heads[name]}" for name in heads]
                for commit in self._mirror.run("rev-list", *ends).split() if own else ():
                    note = Item(machine, layout.WITHDRAWN, key_of(commit))
                    self.changes.append((f"{note.folder}/{RECORD}", layout.lines([{}])))
                if heads - own:
                    self._left.add(item.key)
                else:
                    self.changes.append((item.folder, None))
