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

        Given a lesson's ref, this dismisses the lesson.
        """
        from onward.privacy.erasure import Forgotten, forget
        from onward.sync.mirror import discard_mirror

        if refs.is_lesson(ref):
            return Forgotten([self.dismiss(ref).ref])
        return forget(self._caller, ref, discard_mirror)

    def is_forgotten(self, ref: str) -> bool:
        """Whether the ref names one item that was erased. `forget` accepts such a ref again."""
        from onward.privacy.erasure import erased_before

        return len(erased_before(self._caller, ref)) == 1

    def hide(self, ref: str) -> "Hidden":
        """Keep a memory, or a session with its subagents, out of all results without erasing it."""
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
        """List what is hidden, latest first. `show` still opens each, and `forget` erases it."""
        from onward.privacy import hidden

        pager = Pager(("hidden", all_projects), limit, cursor)
        return pager.page(hidden.listing(self._caller, all_projects), lambda each: each.ref)
