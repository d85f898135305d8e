"""A folder's place in a project, and how two such places are related."""

import os
import re
from typing import NamedTuple

from onward.base import paths
from onward.base.births import born_at
from onward.git.checkout import Checkout, holder_of

# How a folder's project is known. Only a folder of a repository takes in those below it.
CHECKOUT, LINKED, LOGGED, DECLARED, PLAIN = "checkout", "linked", "logged", "declared", "plain"
NESTED_WORKTREE = r"(.+)/\.(?:claude/)?worktrees/[^/]+"


class Place(NamedTuple):
    path: str
    project: str
    root: str
    worktree: str
    evidence: str = PLAIN
    identity: str | None = None
    first_commit: str | None = None
    name: str | None = None
    checkout: str | None = None
    repository: str | None = None
    birth: str | None = None

    @property
    def owner(self) -> str:
        """The same for a clone's subfolders and linked worktrees, and for no other clone."""
        return self.checkout or self.worktree

    @property
    def born_at(self) -> int:
        return int((self.birth or "0").partition(":")[0])

    @property
    def is_only_logged(self) -> bool:
        """No checkout was ever seen here."""
        return self.evidence == LOGGED and not self.checkout

    @property
    def has_no_remote(self) -> bool:
        return self.identity == holder_of(self.repository or "")


def is_restored(before: Place, place: Place) -> bool:
    """With no remote to clone it from, the same history in the same place is the same project."""
    is_same = (before.identity, before.first_commit) == (place.identity, place.first_commit)
    return is_same and place.has_no_remote


def is_started_over(before: Place, place: Place) -> bool:
    """`rm -rf .git; git init`: the repository is new, in the very folder that held the last."""
    if (before.root, before.evidence, place.evidence) != (place.root, CHECKOUT, CHECKOUT):
        return False
    folder = born_at(place.root)
    return folder is not None and folder <= before.born_at < place.born_at


def is_gone(place: Place) -> bool:
    folder = place.repository or ""
    now = Checkout("", folder, folder).birth
    return not os.path.exists(folder) or bool(now and place.birth and now != place.birth)


def was_at(owner: str, place: Place) -> bool:
    return owner == place.worktree or owner.startswith(f"{place.repository}@")


def is_same_repository(one: str, other: str) -> bool:
    """For two remotes of one folder: a repository keeps its name when its owner changes."""
    names = {each.rpartition("/")[2].casefold() for each in (one, other)}
    return len(names) == 1 and not (paths.is_absolute(one) or paths.is_absolute(other))


def adopts(parent: Place, project: str | None) -> bool:
    # A home folder under version control is not the project of everything once deleted from it.
    is_home = parent.root in (paths.normal(os.path.expanduser("~")), "/")
    return parent.evidence != PLAIN and not is_home and project in (None, parent.project)


def place_below(parent: Place, path: str) -> Place:
    place = Place(path, parent.project, parent.root, parent.worktree, LOGGED)
    place = place._replace(name=parent.name, checkout=parent.checkout)
    nested = re.match(NESTED_WORKTREE, path)
    if nested and len(nested[0]) > len(parent.root):
        return place._replace(root=nested[0], worktree=nested[0])
    return place
