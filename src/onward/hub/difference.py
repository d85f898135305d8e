"""How the hub's copy of a member's work differs from what it should be.

The hub itself says what it has, so a push that was killed leaves nothing to repair. What another of
the member's machines sent stays, unless it is forgotten, hidden or held back.
"""

import hashlib
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from onward.home.folder import Home
from onward.home.ledger import key_of
from onward.hub.connection import Hub
from onward.hub.consent import Consent, Sending
from onward.hub.outgoing import Bars, Candidate, Outgoing
from onward.hub.upload import BATCH_ROWS, STEP_SECONDS
from onward.memory.revision import Revision
from onward.memory.store import MemoryStore


class _Session(NamedTuple):
    ref: str
    project: str
    parent: str | None
    machine: str
    state: str
    messages: int
    withheld: int
    has_output: bool


class _Revision(NamedTuple):
    memory: str
    revision: str
    project: str
    machine: str
    digest: bytes


class Due(NamedTuple):
    outgoing: Outgoing
    sessions: list[Candidate]
    revisions: list[Revision]


def output_key(project: str) -> str:
    return key_of(f"tool output of {project}")


class Difference:
    def __init__(self, home: Home, hub: Hub, sending: Sending, agreed: list[Consent]) -> None:
        self._home, self._hub, self._sending = home, hub, sending
        self.machine = sending.machine(home.path)
        self._sessions = {row[0]: _Session(*row) for row in self._own("sessions", _Session._fields)}
        columns = (*_Revision._fields[:-1], "sha256(record)")
        self._revisions = [_Revision(*row) for row in self._own("memories", columns)]
        marks = self._own("withheld", ("machine", "key"))
        self._marked = {key for machine, key in marks if machine == self.machine}
        self._elsewhere = {key for machine, key in marks if machine != self.machine}
        self.bars = Bars(home, sending.held, self._elsewhere)
        self.unwanted_sessions = self._barred_sessions()
        self._unwanted = {each for each in self._revisions if self._must_go(each.memory, each)}
        excluded = home.projects.excluded()
        self._agreed = [it for it in agreed if home.projects.canonical(it.project) not in excluded]
        self.due = [self._compare(each) for each in self._agreed]

    @property
    def unwanted_memories(self) -> set[str]:
        return {each.memory for each in self._unwanted}

    def _own(self, table: str, columns: tuple[str, ...]) -> list[tuple[Any, ...]]:
        sql = f"SELECT {', '.join(columns)} FROM onward.{table} WHERE owner = session_user"
        return self._hub.rows(sql)

    def _must_go(self, ref: str, row: _Session | _Revision) -> bool:
        return ref in self.bars or (row.machine == self.machine and row.project in self._excluded)

    @cached_property
    def _excluded(self) -> set[str]:
        projects = self._home.projects
        return {name for each in projects.excluded() for name in projects.names(each)}

    def _barred_sessions(self) -> set[str]:
        """With the subagents that only the hub knows of."""
        found = {ref for ref, row in self._sessions.items() if self._must_go(ref, row)}
        below = {ref for ref, row in self._sessions.items() if row.parent in self.bars}
        while below:
            found |= below
            below = {ref for ref, row in self._sessions.items() if row.parent in below} - found
        return found

    def _holds_output(self, project: str) -> bool:
        return not self._sending.without_output.isdisjoint(self._home.projects.names(project))

    def _compare(self, consent: Consent) -> Due:
        project = consent.project
        names = set(consent.names).intersection(self._home.projects.names(project))
        is_held = self._holds_output(project) or output_key(project) in self._elsewhere
        outgoing = Outgoing(self._home, self.bars, project, names, not is_held)
        return Due(outgoing, self._due_sessions(outgoing), self._due_revisions(outgoing))

    def _due_sessions(self, outgoing: Outgoing) -> list[Candidate]:
        candidates = {each.ref: each for each in outgoing.sessions()}
        for ref, row in self._sessions.items():
            if row.project == outgoing.project and self._says_too_much(row, candidates, outgoing):
                self.unwanted_sessions.add(ref)
        return [each for each in candidates.values() if self._is_due(each, outgoing.project)]

    def _says_too_much(
        self, row: _Session, candidates: dict[str, Candidate], outgoing: Outgoing
    ) -> bool:
        """Then it goes at once, even if nothing can be sent in its place."""
        candidate, is_own = candidates.get(row.ref), row.machine == self.machine
        if not (is_own or (candidate and candidate.messages >= row.messages)):
            return False
        if row.has_output and not outgoing.tool_output:
            return True
        return candidate.cut > row.withheld if candidate else row.ref in self.bars.sessions

    def _is_due(self, candidate: Candidate, project: str) -> bool:
        row = self._sessions.get(candidate.ref)
        if not row or row.ref in self.unwanted_sessions:
            return True
        if row.machine == self.machine:
            return (row.state, row.project) != (candidate.stamp, project)
        # Two machines that read the same logs must not take turns replacing each other's copy.
        return candidate.messages > row.messages

    def _due_revisions(self, outgoing: Outgoing) -> list[Revision]:
        wanted = {(it.memory, it.id): it for each in outgoing.memories() for it in each}
        known = {ref for _, ref, _ in MemoryStore.of(self._home).revision_ids()}
        for row in self._revisions:
            revision = wanted.get((row.memory, row.revision))
            if row.project != outgoing.project:
                continue
            is_same = revision and row.digest == _digest(revision)
            if row.machine == self.machine and row.memory in known and not is_same:
                self._unwanted.add(row)
            elif revision:
                del wanted[row.memory, row.revision]
        return list(wanted.values())

    def withdraw(self) -> None:
        """The marks go first, so that the member's other machines do not send it again."""
        db, keys = self._hub.db, self._keys()
        own = "WHERE owner = session_user AND"
        if keys != self._marked and (self._hub.granted or self._hub.is_owner):
            with db.transaction():
                db.execute(f"DELETE FROM onward.withheld {own} machine = %s", [self.machine])
                sql = "INSERT INTO onward.withheld (machine, key) SELECT %s, unnest(%s::text[])"
                db.execute(sql, [self.machine, list(keys)])
        if self._unwanted:
            ids = [each.revision for each in self._unwanted]
            db.execute(f"DELETE FROM onward.memories {own} revision = ANY(%s)", [ids])
        delete_sessions(self._hub, list(self.unwanted_sessions))

    def _keys(self) -> set[str]:
        """Of what this machine keeps back, as far as it concerns the hub."""
        names = {name for each in self._agreed for name in each.names}
        concerned = {*self._sessions, *(each.memory for each in self._revisions)}
        concerned.update(ref for ref, each in self.bars.sessions.items() if each.project in names)
        keys = {ref: key_of(ref) for ref in self.bars.here}
        return {
            *(key for ref, key in keys.items() if ref in concerned or key in self._marked),
            *(output_key(it.project) for it in self._agreed if self._holds_output(it.project)),
        }


def delete_sessions(hub: Hub, refs: list[str]) -> None:
    sql = "DELETE FROM onward.sessions WHERE owner = session_user AND ref = ANY(%s)"
    for start in range(0, len(refs), BATCH_ROWS):
        hub.allow(STEP_SECONDS)
        hub.db.execute(sql, [refs[start : start + BATCH_ROWS]])


def _digest(revision: Revision) -> bytes:
    return hashlib.sha256(msgspec.json.encode(revision)).digest()
