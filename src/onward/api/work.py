"""Following work as it goes on."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.brief.resolution import is_resolved

if TYPE_CHECKING:
    from onward.brief.open_work import OpenWork


class WorkMethods(Base):
    def open_work(self) -> "list[OpenWork]":
        """The unfinished sessions of every worktree of this project, newest first."""
        from onward.brief.open_work import open_work

        self._catch_up()
        return open_work(self._caller)

    def is_resolved(self, session: str) -> bool:
        """Whether `resolve` closed this session's work, and it has not gone on since."""
        self._catch_up()
        return is_resolved(self._feedback, self._sessions.resolve(session))

    def revision(self, *, all_projects: bool = False) -> str:
        """A value that changes when sessions, memories or settings do. It is cheap to ask for."""
        from onward.brief.revision import revision

        self._catch_up()
        return revision(self._caller, self._sessions, all_projects)
