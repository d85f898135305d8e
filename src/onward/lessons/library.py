"""A project's lessons: learning them from its sessions, and handing them out.

Each session is observed by itself and only when it has changed. A project's observations are then
concluded into lessons, which are kept so that a hook finds them at once.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from typing import Any, cast

import apsw
import msgspec

from onward.base import deadline
from onward.base.hashes import project_mark, stable_id
from onward.base.progress import tracked
from onward.base.text import cleaned
from onward.base.version import __version__
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home import rechecks
from onward.home.caller import Caller
from onward.lessons.additions import DISMISSED, verdicts
from onward.lessons.model import KINDS, Finding, Kind, Lesson, Present, Seen, Source, Teacher
from onward.lessons.store import Conclusion, LessonStore, Standing
from onward.search.labels import Label

# A kind's module, and a number to raise when its rules change, so that all is learnt again.
_TEACHERS: dict[Kind, tuple[str, int]] = {
    "command": ("commands", 3),
    "rule": ("rules", 1),
    "fix": ("fixes", 1),
}
_BATCH = 20
_LATEST_SESSIONS = 20
_SLICE_SECONDS = 2
_LONGEST_WAIT_SECONDS = 0.2


def learn_latest(caller: Caller, goes_on: Callable[[], bool] = lambda: True) -> None:
    """Work in the background, for the projects that were last worked in."""
    latest = Sessions.of(caller.home).recent(Filter(), None, _LATEST_SESSIONS)
    for project in filter(None, dict.fromkeys(each.session.project for each in latest)):
        library = Library(caller, project)
        while goes_on() and library.learn(_SLICE_SECONDS):
            pass


def _teacher(kind: Kind) -> Teacher:
    return cast(Teacher, import_module(f"onward.lessons.{_TEACHERS[kind][0]}"))


class Library:
    def __init__(self, caller: Caller, project: str | None = None) -> None:
        self._caller = caller
        self._db = caller.home.history
        self.project = project or caller.place.project
        self._names = caller.home.projects.names(self.project)
        self._present = Present(caller, self.project)
        self._stores = {
            kind: LessonStore(self._db, kind, f"{__version__}/{number}")
            for kind, (_, number) in _TEACHERS.items()
        }
        self._unsaved: dict[Kind, dict[int, tuple[str, bytes]]] = {kind: {} for kind in KINDS}
        """What was observed while the database was busy or read-only, with the session's state."""

    def learn(self, seconds: float = math.inf, kinds: Sequence[Kind] = KINDS) -> int:
        """Take in the sessions that have changed, newest first. Returns how many are left."""
        until = time.monotonic() + deadline.share(seconds)
        kinds = [kind for kind in kinds if kind in self._stores]
        due: dict[int, dict[Kind, Standing]] = {}
        for kind in kinds:
            for each in self._standings(kind):
                if each.learnt != each.state:
                    due.setdefault(each.id, {})[kind] = each
        left, batch = len(due), list[tuple[Kind, Standing, bytes]]()
        # After `seconds` no session is begun. Only a deadline gives one up halfway.
        with deadline.optional("lessons", []):
            for session, standings in tracked("Learning from sessions", due.items()):
                if time.monotonic() >= until:
                    break
                batch += self._observed(session, standings)
                left -= 1
                if len(batch) >= _BATCH:
                    self._save(batch)
        self._save(batch)
        for kind in kinds:
            self._concluded(kind)
        return left

    @property
    def backlog(self) -> int:
        """How many messages the sessions have that are still to be learnt from."""
        standings = (each for kind in self._stores for each in self._standings(kind))
        return sum({it.id: it.messages for it in standings if it.learnt != it.state}.values())

    def lessons(self, kinds: Sequence[Kind] = KINDS) -> list[Lesson]:
        """As far as they have been learnt, the best of each kind first."""
        return [self.lesson(kind, each) for kind in kinds for each in self.findings(kind)]

    def findings(self, kind: Kind, dismissed_too: bool = False) -> list[Finding]:
        """Without those that have faded or were dismissed."""
        if kind not in self._stores or not (found := self._concluded(kind)):
            return []
        found = _teacher(kind).current(found, self._present)
        if not dismissed_too and self._verdicts:
            return [each for each in found if not self.is_dismissed(kind, each)]
        return found

    def is_dismissed(self, kind: Kind, found: Finding) -> bool:
        """The latest word counts, under whichever of the project's names it was said."""
        said = [self._verdicts[ref] for ref in self.refs(kind, found) if ref in self._verdicts]
        return bool(said) and max(said, key=lambda each: each.at).outcome == DISMISSED

    def lesson(self, kind: Kind, found: Finding) -> Lesson:
        return Lesson(
            ref=self.refs(kind, found)[0],
            kind=kind,
            text=found.text,
            sessions=found.sessions,
            evidence=found.evidence,
            files=found.files,
            project=self.project,
            last_seen=found.last_seen,
        )

    def refs(self, kind: Kind, found: Finding) -> list[str]:
        """Its ref, and then those that it had under the project's other names."""
        names = dict.fromkeys([self.project, *self._names])
        return [f"l-{stable_id(name, kind, found.key)[:8]}{project_mark(name)}" for name in names]

    def every_ref(self) -> set[str]:
        """Of faded and dismissed lessons too."""
        found = ((kind, each) for kind in self._stores for each in self._concluded(kind))
        return {ref for kind, each in found for ref in self.refs(kind, each)}

    @cached_property
    def _verdicts(self) -> dict[str, Label]:
        return {ref: it for ref, it in verdicts(self._caller.home).items() if ref.startswith("l-")}

    def _standings(self, kind: Kind) -> list[Standing]:
        unsaved = self._unsaved[kind]
        return [
            each._replace(learnt=unsaved[each.id][0]) if each.id in unsaved else each
            for each in self._stores[kind].standings(self._names)
        ]

    def _observed(
        self, session: int, standings: dict[Kind, Standing]
    ) -> list[tuple[Kind, Standing, bytes]]:
        home = self._caller.home
        sessions = Sessions.of(home)
        with self._db.reading():
            try:
                stored = sessions.by_id(session, with_tokens=False)
            except IndexError:
                # It was erased a moment ago.
                return []
            root = stored.origin.root if stored.origin else None
            source = Source(
                sessions, stored, root or home.projects.root_of(stored.session.cwd) or ""
            )
            found = {kind: list(_teacher(kind).observe(source)) for kind in standings}
            if rechecks.holds(self._db, stored.session.ref):
                found = cleaned(found)
        return [(kind, standings[kind], msgspec.msgpack.encode(found[kind])) for kind in found]

    def _save(self, batch: list[tuple[Kind, Standing, bytes]]) -> None:
        if batch:
            with self._if_writable(), self._db.writing():
                for kind, standing, body in batch:
                    self._stores[kind].add(standing, body)
                batch.clear()
        for kind, standing, body in batch:
            self._unsaved[kind][standing.id] = standing.state, body
        batch.clear()

    @contextmanager
    def _if_writable(self) -> Iterator[None]:
        """All of it can be learnt again, so a read neither waits nor fails for its sake."""
        timeout, self._db.timeout = self._db.timeout, min(self._db.timeout, _LONGEST_WAIT_SECONDS)
        try:
            with suppress(apsw.ReadOnlyError, apsw.BusyError, apsw.FullError, apsw.IOError):
                yield
        finally:
            self._db.timeout = timeout

    def _concluded(self, kind: Kind) -> list[Finding]:
        store = self._stores[kind]
        with self._db.reading():
            standings = self._standings(kind)
            states = {each.id: each.learnt for each in standings if each.learnt}
            if not states:
                return []
            if (kept := store.conclusion(self.project)) and kept.states == states:
                return kept.findings
            bodies = store.observations(list(states))
        bodies |= {session: body for session, (_, body) in self._unsaved[kind].items()}
        teacher = _teacher(kind)
        shape: Any = list[teacher.Observation]  # type: ignore[name-defined]
        seen = [
            Seen(each.family, observation)
            for each in reversed(standings)
            if each.id in states
            for observation in msgspec.msgpack.decode(bodies[each.id], type=shape)
        ]
        findings = teacher.conclude(sorted(seen, key=lambda each: each.what.at or ""))
        # A write would keep the lock for as long as the caller goes on reading.
        if not self._db.connection.in_transaction:
            with self._if_writable():
                store.conclude(self.project, Conclusion(states, findings))
        return findings
