"""What the two directions of one sync share."""

from collections.abc import Iterator
from typing import TypeVar

import msgspec
from msgspec import Struct

from onward.base.text import clean, decoded, one_line
from onward.home import erasures, ledger
from onward.home.caller import Caller
from onward.home.ledger import UNMASKED
from onward.memory.store import MemoryStore
from onward.sync.layout import FORGOTTEN, SESSIONS, Item
from onward.sync.mirror import Reader
from onward.sync.scope import Scope

Record = TypeVar("Record")
_BAD = "bad"


class Amounts(Struct):
    memories: int = 0
    snapshots: int = 0
    sessions: int = 0
    docs: int = 0
    """Branches."""
    feedback: int = 0
    forgotten: int = 0
    moves: int = 0
    """Records that changed project."""


class Exchange:
    def __init__(self, caller: Caller, machine: str, items: dict[str, Item]) -> None:
        caller.follow_checkouts()
        self.caller = caller
        self.settings = caller.home.config.sync
        self.machine = machine
        self.items = items
        self.scope = Scope(caller.home.projects, self.settings.only)
        self.memories = MemoryStore.of(caller.home)
        self.forgotten = {each.key for each in items.values() if each.kind == FORGOTTEN}
        self.erasures = erasures.load(caller.home.path)
        self.spared = self.erasures.spared | (self.erasures.revived & self.forgotten)
        self._taken = ledger.read(caller.home.history) | ledger.read(self.memories.db)
        self._unsaved: list[Item] = []

    def of_kind(self, kind: str) -> list[Item]:
        """Without the unreadable and the unmasked, so that whoever has them sends them again."""
        found = (each for each in self.items.values() if each.kind == kind)
        return [each for each in found if not (self.is_bad(each) or self.is_replaced(each))]

    def news(self, kind: str) -> Iterator[Item]:
        for item in self.of_kind(kind):
            settled = item.version, f"{item.version} {self.scope.version}"
            if self._taken.get(item.folder) not in settled and item.key not in self.forgotten:
                yield item

    def is_bad(self, item: Item) -> bool:
        return self._taken.get(item.folder) == f"{item.version} {_BAD}"

    def is_taken(self, item: Item) -> bool:
        return self._taken.get(item.folder) == item.version

    def is_replaced(self, item: Item) -> bool:
        """Whether this sync removes it, to send this home's copy instead."""
        is_unmasked = self._taken.get(item.folder) == f"{item.version} {UNMASKED}"
        return is_unmasked or (item.machine == self.machine and self.is_bad(item))

    def mark(self, item: Item, unless: str = "") -> None:
        self._taken[item.folder] = f"{item.version} {unless}".strip()
        self._unsaved.append(item)

    def pass_over(self, item: Item) -> None:
        """Until another choice of projects may want it."""
        self.mark(item, self.scope.version)

    def note_unmasked(self, item: Item) -> None:
        self.mark(item, UNMASKED)

    def refuse(self, item: Item, reason: object) -> None:
        self.mark(item, _BAD)
        why = one_line(clean(str(reason)), 200).rstrip(".")
        self.caller.warn(f"Skipped {item.folder} on the remote: {why}.")

    def save_marks(self) -> None:
        """Call once what they stand for is stored."""
        for db, wanted in ((self.caller.home.history, True), (self.memories.db, False)):
            folders = (each.folder for each in self._unsaved if (each.kind == SESSIONS) == wanted)
            ledger.note(db, {folder: self._taken[folder] for folder in folders})
        self._unsaved = []


def records_in(item: Item, reader: Reader, kind: type[Record]) -> list[Record]:
    texts = (decoded(reader(blob), "it") for blob in item.files.values())
    return [msgspec.json.decode(text, type=kind) for text in texts]
