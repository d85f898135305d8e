"""Opening a home."""

from typing import Self

from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import CATCH_UP_SECONDS, Caller
from onward.home.hook_state import HookState
from onward.home.location import AnyPath
from onward.home.reach import Reach
from onward.memory.memories import Memories
from onward.privacy import refile
from onward.search.labels import FeedbackStore
from onward.search.lookup import short_ref
from onward.snapshots.store import SnapshotStore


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
        """What the calls so far had to warn of, each said once."""
        return self._caller.warnings

    def confine(self, project: str | None = None) -> None:
        """From here on, reach only what an agent that works in this project may, as over MCP.

        `project` then turns to a project within that reach, as `--project` does for a person.
        """
        self._caller.confine(project)

    @property
    def reach(self) -> Reach:
        """How much of the home this instance may see."""
        return self._caller.home.reach

    def short_ref(self, ref: str) -> str:
        """The ref as it is printed for people. It can be typed back."""
        return short_ref(self._caller.home, ref)

    def _await_snapshots(self) -> None:
        HookState(self.home).await_snapshots()

    def _catch_up(self) -> None:
        catch_up(self._caller)

    @property
    def _sessions(self) -> Sessions:
        return Sessions.of(self._caller.home)

    @property
    def _memories(self) -> Memories:
        return Memories(self._caller)

    @property
    def _snapshots(self) -> SnapshotStore:
        return SnapshotStore.of(self._caller.home)

    @property
    def _feedback(self) -> FeedbackStore:
        return FeedbackStore.of(self._caller.home)
