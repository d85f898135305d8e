"""All that travels between homes, and how it is taken from one and put into another."""

import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from msgspec import Struct, structs

from onward.base.errors import OnwardError
from onward.base.progress import tracked
from onward.base.text import cleaned
from onward.history import records
from onward.history.imports import ImportedSource
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.history.writer import Prepared, Writer
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory import vocabulary
from onward.memory.revision import Revision, admitted
from onward.memory.store import MemoryStore
from onward.portable.packed_docs import PackedDocs, unpack
from onward.search import label_projects
from onward.search.label_projects import FiledLabel
from onward.snapshots.store import SnapshotStore, State


class Folder(Struct, frozen=True):
    """Lets the other home give a session's paths relative to its project."""

    path: str
    project: str
    root: str


class Bundle(NamedTuple):
    revisions: Iterable[Revision] = ()
    snapshots: Iterable[State] = ()
    sessions: Iterable[Prepared] = ()
    folders: Iterable[Folder] = ()
    forgotten_sessions: Iterable[str] = ()
    feedback: Iterable[FiledLabel] = ()
    docs: Iterable[PackedDocs] = ()
    source_id: str | None = None
    replaces: bool = False
    """Whether it is all that its source holds, so that sessions which it lacks are removed."""


class Imported(Struct):
    kind: str
    source: str
    changed: bool = False
    memories: int = 0
    snapshots: int = 0
    sessions: int = 0
    messages: int = 0
    removed: int = 0
    """Sessions that the source no longer has."""
    without_project: int = 0
    docs: int = 0
    """Sets of docs."""
    feedback: int = 0
    projects: list[str] = []
    skipped: dict[str, int] = {}

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + count


def revisions_of(home: Home, names: tuple[str, ...] | None) -> list[Revision]:
    """Every revision of these projects' memories and the global ones, under today's names."""
    canonical = home.projects.canonical
    return [
        structs.replace(revision, project=revision.project and canonical(revision.project))
        for position, store in enumerate(MemoryStore.all_of(home))
        for memory in sorted(
            store.current(() if position else names, vocabulary.STATUSES),
            key=lambda each: each.created_at,
        )
        for revision in store.revisions(memory.memory)
    ]


def snapshots_of(home: Home, names: tuple[str, ...] | None) -> list[State]:
    states = reversed(SnapshotStore.of(home).newest(names))
    return [structs.replace(each, project=home.projects.canonical(each.project)) for each in states]


def sessions_of(home: Home, names: tuple[str, ...] | None) -> Iterator[records.PortableSession]:
    with home.history.reading():
        with home.reach.hidden_too():
            listed = Sessions.of(home).listed(Filter(names), subagents=True)
        for each in listed:
            yield session_of(home, each)


def session_of(home: Home, id: int) -> records.PortableSession:
    session = records.dump(home.history, id)
    session.project = session.project and home.projects.canonical(session.project)
    return session


def folders_of(home: Home, names: tuple[str, ...] | None) -> list[Folder]:
    used = Sessions.of(home).distinct("folder") | Sessions.of(home).distinct("cwd")
    places = home.projects.places(names[0] if names else None)
    return [Folder(each.path, each.project, each.root) for each in places if each.path in used]


def take_in(caller: Caller, bundle: Bundle, report: Imported, as_project: str | None) -> Imported:
    """All or nothing. What is here already, or was forgotten here, is left as it is."""
    registry = caller.home.projects
    projects: set[str] = set()
    excluded = registry.excluded()

    def filed_under(project: str | None) -> str | None:
        return as_project or project

    def is_wanted(project: str | None) -> bool:
        if not registry.may_hold(project):
            report.skip("not of the project that this local home is for")
            return False
        if project and registry.canonical(project) in excluded:
            report.skip("excluded here")
            return False
        if project:
            projects.add(registry.canonical(project))
        return True

    revisions = [admitted(each) for each in bundle.revisions]
    masked_file = cache(cleaned)  # Most files are in many snapshots.
    snapshots = [
        structs.replace(
            cleaned(structs.replace(it, files=())), files=tuple(map(masked_file, it.files))
        )
        for it in bundle.snapshots
    ]
    own, shared = MemoryStore.of(caller.home), MemoryStore.all_of(caller.home)[-1]
    report.source = bundle.source_id or report.source
    source = ImportedSource(Writer(caller.home.history, registry), report.source, bundle.replaces)
    # History first, so that memories are locked only for the moment that they take.
    with caller.home.history.writing():
        for prepared in tracked("Importing sessions", bundle.sessions):
            prepared.columns["project"] = filed_under(prepared.columns["project"])
            if not is_wanted(prepared.columns["project"] or ""):
                continue
            if (outcome := source.offer(prepared)) == "stored":
                report.sessions += 1
                report.messages += len(prepared.update.messages)
                report.without_project += not prepared.columns["project"]
            elif outcome != "same":
                report.skip(outcome)
        report.removed += source.finish(report.skipped)
        records.block(caller.home.history, list(bundle.forgotten_sessions))
        with own.db.writing(), shared.db.writing():
            changed = set()
            for revision in revisions:
                if revision.project is None:
                    changed |= {revision.memory} if shared.add(revision) else set()
                elif is_wanted(project := filed_under(revision.project)) and own.add(
                    structs.replace(revision, project=project)
                ):
                    changed.add(revision.memory)
            report.memories = len(changed)
            for state in snapshots:
                if is_wanted(project := filed_under(state.project)):
                    report.snapshots += SnapshotStore.of(caller.home).add(
                        structs.replace(state, project=project)
                    )
            labels = [
                cleaned(each.label)
                for each in bundle.feedback
                if each.project is None or is_wanted(filed_under(each.project))
            ]
            report.feedback += label_projects.take(caller.home, labels)
    for docs in bundle.docs:
        if is_wanted(project := as_project or cleaned(docs.project)):
            try:
                report.docs += unpack(caller, docs, project)
            except OnwardError as error:
                report.skip("docs that cannot be read")
                caller.warn(f"Skipped the docs {cleaned(docs.name)}: {error.message}")
    for folder in map(cleaned, bundle.folders):
        registry.adopt(folder.path, as_project or folder.project, folder.root)
    report.projects = sorted({*report.projects, *projects})
    kept = filter(None, (own.get(each.memory) for each in revisions if as_project))
    for earlier in {registry.canonical(each.project) for each in kept if each.project} - projects:
        merge = shlex.join(["onward", "project", "merge", earlier, as_project or ""])
        caller.warn(f"Some of it was imported before, into {earlier}. To move it: {merge}")
    amounts = report.memories, report.snapshots, report.sessions, report.docs, report.feedback
    report.changed = any(amounts) or bool(report.removed)
    return report
