"""Lessons."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.paging import Page, Pager

if TYPE_CHECKING:
    from onward.lessons.model import Lesson


class LessonMethods(Base):
    def lessons(
        self,
        text: str | None = None,
        *,
        kind: str | None = None,
        all_projects: bool = False,
        limit: int = 50,
        cursor: str | None = None,
    ) -> "Page[Lesson]":
        """List the project's lessons: the commands, rules and fixes that its history teaches.

        With `text`, such as an error message, only the lessons that match it are listed.
        """
        from onward.lessons import catalogue

        pager = Pager(("lessons", text, kind, all_projects or self.project), limit, cursor)
        return catalogue.page(self._caller, text, kind, all_projects, pager)

    def lesson(self, ref: str, *, dismissed: bool = False) -> "Lesson":
        """Return the lesson that a ref names. A dismissed one is found only with `dismissed`."""
        from onward.lessons import catalogue

        return catalogue.resolve(self._caller, ref, dismissed)

    def dismissals(self) -> set[str]:
        """The refs that hooks do not bring up."""
        from onward.lessons.additions import dismissed

        return dismissed(self._caller.home)

    def dismiss(self, ref: str) -> "Lesson":
        """Stop using a lesson, even if more evidence for it arrives. `forget` does the same."""
        from onward.lessons import catalogue

        return catalogue.dismiss(self._caller, ref)
