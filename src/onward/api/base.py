"""Opening a home."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from onward.base import refs
from onward.base.errors import OnwardError
from onward.base.text import valid_unicode
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import CATCH_UP_SECONDS, Caller
from onward.home.hook_state import HookState
from onward.home.location import AnyPath
from onward.home.reach import Reach
from onward.memory.memories import Memories, MemoryDetail
from onward.privacy import refile
from onward.search.labels import FeedbackStore
from onward.search.lookup import kind_of, short_ref
from onward.snapshots.store import SnapshotStore


@contextmanager
def _asking_hub(what: str, ref: str) -> Iterator[None]:
    """The ref may only be mistyped, so a hub that fails is a reason for not finding it."""
    try:
        yield
    except OnwardError as error:
        if error.code in ("ambiguous_ref", "hub_bad_record"):
            raise
        raise refs.UnknownRefError(f"{what} on this machine", ref, error.message) from None


class Base:
    def __init__(
        self,
        home: AnyPath | None = None,
        cwd: AnyPath | None = None,
        *,
        project: AnyPath | None = None,
        catch_up_seconds: float = CATCH_UP_SECONDS,
        discover: bool = True,
    ) -> None:
        """Open a home, which is the folder that holds Onward's data.

        `home` defaults to the one that the command line would use. `cwd` is the folder to work
        from, and `project` names another project, by its name or its folder.

        Methods that read history first read the logs that have changed, for about
        `catch_up_seconds` at most, and add to `warnings` if some are left. With `discover=False`,
        only the logs that you give to `ingest` are read.
        """
        self._caller = Caller(refile, home, cwd, project, catch_up_seconds, discover)
        if self._caller.has_unfinished_work:
            from onward.recovery import finished

            self._caller = finished(self._caller)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the databases. The instance cannot be used afterwards."""
        self._caller.close()

    @property
    def home(self) -> str:
        """The folder that holds the data."""
        return self._caller.home.path

    @property
    def project(self) -> str:
        """The name of the current project."""
        return self._caller.place.project

    @property
    def folder(self) -> str:
        """The folder that the project was found from."""
        return self._caller.folder

    @property
    def root(self) -> str:
        """The top of the worktree. Empty for a project with no folder on this machine."""
        return self._caller.place.worktree

    @property
    def warnings(self) -> list[str]:
        """The warnings from all calls so far. Each appears once."""
        return self._caller.warnings

    def confine(self, project: str | None = None) -> None:
        """Limit this instance to what an agent in this project may see and change over MCP.

        `project` then switches to another project, if an agent would be allowed to reach it.
        """
        self._caller.confine(project)

    @property
    def has_hub(self) -> bool:
        """Whether a team's hub has been joined. The hub is not asked."""
        return bool(self._caller.home.config.hub.url)

    @property
    def reach(self) -> Reach:
        """How much of the home this instance may see."""
        return self._caller.home.reach

    def short_ref(self, ref: str) -> str:
        """The ref as it is printed for people. It can be typed back."""
        return short_ref(self._caller.home, ref, self._caller.hub_refs)

    def _await_snapshots(self) -> None:
        HookState(self.home).await_snapshots()

    def _catch_up(self) -> None:
        catch_up(self._caller)

    @property
    def _sessions(self) -> Sessions:
        return Sessions.of(self._caller.home)

    def _sessions_with(self, ref: str | None, for_brief: bool = False) -> Sessions:
        """The store that holds a session. Only a ref that is unknown here is asked of the hub."""
        local = self._sessions
        if not (ref and self.has_hub) or local.knows(ref):
            return local
        if kind_of(self._caller.home, ref) != "session":
            return local
        with _asking_hub("session", ref):
            from onward.hub.borrowing import borrow

            return borrow(self._caller, ref, for_brief) or local

    def _memory_on_hub(self, typed: str) -> MemoryDetail | None:
        prefix = valid_unicode(refs.tidy(typed).lower())
        if not self.has_hub or refs.kind_of(prefix) != "memory":
            return None
        memories = self._memories
        if any(store.knows(prefix) for store in memories.stores):
            return None
        with _asking_hub("memory", typed):
            from onward.hub.borrowed_memory import borrow_memory

            return borrow_memory(self._caller, memories, typed)

    @property
    def _memories(self) -> Memories:
        return Memories(self._caller)

    @property
    def _snapshots(self) -> SnapshotStore:
        return SnapshotStore.of(self._caller.home)

    @property
    def _feedback(self) -> FeedbackStore:
        return FeedbackStore.of(self._caller.home)
