"""Which sets a home has, and which one each worktree is using."""

import os
import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.base.hashes import stable_id
from onward.docs.names import slug
from onward.git.repository import Repository
from onward.home.location import make_private_folder

_RECORD = "set.json"


class Record(Struct, omit_defaults=True):
    project: str
    name: str
    version: int
    chosen: dict[str, int] = {}
    """When each worktree last switched to this set."""
    places: dict[str, str] = {}
    """Checkouts outside the home, by worktree. A relative path starts at the worktree."""
    origin: str | None = None
    """For an imported set, its first commit."""
    checkout: str | None = None
    """A digest of the clone that it was started in, which it follows to another remote."""
    exact_names: bool = False
    """False for a set from 0.1.0, which kept only the letters and digits of a wording."""
    slugged: dict[str, str] | None = None
    """The branches that such a set had, each with the full name that it has since been given."""


class DocSet:
    def __init__(self, home: str, key: str, record: Record) -> None:
        self.home = home
        self.key = key
        """Its folder's name, which no other set in any project has."""
        self.record = record
        self.name = record.name
        self.folder = os.path.join(home, "docs", key)
        self.shared = Repository(os.path.join(self.folder, "shared.git"), bare=True)

    @classmethod
    def planned(
        cls, home: str, project: str, name: str, checkout: str | None, key: str | None = None
    ) -> "DocSet":
        """`key` is the one that it has on another machine. A set keeps its key for good."""
        taken = {each.key for each in all_sets(home)}
        # Clones of one template must not get one key, since they may become two projects.
        digest = stable_id(project, name, checkout) if checkout else stable_id(project, name)
        while not key or key in taken or not re.fullmatch(re.escape(name) + "-[0-9a-f]{6}", key):
            key, digest = f"{name}-{digest[:6]}", stable_id(digest)
        return cls(home, key, Record(project, name, 1, checkout=checkout, exact_names=True))

    @property
    def trunk(self) -> str:
        return self.shared.branch or "main"

    def create(self, trunk: str) -> None:
        """It is not listed until `save`, so a set that was left half made is simply made again."""
        for folder in (self.home, self.folder, self.shared.path):
            make_private_folder(folder)
        self.shared.clear_stale_locks()
        self.shared.run("init", "-q", "--bare", "--template=")
        self.shared.run("config", "core.logAllRefUpdates", "true")
        self.shared.run("symbolic-ref", "HEAD", f"refs/heads/{trunk}")

    def save(self) -> None:
        with replacing(os.path.join(self.folder, _RECORD)) as file:
            file.write(msgspec.json.encode(self.record))

    def reload(self) -> None:
        with suppress(FileNotFoundError):
            self.record = _read(self.folder)

    def slugged_branches(self) -> dict[str, str]:
        if self.record.slugged is not None or self.record.exact_names:
            return self.record.slugged or {}
        return dict.fromkeys(self.shared.refs(), "")

    def choose(self, worktree: str) -> None:
        self.record.chosen[worktree] = times.next_moment()
        self.save()

    def checkout_path(self, spellings: list[str]) -> str:
        """For a worktree, given by every path that it has had, today's first."""
        for each in spellings:
            if each in self.record.places:
                return os.path.normpath(os.path.join(spellings[0], self.record.places[each]))
        paths = [
            os.path.join(
                self.folder, f"{slug(os.path.basename(each)) or 'docs'}-{stable_id(each)[:6]}"
            )
            for each in spellings
        ]
        return next(filter(os.path.isdir, paths), paths[0])

    def checkouts(self) -> list[Repository]:
        paths = [os.path.join(self.folder, name) for name in os.listdir(self.folder)]
        paths += [self.checkout_path([worktree]) for worktree in self.record.places]
        return [each for each in map(Repository, paths) if each.exists]


def _read(folder: str) -> Record:
    path = os.path.join(folder, _RECORD)
    with open(path, "rb") as file:
        try:
            record = msgspec.json.decode(file.read(), type=Record)
        except ValueError as error:
            raise OnwardError("damaged", f"{path} is damaged ({error}).") from error
    if record.version > 1:
        raise OnwardError(
            "newer_database", f"{path} was written by a newer Onward. Upgrade to open it."
        )
    return record


def all_sets(home: str) -> list[DocSet]:
    top = os.path.join(home, "docs")
    keys = sorted(os.listdir(top)) if os.path.isdir(top) else []
    return [
        DocSet(home, key, _read(os.path.join(top, key)))
        for key in keys
        if os.path.isfile(os.path.join(top, key, _RECORD))
    ]
