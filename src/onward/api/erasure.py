"""Forgetting."""

from typing import TYPE_CHECKING

from msgspec import Struct

from onward.api.base import Home
from onward.base.errors import UsageError
from onward.memory.memories import Memories

if TYPE_CHECKING:
    pass


class Forgotten(Struct):
    forgotten: list[str]


class ErasingMethods(Home):
    def forget(self, ref: str) -> Forgotten:
        """Erase a memory with all its revisions, or a session with its subagents, for good."""
        self.reach.check_person()
        with self.reach.hidden_too():
            return self._erased(ref)

    def _erased(self, ref: str) -> Forgotten:
        from onward.memory import shared_edits
        from onward.privacy import erasure
        from onward.sync.mirror import discard_mirror

        stores = self._stores
        if stores.kind_of(ref) == "memory":
            memory = Memories(stores).resolve(ref)[1]
            shared_edits.withdraw(stores, memory)
            erasure.forget_memories(stores, erased := [memory.memory])
            erasure.warn_of_copies(stores, memory)
        elif stores.sessions.split(ref)[1] is not None:
            raise UsageError(f"{ref} is one message, and only a whole session can be forgotten.")
        else:
            session = self._current().sessions.resolve(ref).session
            erased = erasure.forget_sessions(stores, [session.ref])
        discard_mirror(stores.shared_home)
        return Forgotten(erased)
