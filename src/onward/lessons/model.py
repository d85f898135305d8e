"""Lessons, and what each kind of lesson is given and gives back."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from onward.base import deadline
from onward.history.model import Stored
from onward.history.runs import Run, of_session, output_of
from onward.history.sessions import Sessions
from onward.home.caller import Caller

Kind = Literal["command", "rule", "fix"]
KINDS: tuple[Kind, ...] = ("command", "rule", "fix")
_MOST_EVIDENCE = 5


class Lesson(Struct):
    ref: str
    kind: Kind
    text: str
    sessions: int
    """How many sessions bear it out. A subagent counts with its parent."""
    evidence: list[str]
    """The refs of some of the messages that show it, the latest first."""
    files: list[str]
    """Those that it concerns, from the top of the project."""
    project: str
    last_seen: str | None


class Observed(Struct):
    """What one message shows. Each kind adds fields of its own."""

    ref: str
    at: str | None


Observation = TypeVar("Observation", bound=Observed)


class Seen(NamedTuple, Generic[Observation]):
    session: str
    """The same for a session, its sides and its subagents."""
    what: Observation


class Finding(Struct):
    """A lesson as its kind concludes it."""

    key: str
    """What tells it from the others of its kind, whatever evidence is added. It makes the ref."""
    text: str
    sessions: int
    evidence: list[str]
    last_seen: str | None
    files: list[str] = []
    clues: dict[str, list[str]] = {}
    """Whatever its kind needs to match it, or to tell that it has faded. It is never shown."""


def finding(
    key: str,
    text: str,
    support: Iterable[Seen[Any]],
    files: Sequence[str] = (),
    clues: dict[str, list[str]] | None = None,
) -> Finding:
    """The evidence is the latest message of each of the latest sessions, and then their others."""
    latest = sorted(support, key=lambda each: each.what.at or "")[::-1]
    by_session: dict[str, str] = {}
    for each in latest:
        by_session.setdefault(each.session, each.what.ref)
    refs = dict.fromkeys([*by_session.values(), *(each.what.ref for each in latest)])
    evidence = list(refs)[:_MOST_EVIDENCE]
    return Finding(key, text, len(by_session), evidence, latest[0].what.at, [*files], clues or {})


class Source:
    """One session to learn from."""

    def __init__(self, sessions: Sessions, stored: Stored, root: str) -> None:
        self.sessions = sessions
        self.stored = stored
        self.root = root
        """The top of its worktree as its log spells it, which may be on another machine."""
        self._outputs: dict[int, str] = {}

    @cached_property
    def runs(self) -> list[Run]:
        return of_session(self.sessions, self.stored)

    def output(self, run: Run) -> str:
        deadline.check()
        if run.number not in self._outputs:
            self._outputs[run.number] = output_of(self.sessions, self.stored, run)
        return self._outputs[run.number]


class Present:
    """The project as it is today, against which lessons fade."""

    def __init__(self, caller: Caller, project: str) -> None:
        self.caller = caller
        self.project = project

    @cached_property
    def root(self) -> str | None:
        """None if its folder is missing or empty here, where nothing can be judged gone."""
        place = self.caller.place
        if place.project != self.project:
            place = self.caller.home.projects.main_place(self.project)
        try:
            names = os.listdir(place.worktree)
        except OSError:
            return None
        return place.worktree if any(name[0] != "." for name in names) else None

    def lacks(self, path: str) -> bool:
        return self.root is not None and not os.path.lexists(os.path.join(self.root, path))


class Teacher(Protocol):
    """The module of one kind of lesson. It has a subclass of `Observed` named `Observation`."""

    @property
    def Observation(self) -> type[Observed]: ...

    def observe(self, source: Source) -> Sequence[Observed]:
        """What the session's own messages show. It needs no other session and no file."""

    def conclude(self, seen: list[Seen[Any]]) -> list[Finding]:
        """From a project's observations, the earliest first. It returns the best first."""

    def current(self, findings: list[Finding], present: Present) -> list[Finding]:
        """Those that have not faded. Hooks call it, so it is quick."""
