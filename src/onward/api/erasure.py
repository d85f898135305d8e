"""Forgetting."""

from typing import TYPE_CHECKING

from msgspec import Struct

from onward.api.base import Base
from onward.base.errors import UsageError
from onward.search.lookup import kind_of

if TYPE_CHECKING:
    pass


class Forgotten(Struct):
    forgotten: list[str]


class ErasingMethods(Base):
    def forget(self, ref: str) -> Forgotten:
        """Erase a memory with all its revisions, or a session with its subagents, for good."""
        self.reach.check_person()
        with self.reach.hidden_too():
            return self._erased(ref)

    def _erased(self, ref: str) -> Forgotten:
        from onward.memory import shared_edits
        from onward.privacy import erasure
        from onward.sync.mirror import discard_mirror

        if kind_of(self._caller.home, ref) == "memory":
            memory = self._memories.resolve(ref)[1]
            shared_edits.withdraw(self._caller, self._memories, memory)
            erasure.forget_memories(self._caller, erased := [memory.memory])
            erasure.warn_of_copies(self._caller, memory)
        elif self._sessions.split(ref)[1] is not None:
            raise UsageError(f"{ref} is one message, and only a whole session can be forgotten.")
        else:
            self._catch_up()
            session = self._sessions.resolve(ref).session
            erased = erasure.forget_sessions(self._caller, [session.ref])
        discard_mirror(self._caller.home.shared_path)
        return Forgotten(erased)
