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
        """Save a memory.

        `source` is the ref of the message or lesson that it came from. Without `content`, the whole
        text of that source is saved. `files` anchors the memory to files, so that it is marked as
        stale when they change.

        A memory that `supersedes` another inherits its type, importance and tags, unless you give
        them. Pass `session=""` to credit no session, even if an agent started this process.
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
        """List memories, newest first, or most recently changed first with `by_update`.

        `importance` is the lowest importance to include. Retired memories are listed only if you
        ask for their `status`, or for "all".
        """
        projects = self._caller.projects_in_scope(all_projects)
        wanted = Selection(type, status, tidy_tags(tags), importance, agent, session)
        return self._memories.page(projects, wanted, stale, by_update, limit, cursor)

    def memory(self, ref: str) -> MemoryDetail:
        """Return a memory with its revisions, and those that it replaced or was replaced by."""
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
        """Change the given fields of a memory. Its earlier version is kept as a revision.

        `confirm` says that the memory still holds for its files as they are now. If the change puts
        a todo in progress, `agent` and `session` say who takes it, as in `start_todo`. Pass the
        memory as you read it in `seen` to fail with `conflict` if it has changed since.
        """
        return self._remembering.update(
            ref, content, title, type, status, importance, tags, files, confirm, supersedes,
            agent, session, seen,
        )  # fmt: skip

    def resolve(self, ref: str) -> "Memory | Resolution":
        """Mark a memory as resolved, or a session's work as closed until the session resumes."""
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
        """Write a memory into its project's `.onward/memory/` folder, for the team to use.

        The result's `path` is the file to commit.
        """
        from onward.memory import shared_edits

        return shared_edits.share(self._caller, self._memories, ref)

    def share_all(self) -> Page[Memory]:
        """Share the project's memories that are not retired, except todos and handoffs."""
        from onward.memory import shared_edits

        return Page(shared_edits.share_all(self._caller, self._memories), None)

    def start_todo(
        self, ref: str, *, agent: str | None = None, session: str | None = None
    ) -> Memory:
        """Put a todo in progress, and record which session took it.

        The default is the session that runs this code, and `session=""` records none. If another
        session has the todo and was not cut off, it keeps the todo, and `warnings` says so.
        """
        return self._remembering.set_todo(ref, "in_progress", agent, session)

    def todo(self, ref: str) -> Memory:
        """Return the todo that a ref names. Any other type of memory is an error."""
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
        """Save a note of where work stopped, together with a snapshot.

        Without `text`, the handoff is written from the session's log. The todo named in `todo` is
        put in progress.
        """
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
        """Record the state of the worktree and the todos, if it differs from the last snapshot."""
        from onward.snapshots import capture

        self._await_snapshots()
        return capture.take_snapshot(
            self._caller, self._memories, self._snapshots, agent, session, transcript, trigger
        )

    def snapshots(
        self, *, all_projects: bool = False, limit: int = 20, cursor: str | None = None
    ) -> "Page[Snapshot]":
        """List the saved snapshots, newest first."""
        from onward.snapshots import capture

        self._await_snapshots()
        return capture.listing(
            self._caller, self._memories, self._snapshots, all_projects, limit, cursor
        )

    def snapshot(self, ref: str) -> "Snapshot":
        """Return the snapshot that a ref names."""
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
        """Report what happened since a time or a snapshot.

        The default start is this worktree's last snapshot, or a day ago if it has none. When you
        start from a time, the result's `days` is a journal of the work. For a single day, give that
        day as both `since` and `until`.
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
