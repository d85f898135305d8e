"""Opening a home."""

from typing import Self

from onward.home.hook_state import HookState
from onward.home.location import AnyPath
from onward.home.reach import Reach
from onward.stores import CATCH_UP_SECONDS, Stores


class Home:
    def __init__(
        self,
        home: AnyPath | None = None,
        cwd: AnyPath | None = None,
        *,
        project: AnyPath | None = None,
        catch_up_seconds: float = CATCH_UP_SECONDS,
        discover: bool = True,
    ) -> None:
        self._stores = Stores(home, cwd, project, catch_up_seconds, discover)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stores.close()

    @property
    def home(self) -> str:
        return self._stores.home

    @property
    def project(self) -> str:
        return self._stores.place.project

    @property
    def folder(self) -> str:
        """The folder that the project was found from."""
        return self._stores.folder

    @property
    def root(self) -> str:
        """The top of the worktree. Empty for a project with no folder on this machine."""
        return self._stores.place.worktree

    @property
    def warnings(self) -> list[str]:
        return self._stores.warnings

    def confine(self, project: str | None = None) -> None:
        """From here on, reach only what an agent that works in this project may, as over MCP.

        `project` then turns to a project within that reach, as `--project` does for a person.
        """
        self._stores.confine(project)

    @property
    def reach(self) -> Reach:
        return self._stores.reach

    def short_ref(self, ref: str) -> str:
        """The ref as it is printed for people. It can be typed back."""
        return self._stores.short_ref(ref)

    def _with_snapshots(self) -> Stores:
        HookState(self.home).await_snapshots()
        return self._stores

    def _current(self) -> Stores:
        self._stores.catch_up()
        return self._stores
