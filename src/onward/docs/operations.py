"""What can be done with a set of docs. `Onward.docs` is one of these."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, structs

from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.base.text import valid_unicode
from onward.docs import authorship, branches, edits, files, views
from onward.docs.branches import Integration, Saved
from onward.docs.clone import Clone
from onward.docs.documents import Document, Documents
from onward.docs.pages import DEFAULT_BUDGET, Loaded, load, matching
from onward.docs.sets import DocSet
from onward.docs.views import Entry
from onward.home.caller import Caller
from onward.home.location import AnyPath, absolute

Names = list[str]


class DocsSummary(Struct):
    name: str
    project: str
    active: bool
    branch: str
    trunk: str
    branches: list[str]
    path: str


class DocsStatus(DocsSummary):
    changes: list[str]
    files: list[str]


class Changed(Struct):
    branch: str
    files: list[str]
    saved: bool


class Diff(Struct):
    diff: str


class Recent(Page[Entry]):
    changes: list[str] = []
    """Files that are not saved."""


class Docs:
    """The methods of `onward.docs`, which act on the set of docs that this worktree uses.

    A method that takes `branch` reads or changes that branch without switching to it. A change to
    another branch than the checkout's is saved at once.
    """

    def __init__(self, caller: Caller, name: str | None = None, by_agent: bool = False) -> None:
        self._caller = caller
        self._name = name
        self._by_agent = by_agent

    def using(self, name: str | None) -> "Docs":
        """Return the same methods for the set with this name."""
        return Docs(self._caller, name, self._by_agent)

    def for_agent(self) -> "Docs":
        """The same docs, where nothing moves, removes or discards unsaved edits made by hand."""
        return Docs(self._caller, self._name, True)

    def _open(self) -> tuple[Documents, DocSet]:
        documents = Documents.of(self._caller)
        return documents, documents.named(self._name)

    @contextmanager
    def _held(self) -> Iterator[Clone]:
        documents, docs = self._open()
        with documents.locked(docs) as clone:
            yield clone

    def new(self, name: str | None = None, *, dir: AnyPath | None = None) -> DocsStatus:
        """Start a set and switch to it. `dir` is the folder for its checkout."""
        from onward.docs.new_set import start_set

        folder = absolute(dir, self._caller.cwd) if dir else None
        return self.using(start_set(self._caller, name, folder).key).status()

    def _summary(self, documents: Documents, docs: DocSet) -> DocsSummary:
        clone = documents.clone_of(docs)
        return DocsSummary(
            name=documents.label(docs),
            project=self._caller.home.projects.canonical(docs.record.project),
            active=docs in documents.sets and docs is documents.active,
            branch=(clone.branch or "HEAD") if clone.exists else docs.trunk,
            trunk=docs.trunk,
            branches=sorted(docs.shared.refs()),
            path=clone.path if clone.exists else docs.shared.path,
        )

    def sets(
        self, *, all_projects: bool = False, limit: int = 100, cursor: str | None = None
    ) -> Page[DocsSummary]:
        """List this project's sets of docs."""
        documents = Documents.of(self._caller)
        found = documents.everywhere if all_projects else documents.sets
        page = Pager(("docs", all_projects), limit, cursor).page(found, lambda docs: docs.key)
        for docs in documents.sets:
            documents.refreshed(docs, create=True)
        return Page([self._summary(documents, each) for each in page.items], page.next_cursor)

    def switch(self, name: str) -> DocsStatus:
        """Make this worktree use another set."""
        documents = Documents.of(self._caller)
        with documents.locked(docs := documents.named(name)):
            docs.choose(documents.place.worktree)
        return self.using(name).status()

    def status(self) -> DocsStatus:
        """Report the set's branches, files and unsaved changes."""
        documents, docs = self._open()
        clone = documents.refreshed(docs, create=True)
        changes = sorted(views.changes(clone)) if clone.exists else []
        summary = structs.asdict(self._summary(documents, docs))
        return DocsStatus(**summary, changes=changes, files=documents.view(docs)[0].names())

    def is_on(self, branch: str) -> bool:
        """Whether this worktree's checkout is on the branch that a wording means."""
        docs = self._open()[1]
        return self.status().branch == branches.find_branch(docs, docs.shared.refs(), branch)

    def files(
        self, dir: str = "", *, branch: str | None = None, pattern: str | None = None
    ) -> Names:
        """List the names of the files in a folder, or of those that match `pattern`."""
        documents, docs = self._open()
        return matching(documents.view(docs, branch)[0], dir, pattern)

    def read(self, path: str, *, branch: str | None = None) -> Document:
        """Return one file, given its path or its ref."""
        documents, docs = self._open()
        if path.startswith("doc:"):
            found = documents.open(path)
            return documents.read(docs, found.path, branch) if branch else found
        return documents.read(docs, files.checked_name(path), branch)

    def load(
        self,
        dir: str = "",
        *,
        branch: str | None = None,
        pattern: str | None = None,
        budget: int = DEFAULT_BUDGET,
        limit: int = 1_000,
        cursor: str | None = None,
    ) -> Loaded:
        """Return every text file, in pages of at most `budget` tokens. A long file spans pages."""
        return load(*self._open(), dir, branch, pattern, budget, limit, cursor)

    def diff(
        self, first: str | None = None, second: str | None = None, *, staged: bool = False
    ) -> Diff:
        """Show the unsaved changes, or compare branches or commits.

        With `first`, the files are compared with it. With `second` too, the result is what `second`
        has added to `first`.
        """
        documents, docs = self._open()
        clone = documents.refreshed(docs, create=True)
        names = [each for each in (first, second) if each]
        if not clone.exists and len(names) < 2:
            return Diff("")
        repository = clone if clone.exists else docs.shared
        return Diff(
            views.diff(
                repository,
                [branches.commit_named(docs, repository, each) for each in names],
                staged,
            )
        )

    def saved_in(self, commit: str) -> Diff:
        """What one save changed."""
        documents, docs = self._open()
        clone = documents.refreshed(docs)
        repository = clone if clone.exists else docs.shared
        return Diff(views.patch(repository, branches.commit_named(docs, repository, commit)))

    def recent(
        self, *, branch: str | None = None, limit: int = 10, cursor: str | None = None
    ) -> Recent:
        """List the latest saves, newest first."""
        documents, docs = self._open()
        clone = documents.refreshed(docs)
        repository = clone if clone.exists else docs.shared
        commit = branches.commit_named(docs, repository, branch or "HEAD")
        pager = Pager(("recent", docs.key, branch), limit, cursor)
        page = pager.page(views.history(repository, commit, pager.needed), lambda each: each.hash)
        unsaved = sorted(views.changes(clone)) if clone.exists and not branch else []
        return Recent(page.items, page.next_cursor, unsaved)

    def save(self, message: str, *, resolve: str | None = None) -> Saved:
        """Save all changes to the current branch.

        If they conflict with what others saved, `resolve` says how to settle that: `mark`,
        `edited`, `source` or `target`.
        """
        with self._held() as clone:
            return branches.save(clone, message, resolve)

    def explore(self, topic: str) -> DocsStatus:
        """Switch to the branch for a topic, which is made if it is new."""
        with self._held() as clone:
            branches.explore(clone, topic)
        return self.status()

    def integrate(
        self,
        branch: str | None = None,
        *,
        target: str | None = None,
        preview: bool = False,
        resolve: str | None = None,
    ) -> Integration:
        """Merge a branch, by default the current one, into the trunk or into `target`.

        If the checkout is on the merged branch, it switches to the target. `preview` only reports
        what would happen, and `resolve` settles conflicts as in `save`.
        """
        with self._held() as clone:
            if self._by_agent and resolve not in (None, "edited"):
                trial = branches.integrate(clone, branch, target, True, None)
                authorship.refuse_edited(clone, trial.conflicts)
            return branches.integrate(clone, branch, target, preview, resolve)

    @contextmanager
    def _changing(
        self, branch: str | None, message: str | None, fallback: str, spares: bool
    ) -> Iterator[tuple[Clone, Changed]]:
        documents, docs = self._open()
        with documents.locked(docs) as clone:
            known = clone.refs()
            name = branches.ensure_branch(clone, branch, docs.trunk) if branch else clone.current
            if name not in known:
                self._caller.warn(f"{name} is a new branch, made from {docs.trunk}.")
            changed = Changed(name, [], bool(message) or name != clone.branch)
            with branches.on_branch(clone, name) as chosen:
                yield chosen, changed
                if changed.saved:
                    edited = authorship.by_hand(chosen, views.changes(chosen)) if spares else []
                    branches.save(chosen, message or fallback, sparing=edited)
                    self._say_spared(edited)
            clone.settle()

    def _say_spared(self, edited: Names) -> None:
        if edited:
            self._caller.warn(f"Unsaved edits made by hand were left alone: {', '.join(edited)}.")

    def write(
        self, path: str, content: str, *, branch: str | None = None, message: str | None = None
    ) -> Changed:
        """Create or replace a file. With `message`, the change is also saved.

        Unsaved edits that were made by hand are left alone.
        """
        name, data = files.checked_name(path), valid_unicode(content).encode()
        if len(data) > files.MAX_BYTES:
            raise OnwardError("too_large", f"A doc can be {files.MAX_BYTES // 10**6} MB.")
        with self._changing(branch, message, f"Write {name}", True) as (clone, changed):
            edits.write(clone, name, data)
            changed.files = [name]
        return changed

    def move(
        self,
        source: str,
        destination: str,
        *,
        branch: str | None = None,
        message: str | None = None,
    ) -> Changed:
        """Move or rename a file or a folder. With `message`, the change is also saved."""
        with self._changing(branch, message, f"Move {source}", self._by_agent) as (clone, changed):
            changed.files = [edits.move(clone, source, destination, self._by_agent)]
        return changed

    def remove(
        self,
        path: str,
        *,
        force: bool = False,
        branch: str | None = None,
        message: str | None = None,
    ) -> Changed:
        """Remove a file or a folder. With `message`, the change is also saved."""
        with self._changing(branch, message, f"Remove {path}", self._by_agent) as (clone, changed):
            changed.files = edits.remove(clone, path, force, self._by_agent)
        return changed

    def discard(self, *, force: bool = False) -> Changed:
        """Drop unsaved edits and, with `force`, new files."""
        with self._held() as clone:
            dropped = edits.discard(clone, force, self._by_agent)
            left = list(views.changes(clone))
            self._say_spared(edited := authorship.by_hand(clone, left) if self._by_agent else [])
            if left != edited:
                clone.warnings.append("New files were kept. Add --force to drop them too.")
            return Changed(clone.branch or "HEAD", dropped, False)

    def recover(self, path: str | None = None) -> Changed:
        """Bring back what `discard` or `remove` dropped last. `path` chooses what to bring back."""
        with self._held() as clone:
            return Changed(
                clone.branch or "HEAD", edits.recover(clone, path, self._by_agent), False
            )
