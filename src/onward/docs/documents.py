"""A project's docs as one worktree sees them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from onward.base import refs, times
from onward.base.errors import EXPECTED, OnwardError
from onward.docs.clone import Clone
from onward.docs.names import name_of, slug
from onward.docs.sets import DocSet, all_sets
from onward.docs.views import View
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.places import Place


class Document(Struct):
    ref: str
    set: str
    path: str
    branch: str | None
    content: str
    updated_at: str


class Documents:
    def __init__(self, home: Home, place: Place, warn: Callable[..., None]) -> None:
        self._home, self.place, self._warn = home, place, warn
        self.everywhere = [
            each for each in all_sets(home.path) if home.reach.covers(each.record.project)
        ]
        names = home.projects.names(place.project)
        self.sets = [each for each in self.everywhere if each.record.project in names]
        places = home.projects.places(place.project) if self.sets else []
        self._spellings = [
            place.worktree,
            *(each.root for each in places if each.worktree == place.worktree),
        ]

    @classmethod
    def of(cls, caller: Caller, place: Place | None = None) -> "Documents":
        return cls(caller.home, place or caller.place, caller.warn)

    def label(self, docs: DocSet) -> str:
        """Its name where that is enough to find it from here."""
        namesakes = [each.key for each in self.sets if each.name == docs.name]
        return docs.name if namesakes == [docs.key] else docs.key

    def _chosen_here(self, docs: DocSet) -> int:
        return max(docs.record.chosen.get(each, 0) for each in self._spellings)

    @property
    def active(self) -> DocSet:
        """The one this worktree last switched to, or else any worktree."""
        if not self.sets:
            raise OnwardError(
                "no_docs", f"{self.place.project} has no docs. `onward docs new` starts a set."
            )
        return max(
            self.sets,
            key=lambda each: (self._chosen_here(each), max(each.record.chosen.values(), default=0)),
        )

    def named(self, typed: str | None) -> DocSet:
        if not typed:
            return self.active
        for each in self.sets:
            if self.label(each) in (typed, name_of(typed)) or each.key == typed:
                return each
        for each in self.sets:
            if not each.record.exact_names and self.label(each) == slug(typed):
                return each
        names = ", ".join(map(self.label, self.sets)) or "none"
        message = f"No set of docs is called {typed}. There are: {names}."
        if self.sets and name_of(typed) in self.active.shared.refs():
            message += f" For the branch, use `onward docs explore {name_of(typed)}`."
        raise OnwardError("not_found", message)

    def clone_of(self, docs: DocSet) -> Clone:
        return Clone(docs, docs.checkout_path(self._spellings))

    @contextmanager
    def locked(
        self, docs: DocSet, clone: Clone | None = None, branch: str | None = None
    ) -> Iterator[Clone]:
        clone = clone or self.clone_of(docs)
        try:
            with clone.locked(self.place.worktree, branch):
                # Otherwise another worktree's `switch` would change the set under this one.
                if self.sets and not any(map(self._chosen_here, self.sets)) and docs is self.active:
                    docs.choose(self.place.worktree)
                yield clone
        finally:
            self._warn(*clone.warnings)

    def refreshed(self, docs: DocSet, create: bool = False) -> Clone:
        """Up to date if that can be done: a sandbox may have made the home read-only."""
        clone = self.clone_of(docs)
        if (create or clone.exists) and not clone.is_in_step:
            try:
                with self.locked(docs, clone):
                    pass
            except EXPECTED:
                if os.access(docs.folder, os.W_OK) and not clone.exists:
                    raise
                self._warn(f"The docs {docs.name} may lack what others saved.")
        return clone

    def view(self, docs: DocSet, branch: str | None = None) -> tuple[View, str | None]:
        """The files of this worktree's checkout or of a branch, and that branch."""
        owner = self
        if docs not in self.sets:
            owner = Documents(
                self._home, self._home.projects.main_place(docs.record.project), self._warn
            )
        clone = owner.refreshed(docs)
        if branch:
            from onward.docs.branches import branch_named

            branch = branch_named(docs, docs.shared.refs(), branch)
        if clone.exists and branch in (None, clone.branch):
            return View(clone), clone.branch
        return View(docs.shared, f"refs/heads/{branch or docs.trunk}"), branch or docs.trunk

    def ref(self, docs: DocSet, name: str) -> str:
        return f"doc:{self.label(docs)}/{name}"

    def read(self, docs: DocSet, name: str, branch: str | None = None) -> Document:
        view, branch = self.view(docs, branch)
        if (text := next(view.texts([name]))) is None:
            raise OnwardError("not_text", f"{name} is not UTF-8 text, or is too large to show.")
        at = times.iso(view.changed_at(name))
        return Document(self.ref(docs, name), docs.name, name, branch, text, at)

    def open(self, typed: str) -> Document:
        """Any unique prefix of a ref: this project's docs first, then any other's."""
        for ref in dict.fromkeys([typed.strip(), refs.tidy(typed)]):
            label, slash, start = ref.partition(":")[2].partition("/")
            for sets in (self.sets, self.everywhere):
                matches = {
                    f"doc:{its_label}/{name}": (docs, name)
                    for docs in sets
                    for its_label in [
                        docs.name if label == docs.name and sets is self.sets else docs.key
                    ]
                    if (label in (docs.name, docs.key) if slash else docs.key.startswith(label))
                    for name in self.view(docs)[0].names()
                    if name.startswith(start)
                }
                if matches:
                    exact = [key for key, (_, name) in matches.items() if name == start]
                    return self.read(
                        *matches[refs.only_match(ref, exact or sorted(matches), "doc")]
                    )
        raise refs.UnknownRefError("doc", typed)
