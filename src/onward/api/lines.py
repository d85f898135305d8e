"""A file's lines beside the sessions that wrote them."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.home.location import AnyPath

if TYPE_CHECKING:
    from onward.provenance.lines import FileLines


class LineMethods(Base):
    def files(self) -> list[str]:
        """The project's files, named from its root. What git ignores is left out."""
        from onward.snapshots import worktree

        return worktree.files(self._caller.place.worktree)

    def attribute_lines(self, path: AnyPath) -> "FileLines":
        """Every line of one of the project's files, in runs, with the edit that wrote each run."""
        from onward.provenance.explain import attribute_lines

        self._catch_up()
        return attribute_lines(self._caller, self._sessions, str(path))
