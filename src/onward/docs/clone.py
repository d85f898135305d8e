"""One worktree's clone of a set, and keeping it in step with the shared repository."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from onward.base.errors import OnwardError
from onward.base.files import remove_folder
from onward.docs import merges
from onward.docs.sets import DocSet
from onward.git.checkout import DOCS_MARKER, read_text
from onward.git.repository import Repository
from onward.home.locks import locked

# Where each branch was when the two last agreed. Not under refs/remotes, which `git fetch` moves.
_AGREED = "refs/onward"
_LITTER = ".DS_Store\nThumbs.db\n*.sw[nop]\n*~\n.#*\n*.????????.tmp\n"
_LOCK_TIMEOUT_SECONDS = 120


class Clone(Repository):
    def __init__(self, docs: DocSet, path: str) -> None:
        super().__init__(path)
        self.set = docs
        self.warnings: list[str] = []

    @property
    def exists(self) -> bool:
        return os.path.exists(f"{self.git_dir}/{DOCS_MARKER}")

    @property
    def current(self) -> str:
        if self.branch is None:
            message = (
                f"{self.path} is on no branch. Finish what git is doing there, or explore one."
            )
            raise OnwardError("no_branch", message)
        return self.branch

    @property
    def is_in_step(self) -> bool:
        return self.exists and self.refs() == self.set.shared.refs() == self.refs(_AGREED)

    @contextmanager
    def locked(self, worktree: str, branch: str | None = None) -> Iterator[None]:
        """With the set to itself, made if need be, and up to date."""
        with locked(self.set.home, f"docs-{self.set.key}", _LOCK_TIMEOUT_SECONDS):
            self.set.reload()
            self.set.shared.clear_stale_locks()
            if not self.exists:
                self.create(branch or self.set.trunk)
            if read_text(marker := f"{self.git_dir}/{DOCS_MARKER}") != worktree:
                with open(marker, "w", encoding="utf-8") as file:
                    file.write(worktree)
            self.clear_stale_locks()
            self.settle()
            yield

    def create(self, branch: str) -> None:
        unfinished = f"{self.git_dir}/onward-unfinished"
        if os.path.exists(unfinished):
            remove_folder(self.git_dir)
        elif os.path.isdir(self.path) and set(os.listdir(self.path)) - {".git"}:
            raise OnwardError("exists", f"{self.path} holds other files. Move them away.")
        os.makedirs(f"{self.git_dir}/info", exist_ok=True)
        for file, text in ((unfinished, ""), (f"{self.git_dir}/info/exclude", _LITTER)):
            with open(file, "w", encoding="utf-8") as written:
                written.write(text)
        self.run("init", "-q", "--template=")
        self.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        both = ("+refs/heads/*:refs/heads/*", f"+refs/heads/*:{_AGREED}/*")
        self.run("fetch", "-q", "--update-head-ok", "--", self.set.shared.path, *both)
        self.run("reset", "-q", "--hard")
        os.replace(unfinished, f"{self.git_dir}/{DOCS_MARKER}")

    def settle(self) -> None:
        """Whichever side moved a branch wins, so an amend or a deletion by hand counts too."""
        shared = self.set.shared
        mine, theirs, agreed = self.refs(), shared.refs(), self.refs(_AGREED)
        if self.set.trunk not in mine and self.branch and self.branch not in theirs:
            shared.run("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")
        # Deletions first: a branch `a` stands in the way of `a/b`.
        for name in {**agreed, **mine, **theirs}:
            own, other, before = mine.get(name), theirs.get(name), agreed.get(name)
            is_needed = name in (self.branch, self.set.trunk)
            if own == other:
                if own != before:
                    self.set_ref(f"{_AGREED}/{name}", own)
            elif (other == before and (own or not is_needed)) or (
                not other and (is_needed or own != before)
            ):
                self.publish(name, own)
            else:
                if other:
                    self.fetch(shared, other)
                if own and other and own != before:
                    self._join(name, own, other)
                elif self.move(name, other):
                    self.set_ref(f"{_AGREED}/{name}", other)

    def _join(self, name: str, own: str, other: str) -> None:
        if self.contains(own, other):
            joined = own
        elif self.contains(other, own):
            joined = other
        elif (merged := merges.merge(self, other, own)).conflicts:
            files = ", ".join(merged.conflicts)
            self.warnings.append(
                f"Commits here on {name} conflict with others' in {files}. Save to resolve that."
            )
            return
        else:
            joined = self.commit(merged.tree, [other, own], f"Merge what others saved on {name}")
        self.land(name, joined)

    def share(self, name: str, commit: str | None) -> None:
        if commit:
            self.set.shared.fetch(self, commit)
        self.set.shared.set_ref(f"refs/heads/{name}", commit)

    def publish(self, name: str, commit: str | None) -> None:
        """Share where a branch is here."""
        self.share(name, commit)
        self.set_ref(f"{_AGREED}/{name}", commit)

    def land(self, name: str, commit: str) -> None:
        """Share a commit, and follow it here if unsaved edits allow."""
        self.share(name, commit)
        if self.move(name, commit):
            self.set_ref(f"{_AGREED}/{name}", commit)

    def tell_others(self) -> None:
        """So that a person with another checkout open sees the change without asking."""
        for other in (Clone(self.set, each.path) for each in self.set.checkouts()):
            if other.exists and not other.is_in_step and not other.is_locked:
                try:
                    other.settle()
                except OnwardError:
                    continue

    @property
    def is_locked(self) -> bool:
        return os.path.exists(f"{self.git_dir}/index.lock")

    def as_it_stands(self, but_for: Sequence[str] = ()) -> str:
        """The tree of the files on disk, saved or not. Those in `but_for` are as last saved."""
        with merges.scratch_index(self, "HEAD") as index:
            self.run("add", "--all", GIT_INDEX_FILE=index)
            if but_for:
                self.run("reset", "-q", "HEAD", "--", *but_for, GIT_INDEX_FILE=index)
            return self.run("write-tree", GIT_INDEX_FILE=index)

    def put_on_disk(self, before: str, after: str) -> None:
        """From one tree to another. Git refuses if a file is no longer as in `before`."""
        with merges.scratch_index(self, before) as index:
            self.attempt("update-index", "-q", "--refresh", GIT_INDEX_FILE=index)
            self.run("read-tree", "-m", "-u", before, after, GIT_INDEX_FILE=index)

    def move(self, name: str, commit: str | None) -> bool:
        """Unsaved edits are carried along. False if they conflict, and then nothing changes."""
        if name != self.branch or commit is None:
            self.set_ref(f"refs/heads/{name}", commit)
            return True
        if os.path.exists(f"{self.git_dir}/MERGE_HEAD"):
            return False
        if (
            self.contains(commit, "HEAD")
            and not self.attempt("merge", "-q", "--ff-only", commit)[0]
        ):
            return True
        on_disk = self.as_it_stands()
        sides = [
            self.commit(tree, ["HEAD"], "Unsaved", by_user=False)
            for tree in (f"{commit}^{{tree}}", on_disk)
        ]
        merged = merges.merge(self, *sides)
        if merged.conflicts:
            files = ", ".join(merged.conflicts)
            self.warnings.append(
                f"Others' saves on {name} conflict with unsaved edits in {files}. Save or discard."
            )
            return False
        self.put_on_disk(on_disk, merged.tree)
        self.run("reset", "-q", commit)
        return True


@contextmanager
def in_step(docs: DocSet) -> Iterator[None]:
    """To change the shared repository. Checkouts settle before, for commits by hand, and after."""
    with locked(docs.home, f"docs-{docs.key}", _LOCK_TIMEOUT_SECONDS):
        docs.shared.clear_stale_locks()
        Clone(docs, docs.folder).tell_others()
        yield
        Clone(docs, docs.folder).tell_others()
