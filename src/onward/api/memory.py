"""Memories, todos and snapshots."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onward.api.lessons import LessonMethods
from onward.base import refs
from onward.base.paging import MAX_LIMIT, Page
from onward.base.times import When
from onward.brief.resolution import Resolution, set_resolved
from onward.memory.memories import Memory, MemoryDetail, Selection
from onward.memory.revision import tidy_tags
from onward.search.lookup import kind_of

if TYPE_CHECKING:
    from onward.lessons.review import Review
    from onward.memory.edits import Files, Remembering, Saved
    from onward.provenance.replay import Replay
    from onward.snapshots.capture import SavedHandoff, SavedSnapshot, Snapshot


class MemoryMethods(LessonMethods):
    def remember(
        self,
        content: str = "",
        *,
        type: str | None = None,
        title: str | None = None,
        importance: int | None = None,
        tags: str | Iterable[str] | None = None,
        supersedes: str | None = None,
        files: "Files" = (),
        source: str | None = None,
        is_global: bool = False,
        agent: str | None = None,
        session: str | None = None,
    ) -> "Saved":
        """Save a memory. `source` is the ref of the message that it came from.

        Without `content`, the whole text of that message, or of a lesson, is saved.
        One that supersedes another takes over its type, importance and tags unless given its own.
        An empty `session` says that no session is saving it, even if one started this process.
        """
        if source and refs.is_lesson(source):
            lesson = self.lesson(source)
            content, source = content or lesson.text, lesson.evidence[0]
            type = type or ("preference" if lesson.kind == "rule" else None)
        return self._remembering.remember(
            content, type=type, title=title, importance=importance, tags=tags,
            supersedes=supersedes, files=files, source=source, is_global=is_global,
            agent=agent, session=session,
        )  # fmt: skip

    def review_lessons(self, ref: str | None = None) -> "list[Review]":
        """The project's lessons, or one, with their evidence quoted. Dismissed ones are marked."""
        from onward.lessons.review import reviews

        only = self.lesson(ref, dismissed=True).ref if ref else None
        return reviews(self._caller, self.memories(limit=MAX_LIMIT).items, only)

    def memories(
        self,
        *,
        type: str | None = None,
        status: str | None = None,
        tags: str | Iterable[str] = (),
        importance: int | None = None,
        agent: str | None = None,
        session: str | None = None,
        stale: bool = False,
        by_update: bool = False,
        all_projects: bool = False,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[Memory]:
        """Newest first, of at least this `importance`. A `status` or "all" shows retired ones.

        With `by_update`, the one that was changed last comes first.
        """
        projects = self._caller.projects_in_scope(all_projects)
        wanted = Selection(type, status, tidy_tags(tags), importance, agent, session)
        return self._memories.page(projects, wanted, stale, by_update, limit, cursor)

    def memory(self, ref: str) -> MemoryDetail:
        """One memory, with its revisions and those that it replaced or was replaced by."""
        return self._memories.detail(ref)

    def update(
        self,
        ref: str,
        *,
        content: str | None = None,
        title: str | None = None,
        type: str | None = None,
        status: str | None = None,
        importance: int | None = None,
        tags: str | Iterable[str] | None = None,
        files: "Files | None" = None,
        confirm: bool = False,
        supersedes: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        seen: Memory | None = None,
    ) -> Memory:
        """Add a revision. `confirm` anchors the memory to its files as they are now.

        `agent` and `session` say who takes a todo that this puts in progress, as in `start_todo`.
        With `seen`, the memory as you read it, this fails with `conflict` if it has changed since.
        """
        return self._remembering.update(
            ref, content, title, type, status, importance, tags, files, confirm, supersedes,
            agent, session, seen,
        )  # fmt: skip

    def resolve(self, ref: str) -> "Memory | Resolution":
        """Mark a memory as resolved, or close a session's work until that session goes on."""
        return self._set_status(ref, "resolved")

    def reopen(self, ref: str) -> "Memory | Resolution":
        """Undo `resolve`."""
        return self._set_status(ref, "active")

    def is_session(self, ref: str) -> bool:
        """Whether the ref is of the kind that names a session."""
        if ":" not in ref and not ref.lower().startswith("m-"):
            self._catch_up()
        return kind_of(self._caller.home, ref) == "session" and (
            ":" in ref or bool(self._sessions.matching(ref))
        )

    def _set_status(self, ref: str, status: str) -> "Memory | Resolution":
        if not self.is_session(ref):
            return self.update(ref, status=status)
        self._catch_up()
        return set_resolved(
            self._caller.home, self._sessions, self._feedback, ref, status == "resolved"
        )

    def archive(self, ref: str) -> Memory:
        """Retire a memory without erasing it."""
        return self.update(ref, status="archived")

    def share(self, ref: str) -> Memory:
        """Write a memory into its project's `.onward/memory/`. `path` is the file to commit."""
        from onward.memory import shared_edits

        return shared_edits.share(self._caller, self._memories, ref)

    def share_all(self) -> Page[Memory]:
        """Share the project's memories that are not retired, except todos and handoffs."""
        from onward.memory import shared_edits

        return Page(shared_edits.share_all(self._caller, self._memories), None)

    def start_todo(
        self, ref: str, *, agent: str | None = None, session: str | None = None
    ) -> Memory:
        """Take a todo for a session: by default the one that runs this, and with "" for none.

        One that another session has stays there unless that was cut off, and `warnings` says so.
        """
        return self._remembering.set_todo(ref, "in_progress", agent, session)

    def todo(self, ref: str) -> Memory:
        """The todo that a ref names. Any other kind of memory is an error."""
        return self._memories.shown(self._remembering.todo(ref))

    def finish_todo(self, ref: str) -> Memory:
        """Mark a todo as done."""
        return self._remembering.set_todo(ref, "resolved")

    def handoff(
        self,
        text: str | None = None,
        *,
        todo: str | None = None,
        agent: str | None = None,
        session: str | None = None,
    ) -> "SavedHandoff":
        """Save a handoff and a snapshot, and start `todo`. Without text, the log's own is saved."""
        from onward.brief.saved_handoff import save_handoff

        return save_handoff(
            self._caller, self._memories, self._snapshots, text, todo, agent, session
        )

    def save_snapshot(
        self,
        *,
        agent: str | None = None,
        session: str | None = None,
        transcript: str | None = None,
        trigger: str = "manual",
    ) -> "SavedSnapshot":
        """Record the worktree and the todos, unless that would repeat the last snapshot."""
        from onward.snapshots import capture

        self._await_snapshots()
        return capture.take_snapshot(
            self._caller, self._memories, self._snapshots, agent, session, transcript, trigger
        )

    def snapshots(
        self, *, all_projects: bool = False, limit: int = 20, cursor: str | None = None
    ) -> "Page[Snapshot]":
        """The saved snapshots, newest first."""
        from onward.snapshots import capture

        self._await_snapshots()
        return capture.listing(
            self._caller, self._memories, self._snapshots, all_projects, limit, cursor
        )

    def snapshot(self, ref: str) -> "Snapshot":
        """The snapshot that a ref names."""
        from onward.snapshots import capture

        return capture.shown(self._caller.home, self._memories, self._snapshots.resolve(ref))

    def replay(
        self,
        *,
        since: When | None = None,
        snapshot: str | None = None,
        until: When | None = None,
        diff: bool = False,
        all_projects: bool = False,
    ) -> "Replay":
        """What happened since a time or a snapshot: by default this worktree's last, else a day.

        From a time, `days` is a work journal. For one day, give it as both `since` and `until`.
        """
        from onward.provenance.replay import replay

        self._await_snapshots()
        self._catch_up()
        return replay(
            self._caller,
            self._sessions,
            self._memories,
            self._snapshots,
            since,
            snapshot,
            diff,
            until,
            all_projects,
        )

    @property
    def _remembering(self) -> "Remembering":
        from onward.memory.edits import Remembering

        return Remembering(self._caller, self._memories)
