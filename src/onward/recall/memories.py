"""Memories as people see them: with their project, their successors and whether they are stale."""

import os
from collections.abc import Iterable

from msgspec import Struct, structs

from onward.agents.registry import agent_name
from onward.base import refs, times
from onward.base.hashing import file_hash
from onward.memory import vocabulary
from onward.memory.revision import Revision, tidy_tags
from onward.memory.store import MemoryStore
from onward.stores import Stores


class Memory(Struct):
    ref: str
    type: str
    title: str
    content: str
    status: str
    importance: int
    tags: list[str]
    files: list[str]
    stale: bool
    stale_files: list[str]
    """The anchored files that have changed or gone."""
    project: str | None
    """None for a global memory."""
    supersedes: str | None
    superseded_by: str | None
    source: str | None
    agent: str | None
    session: str | None
    created_at: str
    updated_at: str


class Version(Struct):
    id: str
    at: str
    type: str
    title: str
    content: str
    status: str
    importance: int
    tags: list[str]


class MemoryDetail(Memory):
    chain: list[Memory]
    """Those it replaced, itself and those that replaced it, oldest first."""
    revisions: list[Version]


class Selection(Struct, frozen=True):
    """Which memories a listing or a search covers. `status` can be `all`."""

    type: str | None = None
    status: str | None = None
    tags: str | Iterable[str] = ()
    importance: int | None = None
    agent: str | None = None
    session: str | None = None


class Memories:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self.place = stores.place
        self._hashes: dict[str, str | None] = {}

    def resolve(self, typed: str) -> tuple[MemoryStore, Revision]:
        prefix = refs.tidy(typed).lower()
        holders = {
            ref: store
            for store in reversed(self._stores.memory_stores)
            for ref in store.matching("m-" + prefix.removeprefix("m-"))
            if prefix
        }
        ref = refs.only_match(prefix, sorted(holders), "memory")
        return holders[ref], holders[ref].revisions(ref)[-1]

    def select(
        self, projects: Iterable[str] | None, wanted: Selection | None = None
    ) -> list[Revision]:
        """Newest first. Retired memories are left out unless a status is asked for."""
        wanted = wanted or Selection()
        statuses: tuple[str, ...] = vocabulary.LIVE
        if wanted.status:
            everything = wanted.status.lower() == "all"
            statuses = (
                vocabulary.STATUSES if everything else (vocabulary.status_named(wanted.status),)
            )
        own, *shared = self._stores.memory_stores
        found = own.current(None if projects is None else tuple(projects), statuses)
        found += [each for store in shared for each in store.current((), statuses)]
        type = wanted.type and vocabulary.type_named(wanted.type)
        tags = set(tidy_tags(wanted.tags))
        chosen = (
            each
            for each in found
            if type in (None, each.type)
            and tags <= set(map(str.lower, each.tags))
            and each.importance >= (wanted.importance or 0)
            and (not wanted.agent or agent_name(wanted.agent) == agent_name(each.agent or ""))
            and (not wanted.session or _is_session(each.session, refs.tidy(wanted.session)))
        )
        return sorted(chosen, key=lambda each: (each.created_at, each.memory), reverse=True)

    def folder_of(self, project: str | None) -> str | None:
        """Where a project's files are to be looked at: in this worktree if it is this project."""
        projects = self._stores.projects
        if project is None or projects.canonical(project) == self.place.project:
            place = self.place
        else:
            place = projects.main_place(project)
        return place.worktree if os.path.isdir(place.worktree) else None

    def stale_files(self, memory: Revision) -> list[str]:
        if not memory.files or not (folder := self.folder_of(memory.project)):
            return []
        paths = {name: os.path.join(folder, name) for name in memory.files}
        self._hashes |= {
            path: file_hash(path) for path in paths.values() if path not in self._hashes
        }
        return [name for name, path in paths.items() if self._hashes[path] != memory.files[name]]

    def _successor(self, memory: Revision) -> Revision | None:
        found = (store.successor(memory.memory) for store in self._stores.memory_stores)
        return next(filter(None, found), None) if memory.status == "superseded" else None

    def _predecessor(self, memory: Revision) -> Revision | None:
        found = (store.get(memory.supersedes) for store in self._stores.memory_stores)
        return next(filter(None, found), None)

    def shown(self, memory: Revision) -> Memory:
        stale_files = self.stale_files(memory)
        successor = self._successor(memory)
        return Memory(
            ref=memory.memory,
            type=memory.type,
            title=memory.heading,
            content=memory.content,
            status=vocabulary.status_shown(memory.type, memory.status),
            importance=memory.importance,
            tags=list(memory.tags),
            files=list(memory.files),
            stale=bool(stale_files),
            stale_files=stale_files,
            project=memory.project and self._stores.projects.canonical(memory.project),
            supersedes=memory.supersedes,
            superseded_by=successor.memory if successor else None,
            source=memory.source,
            agent=memory.agent,
            session=memory.session,
            created_at=times.iso(memory.created_at),
            updated_at=times.iso(memory.at),
        )

    def detail(self, typed: str) -> MemoryDetail:
        store, memory = self.resolve(typed)
        chain = [memory]
        while (older := self._predecessor(chain[0])) and older not in chain:
            chain.insert(0, older)
        while (newer := self._successor(chain[-1])) and newer not in chain:
            chain.append(newer)
        versions = [
            Version(
                each.id, times.iso(each.at), each.type, each.heading, each.content,
                vocabulary.status_shown(each.type, each.status), each.importance, list(each.tags),
            )
            for each in store.revisions(memory.memory)
        ]  # fmt: skip
        fields = structs.asdict(self.shown(memory))
        return MemoryDetail(**fields, chain=list(map(self.shown, chain)), revisions=versions)


def _is_session(session: str | None, typed: str) -> bool:
    return bool(session) and any(
        each.startswith(typed) for each in (session or "", (session or "").partition(":")[2])
    )
