"""Starting a set of docs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from onward.base import paths
from onward.base.errors import OnwardError
from onward.base.files import remove_folder
from onward.base.hashes import stable_id
from onward.docs import merges
from onward.docs.documents import Documents
from onward.docs.names import name_from
from onward.docs.sets import DocSet, all_sets
from onward.git import commands as git
from onward.git.checkout import find_checkout, hide, real
from onward.home.caller import Caller
from onward.home.locks import locked

_DEFAULT_NAME = "context"
_STARTER = """\
# {name}

Goals, plans and research that people and agents edit together. Replace this text with the goal.

Keep one topic to a file. `onward docs save MESSAGE` shares your edits. Try an idea on a branch with
`onward docs explore TOPIC`, and bring it back with `onward docs integrate`.
"""


@contextmanager
def making(
    documents: Documents, home: str, name: str, trunk: str, key: str | None = None
) -> Iterator[DocSet]:
    """An empty set to fill. It is listed once that has gone well."""
    project, owner = documents.place.project, documents.place.owner
    with locked(home, "docs", timeout=60):
        docs = DocSet.planned(home, project, name, stable_id(owner) if owner else None, key)
        newest = (each for each in all_sets(home) if each.record.project == project)
        if name in (each.name for each in [*documents.sets, *newest]):
            raise OnwardError("exists", f"There is a set called {name} already. Give another name.")
        remove_folder(docs.folder)
        try:
            docs.create(trunk)
            yield docs
        except BaseException:
            remove_folder(docs.folder)
            raise
        docs.save()


def start_set(caller: Caller, name: str | None, folder: str | None) -> DocSet:
    documents = Documents.of(caller)
    worktree = documents.place.worktree
    name = name_from(name or (os.path.basename(folder) if folder else _DEFAULT_NAME))
    if (
        folder
        and os.path.lexists(folder)
        and not (os.path.isdir(folder) and not os.listdir(folder))
    ):
        raise OnwardError(
            "exists", f"{folder} is not an empty folder. Name a new one, and move files in."
        )
    with making(documents, caller.home.path, name, "main") as docs:
        if folder:
            _keep_out_of_git(real(folder))
            os.makedirs(folder, exist_ok=True)
            docs.record.places[worktree] = paths.relative(real(folder), worktree)
        tree = merges.with_files(
            docs.shared, None, {"README.md": _STARTER.format(name=name).encode()}
        )
        docs.shared.set_ref("refs/heads/main", docs.shared.commit(tree, [], f"Start {name}"))
        docs.choose(worktree)
    return docs


def _keep_out_of_git(folder: str) -> None:
    if checkout := find_checkout(os.path.dirname(folder)):
        name = paths.relative(folder, real(checkout.root))
        if git.ask(checkout.root, "ls-files", "--", name):
            raise OnwardError(
                "exists", f"{checkout.root} tracks files in {name}. Name another folder."
            )
        hide(checkout, f"{name}/")
