"""Forgetting, hiding, and bringing back."""

from typing import TYPE_CHECKING

from onward.api.lessons import LessonMethods
from onward.base import refs
from onward.base.paging import Page, Pager

if TYPE_CHECKING:
    from onward.privacy.erasure import Forgotten
    from onward.privacy.hidden import Hidden


class PrivacyMethods(LessonMethods):
    def forget(self, ref: str) -> "Forgotten":
        """Erase a memory with all its revisions, or a session with its subagents, for good.

        A lesson is dismissed.
        """
        from onward.privacy.erasure import Forgotten, forget
        from onward.sync.mirror import discard_mirror

        if refs.is_lesson(ref):
            return Forgotten([self.dismiss(ref).ref])
        return forget(self._caller, ref, discard_mirror)

    def is_forgotten(self, ref: str) -> bool:
        """Whether it names one item that was erased. `forget` may be run on that again."""
        from onward.privacy.erasure import erased_before

        return len(erased_before(self._caller, ref)) == 1

    def hide(self, ref: str) -> "Hidden":
        """Leave a memory, or a session with its subagents, out of everything. Nothing is erased."""
        from onward.privacy import hidden

        self._catch_up()
        return hidden.hide(self._caller, ref)

    def unhide(self, ref: str) -> "Hidden":
        """Bring back a memory or a session that was hidden."""
        from onward.privacy import hidden

        return hidden.unhide(self._caller, ref)

    def hidden(
        self, *, all_projects: bool = False, limit: int = 50, cursor: str | None = None
    ) -> "Page[Hidden]":
        """What is hidden, the latest first. `show` still opens each, and `forget` erases it."""
        from onward.privacy import hidden

        pager = Pager(("hidden", all_projects), limit, cursor)
        return pager.page(hidden.listing(self._caller, all_projects), lambda each: each.ref)
