"""What of a project may leave for the hub, and in what form."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import structs

from onward.base.hashes import stable_id
from onward.base.refs import split_message
from onward.base.text import cleaned
from onward.history import records
from onward.history.origin import Origin
from onward.history.records import PortableMessage, PortableSession
from onward.history.sessions import Sessions
from onward.home import hidden
from onward.home.folder import Home
from onward.home.ledger import key_of
from onward.memory.revision import Revision
from onward.memory.store import MemoryStore
from onward.words.titles import title_of


class _Facts(NamedTuple):
    ref: str
    project: str | None
    original: str | None
    inherited: int
    messages: int
    reader: int


class Candidate(NamedTuple):
    """A session that may go."""

    id: int
    ref: str
    messages: int
    cut: int
    """Messages up to this number are copies of what may not go."""
    stamp: str
    """It changes when what would be sent does."""


class Bars:
    """What never goes: the forgotten, the hidden and the held back, each with its subagents."""

    def __init__(self, home: Home, held: Collection[str], keys_elsewhere: Collection[str]) -> None:
        """`keys_elsewhere` are what the member's other machines keep from the hub."""
        history = home.history
        sql = """SELECT ref, project, coalesce(forked_from, parent) AS original, inherited,
            messages, reader FROM sessions"""
        self.sessions = {each.ref: each for each in history.records(_Facts, sql)}
        self.here = {
            *hidden.below(history, [*held, *records.tombstones(history)]),
            *(hidden.parts(each)[0] for each in home.hidden_refs()),
            *MemoryStore.of(home).tombstones(),
        }
        self._keys = keys_elsewhere
        named = [ref for ref in self.sessions if keys_elsewhere and key_of(ref) in keys_elsewhere]
        self._refs = self.here.union(hidden.below(history, named))

    def __contains__(self, ref: str | None) -> bool:
        return bool(ref and (ref in self._refs or (self._keys and key_of(ref) in self._keys)))


class Outgoing:
    def __init__(
        self, home: Home, bars: Bars, project: str, names: Collection[str], tool_output: bool
    ) -> None:
        self._home = home
        self._bars = bars
        self._names = names
        self.project = project
        self.tool_output = tool_output

    def sessions(self) -> Iterator[Candidate]:
        """Newest first. One that came by sync is for its own machine to send."""
        for each in records.summaries(self._home.history):
            facts = self._bars.sessions.get(each.ref)
            if not facts or each.project not in self._names or each.is_foreign:
                continue
            cut = self._withheld_copies(facts)
            if each.ref not in self._bars and cut < facts.messages:
                stamp = stable_id(each.state, facts.reader, cut, self.tool_output)
                yield Candidate(each.id, each.ref, facts.messages, cut, stamp)

    def _withheld_copies(self, fork: _Facts) -> int:
        """How many first messages come, at any remove, from a session that stays here."""
        copied, ref, seen = fork.inherited, fork.original, {fork.ref}
        while copied and ref and ref not in seen:
            seen.add(ref)
            original = self._bars.sessions.get(ref)
            if ref in self._bars or (original and original.project not in self._names):
                return copied
            if not original:
                break
            copied, ref = min(copied, original.inherited), original.original
        return 0

    def record(self, candidate: Candidate, machine: str) -> PortableSession | None:
        """None if it has been erased meanwhile."""
        history = self._home.history
        with history.reading():
            if not history.value("SELECT 1 FROM sessions WHERE id = ?", candidate.id):
                return None
            session = records.dump(history, candidate.id)
        session.project = self.project
        session.origin = Origin(machine, self._home.projects.root_of(session.folder))
        if candidate.cut:
            _drop_copies(session, candidate.cut)
        if not self.tool_output:
            session.messages = [each for each in session.messages if not _is_output(each)]
            session.end_commit = None
        return session

    def titles(self, candidates: list[Candidate], most: int) -> dict[str, str]:
        """Of the first that are no subagents, by ref as it is printed."""
        sessions = Sessions.of(self._home)
        stored = filter(None, (sessions.get(each.ref) for each in candidates))
        shown = islice((each.session for each in stored if not each.session.parent), most)
        return {sessions.short(each.ref): each.title for each in shown}

    def memories(self) -> Iterator[list[Revision]]:
        """Each one's revisions, without those from when it was global or in another project."""
        store = MemoryStore.of(self._home)
        for ref in sorted({ref for name, ref, _ in store.revision_ids() if name in self._names}):
            found = [] if ref in self._bars else store.revisions(ref)
            own = [each for each in found if each.project in self._names]
            if own and not any(map(self._retells_what_stays, own)):
                yield [cleaned(structs.replace(each, project=self.project)) for each in own]

    def _retells_what_stays(self, memory: Revision) -> bool:
        """A handoff that was built from a log quotes its session, tool output included."""
        if memory.type != "handoff" or not memory.source:
            return False
        ref = split_message(memory.source)[0]
        source = self._bars.sessions.get(ref)
        if source and (source.project not in self._names or self._withheld_copies(source)):
            return True
        return ref in self._bars or not self.tool_output


def _is_output(message: PortableMessage) -> bool:
    """Injected text counts, since it holds files and the output of hooks and shell escapes."""
    return message.kind == "result" or (message.role == "context" and message.kind != "error")


def _drop_copies(session: PortableSession, cut: int) -> None:
    # A compaction's summary retells them.
    session.messages = [it for it in session.messages if it.number > cut and it.kind != "summary"]
    session.touches = [each for each in session.touches if each[0] > cut]
    session.title = title_of(it.text for it in session.messages if it.kind in ("prompt", "task"))
    if session.plan_number <= cut:
        session.plan = []
