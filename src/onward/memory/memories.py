"""Memories as people see them: with their project, their successors and whether they are stale."""

import os
from collections.abc import Iterable

from msgspec import Struct, structs

from onward.agents.registry import agent_name
from onward.base import deadline, refs, times
from onward.base.errors import OnwardError
from onward.base.hashes import file_hash
from onward.base.paging import Page, Pager
from onward.home import hidden, rechecks
from onward.home.caller import Caller
from onward.memory import lineage, shared_files, shared_state, vocabulary
from onward.memory.revision import Revision, admitted, tidy_tags
from onward.memory.shared_files import Shared
from onward.memory.store import MemoryStore, short_memory_ref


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
    deleted_files: list[str]
    """Those of them that have gone."""
    project: str | None
    """None for a global memory."""
    supersedes: str | None
    superseded_by: str | None
    source: str | None
    agent: str | None
    session: str | None
    created_at: str
    updated_at: str
    origin: str
    """`repository` if it is read from a shared file, else `local`."""
    path: str | None
    """That file."""
    conflict: bool
    """Whether two machines edited it at once. The next edit, or confirming it, settles that."""
    taken_by: str | None
    """For a todo in progress, the ref of the session that took it, else its agent, if known."""
    taken_at: str | None


class Version(Struct):
    id: str
    at: str
    type: str
    title: str
    content: str
    status: str
    importance: int
    tags: list[str]
    conflict: bool
    """Whether it lost to an edit made on another machine at the same time."""


class MemoryDetail(Memory):
    chain: list[Memory]
    """Those it replaced, itself and those that replaced it, oldest first."""
    revisions: list[Version]
    owner: str | None = None
    """The role that sent it to the team's hub. None for what is on this machine."""


class Selection(Struct, frozen=True):
    """Which memories a listing or a search covers. `status` can be `all`."""

    type: str | None = None
    status: str | None = None
    tags: str | Iterable[str] = ()
    importance: int | None = None
    agent: str | None = None
    session: str | None = None


class Memories:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self.stores = MemoryStore.all_of(caller.home)
        caller.home.reach.refresh()
        self.place = caller.place
        self._hashes: dict[str, str | None] = {}
        self._shared: dict[str, dict[str, Shared]] = {}
        self._committed: dict[str, set[str]] = {}
        self._doubtful: set[str] = set()

    def shared(self, project: str) -> dict[str, Shared]:
        """By ref, those in the project's files. One that the user shared hides their copy."""
        if (project := self._caller.home.projects.canonical(project)) not in self._shared:
            root = self._caller.home.reach.covers(project) and self.folder_of(project)
            has_files = root and shared_files.has_folder(root)
            found: list[Shared | str] = []
            try:
                found += shared_files.read_all(root, project) if root and has_files else []
            except deadline.OutOfTimeError:
                # Those read so far hold, unless one of the rest could retire them.
                if not shared_files.may_supersede(root or "", found):
                    self._keep(project, found)
                raise
            self._keep(project, found)
        return self._shared[project]

    def _keep(self, project: str, found: list[Shared | str]) -> None:
        where = "" if project == self.place.project else f"In {project}: "
        self._caller.warn(*(where + each for each in found if isinstance(each, str)))
        files = [self._placed(each) for each in found if isinstance(each, Shared)]
        self._caller.warn(*filter(None, map(shared_state.remark, files)))
        own = self._own_shared(project) if any(each.names for each in files) else []
        self._shared[project] = shared_state.with_supersessions(files, own)

    def _own_shared(self, project: str) -> list[Revision]:
        live = self.stores[0].current(self._caller.home.projects.names(project), vocabulary.LIVE)
        return [each for each in live if each.shared_as]

    def read_in_time(self, project: str) -> None:
        """Look at the repository now. What it might have changed or retired is else left out."""
        project, unread = self._caller.home.projects.canonical(project), self._caller.unread
        doubtful = {each.memory: each for each in self._own_shared(project)}
        with deadline.optional("some shared memories", unread):
            files = self.shared(project)
            doubtful = {ref: each for ref, each in doubtful.items() if ref not in files}
            for each in doubtful.values():
                self._as_the_team_left_it(each)
            doubtful = {}
        self._shared.setdefault(project, {})
        self._doubtful = set(doubtful)

    def reread(self) -> None:
        self._shared.clear()
        self._committed.clear()
        self._doubtful.clear()

    def _placed(self, file: Shared) -> Shared:
        """A file stands for one of the user's memories only if they shared that memory there."""
        for store in self.stores:
            if not store.holds(file.memory):
                continue
            own, canonical = store.get(file.memory), self._caller.home.projects.canonical
            is_here = own and own.project and canonical(own.project) == file.project
            if not (own and is_here and any(it.shared_as for it in store.revisions(own.memory))):
                return structs.replace(
                    file, memory=shared_files.ref_by_path(file.project or "", file.path)
                )
            return shared_state.beside_own(file, store.revisions(own.memory))
        return file

    def _masked(self, own: Revision) -> Revision:
        """Older rules may have let a credential in. It stays stored as it was typed."""
        is_suspect = any(rechecks.holds(store.db, own.memory) for store in self.stores)
        return admitted(own) if is_suspect else own

    def _as_the_team_left_it(self, own: Revision) -> Revision:
        """A shared file that was deleted from this branch retires its author's copy too."""
        if not (own.shared_as and own.is_live and (root := self.folder_of(own.project))):
            return own
        if any(each.supersedes == own.memory for each in self.shared(own.project or "").values()):
            return structs.replace(own, status="superseded")
        if os.path.lexists(f"{root}/{own.shared_as}"):
            return own
        if root not in self._committed:
            since = self.stores[0].first_shared() - times.DAY
            self._committed[root] = shared_files.committed_since(root, since)
        is_withdrawn = own.shared_as in self._committed[root]
        return structs.replace(own, status="archived") if is_withdrawn else own

    def shared_in(self, projects: Iterable[str] | None) -> dict[str, Shared]:
        if projects is None:
            tops = {(each.project, each.worktree) for each in self._caller.home.projects.places()}
            projects = sorted({name for name, top in tops if shared_files.has_folder(top)})
        return {ref: each for name in projects for ref, each in self.shared(name).items()}

    def _is_hidden(self, memory: Revision) -> bool:
        """A handoff that was built from a session's log is hidden with that session."""
        hides = self._caller.home.reach.hides
        if hides(memory.memory) or (memory.type == "handoff" and hides(memory.source)):
            return True
        if not (memory.project and (memory.shared_as or isinstance(memory, Shared))):
            return False
        return hides(
            hidden.key(memory.memory, self._caller.home.projects.canonical(memory.project))
        )

    def get(self, ref: str | None) -> Revision | None:
        memory = self._get(ref)
        return None if memory and self._is_hidden(memory) else memory

    def _get(self, ref: str | None) -> Revision | None:
        own = next(filter(None, (store.get(ref) for store in self.stores)), None)
        project = own.project if own else self.place.project
        in_file = self.shared(project).get(ref) if project and ref else None
        return in_file or (own and self._as_the_team_left_it(self._masked(own)))

    def resolve(self, typed: str) -> tuple[MemoryStore, Revision]:
        prefix = refs.tidy(typed).lower()
        start = "m-" + prefix.removeprefix("m-")
        holders = {ref: store for store in reversed(self.stores) for ref in store.matching(start)}
        files = self.shared(self.place.project)
        if not holders and not any(ref.startswith(start) for ref in files):
            files = self.shared_in(None)
        found = {*holders, *(ref for ref in files if ref.startswith(start))}
        memories = {ref: self._get(ref) or files[ref] for ref in sorted(found) if prefix}
        shown = [ref for ref, memory in memories.items() if not self._is_hidden(memory)]
        ref = refs.only_match(prefix, shown, "memory")
        return holders.get(ref, self.stores[0]), memories[ref]

    def select(
        self, projects: Iterable[str] | None, wanted: Selection | None = None
    ) -> list[Revision]:
        """Newest first, the user's own before the repository's. Retired ones only if asked for."""
        wanted = wanted or Selection()
        statuses = _statuses(wanted)
        own, *others = self.stores
        names = None if projects is None else tuple(projects)
        files = self.shared_in(names)
        stored = own.current(names, (*statuses, *vocabulary.LIVE))
        stored = [each for each in stored if each.memory not in self._doubtful]
        found = [self._as_the_team_left_it(each) for each in stored if each.memory not in files]
        found += [each for store in others for each in store.current((), statuses)]
        found = [*map(self._masked, found), *files.values()]
        return self.among(found, wanted)

    def among(self, found: Iterable[Revision], wanted: Selection) -> list[Revision]:
        """Those that `select` would take, in its order."""
        statuses = _statuses(wanted)
        type = wanted.type and vocabulary.type_named(wanted.type)
        tags = set(tidy_tags(wanted.tags))
        chosen = (
            each
            for each in found
            if each.status in statuses
            and not self._is_hidden(each)
            and type in (None, each.type)
            and tags <= set(map(str.lower, each.tags))
            and each.importance >= (wanted.importance or 0)
            and (not wanted.agent or agent_name(wanted.agent) == agent_name(each.agent or ""))
            and (not wanted.session or _is_session(each.session, refs.tidy(wanted.session)))
        )
        return sorted(
            chosen,
            key=lambda each: (not shared_files.is_foreign(each), each.created_at, each.memory),
            reverse=True,
        )

    def page(
        self,
        projects: tuple[str, ...] | None,
        wanted: Selection,
        only_stale: bool,
        by_update: bool,
        limit: int,
        cursor: str | None,
    ) -> Page[Memory]:
        pager = Pager(("memories", projects, wanted, only_stale, by_update), limit, cursor)
        found = self.select(projects, wanted)
        chosen = [each for each in found if not only_stale or self.stale_files(each)]
        if by_update:
            chosen.sort(key=lambda each: each.at, reverse=True)
        page = pager.page(chosen, lambda each: each.memory)
        return Page(list(map(self.shown, page.items)), page.next_cursor)

    def folder_of(self, project: str | None) -> str | None:
        """Where a project's files are to be looked at: in this worktree if it is this project."""
        projects = self._caller.home.projects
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
        # A file that someone listed by hand has no hash, and is stale only once it is gone.
        return [
            name
            for name, path in paths.items()
            if not self._hashes[path] or memory.files[name] not in ("", self._hashes[path])
        ]

    def deleted_files(self, memory: Revision) -> list[str]:
        if not memory.files or not (folder := self.folder_of(memory.project)):
            return []
        return [name for name in memory.files if not os.path.exists(os.path.join(folder, name))]

    def check_not_replaced(self, memory: Revision) -> None:
        """A retired memory must not come back in force beside what replaced it."""
        chain = [memory]
        while not memory.is_live and (newer := self._newer(chain[-1])) and newer not in chain:
            chain.append(newer)
        for newer in chain[1:]:
            old, new = (short_memory_ref(self.stores, each.memory) for each in (memory, newer))
            told = f"{old} was replaced by {new} ({newer.heading}). To bring it back, first"
            is_named_in_file = newer is chain[1] and (
                memory.shared_as or isinstance(memory, Shared)
            )
            if is_named_in_file and isinstance(newer, Shared):
                raise OnwardError("retired", f"{told} remove `supersedes` from {newer.path}.")
            if newer.status not in ("superseded", "archived"):
                raise OnwardError("retired", f"{told} archive {new}.")

    def _successor(self, memory: Revision) -> Revision | None:
        return self._newer(memory) if memory.status == "superseded" else None

    def _newer(self, memory: Revision) -> Revision | None:
        found = (store.successor(memory.memory) for store in self.stores)
        files = self.shared(memory.project).values() if memory.project else ()
        shown = (each for each in files if not self._is_hidden(each))
        in_files = (each for each in shown if each.supersedes == memory.memory)
        own = next(filter(None, found), None)
        return self.get(own.memory) if own else next(in_files, None)

    def has_conflict(self, memory: Revision) -> bool:
        return any(store.has_conflict(memory.memory) for store in self.stores)

    def shown(self, memory: Revision) -> Memory:
        memory = self._masked(memory)
        stale_files = self.stale_files(memory)
        successor = self._successor(memory)
        is_taken = memory.status == "in_progress"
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
            deleted_files=self.deleted_files(memory),
            project=memory.project and self._caller.home.projects.canonical(memory.project),
            supersedes=memory.supersedes,
            superseded_by=successor.memory if successor else None,
            source=memory.source,
            agent=memory.agent,
            session=memory.session,
            created_at=times.iso(memory.created_at),
            updated_at=times.iso(memory.at),
            origin="repository" if isinstance(memory, Shared) else "local",
            path=memory.path if isinstance(memory, Shared) else None,
            conflict=self.has_conflict(memory),
            taken_by=memory.taken_by if is_taken else None,
            taken_at=times.iso_or_none(memory.taken_at) if is_taken else None,
        )

    def detail(self, typed: str) -> MemoryDetail:
        store, memory = self.resolve(typed)
        chain = [memory]
        while (older := self.get(chain[0].supersedes)) and older not in chain:
            chain.insert(0, older)
        while (newer := self._successor(chain[-1])) and newer not in chain:
            chain.append(newer)
        revisions = list(map(self._masked, store.revisions(memory.memory)))
        lost = lineage.overruled(revisions) if revisions else set()
        if not revisions or lineage.differ(memory, revisions[-1]):
            revisions.append(memory)
        versions = [
            Version(
                each.id, times.iso(each.at), each.type, each.heading, each.content,
                vocabulary.status_shown(each.type, each.status), each.importance, list(each.tags),
                each.id in lost,
            )
            for each in revisions
        ]  # fmt: skip
        fields = structs.asdict(self.shown(memory))
        return MemoryDetail(**fields, chain=list(map(self.shown, chain)), revisions=versions)


def _statuses(wanted: Selection) -> tuple[str, ...]:
    if not wanted.status:
        return vocabulary.LIVE
    everything = wanted.status.lower() == "all"
    return vocabulary.STATUSES if everything else (vocabulary.status_named(wanted.status),)


def _is_session(session: str | None, typed: str) -> bool:
    return bool(session) and any(
        each.startswith(typed) for each in (session or "", (session or "").partition(":")[2])
    )
