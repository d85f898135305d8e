"""Registering a project, and giving it a home of its own."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.files import remove_folder
from onward.docs.sets import all_sets
from onward.git import commands as git
from onward.git.checkout import find_checkout
from onward.history import records
from onward.home import hidden, intents, location
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory.store import MemoryStore
from onward.portable import bundle
from onward.privacy.hidden import listing as hidden_items


class Initialised(Struct):
    project: str
    root: str
    home: str
    local: bool
    copied: bool = False
    """Whether the default home had data of this project, which is now in both."""


def register(home: Home, folder: str) -> Initialised:
    if not os.path.isdir(folder):
        raise OnwardError("not_found", f"There is no folder at {folder}.")
    place = home.projects.declare(folder)
    return Initialised(place.project, place.root, home.path, home.is_local)


def make_local_home(caller: Caller, folder: str) -> Initialised:
    with closing(caller.at(location.default_home(), folder, folder)) as default:
        done = register(default.home, folder)
        found = location.find_local_home(done.root)
        done.home, done.local = location.local_home_for(done.root), True
        if found == done.home and location.is_users_own(done.home):
            return done
        _refuse_foreign(found or done.home, done.root)
        intent = intents.Intent(intents.LOCAL_HOME, path=os.fsencode(folder))
        with intents.recorded(default.home.path, intent):
            done.copied = move_in(default, folder)
    return done


def move_in(caller: Caller, folder: str) -> bool:
    """The new home counts once it is claimed. True if anything was copied into it."""
    with closing(caller.at(location.default_home(), folder, folder)) as default:
        done, copied = register(default.home, folder), False
        found, home = location.find_local_home(done.root), location.local_home_for(done.root)
        if found != home or not location.is_users_own(home):
            _refuse_foreign(found or home, done.root)
            if found and found != home:
                # The user's own, put back from a backup of the folder.
                shutil.move(found, home)
            location.make_private_folder(home)
            if home.endswith(location.LOCAL_HOME):
                _shield(home)
            with closing(caller.at(home, folder, folder)) as local:
                local.home.projects.keep_only(local.home.projects.declare(folder).project)
                copied = _copy(default, local, done.project)
            location.claim_local_home(home)
        default.home.projects.set_excluded(done.project, True)
    return copied


def _refuse_foreign(local_home: str, root: str) -> None:
    checkout = find_checkout(root)
    top = checkout.main_root if checkout else root
    is_linked = os.path.islink(local_home) or os.path.islink(os.path.dirname(local_home))
    in_worktree = checkout and local_home.endswith(location.LOCAL_HOME)
    if is_linked or (in_worktree and git.ask(top, "ls-files", "--", location.LOCAL_HOME)):
        message = f"{local_home} came with the repository or is a link, so it is not trusted."
        raise OnwardError("foreign_home", f"{message} Remove it first.")


def _shield(local_home: str) -> None:
    """Against a later `git init`: git adds nothing ignored, and cleans no nested repository."""
    Path(local_home).with_name(".gitignore").write_bytes(b"/.gitignore\n/local/\n")
    git.ask(local_home, "init", "--quiet", "--template=")


def _copy(default: Caller, local: Caller, project: str) -> bool:
    names = tuple(default.home.projects.names(project))
    its_own = bundle.Bundle(
        [each for each in bundle.revisions_of(default.home, names) if each.project],
        bundle.snapshots_of(default.home, names),
        map(records.prepare, bundle.sessions_of(default.home, names)),
        bundle.folders_of(default.home, names),
        records.tombstones(default.home.history),
    )
    for docs in all_sets(default.home.path):
        if docs.record.project in names:
            target = f"{local.home.path}/docs/{docs.key}"
            # Whole or not at all, and never over what a home that was put back holds.
            if not os.path.exists(target):
                remove_folder(draft := f"{local.home.path}/{location.STAGING}docs")
                shutil.copytree(docs.folder, draft, symlinks=True)
                os.renames(draft, target)
    for item in hidden_items(default, all_projects=False):
        hidden.add(MemoryStore.of(local.home).db, item.ref, times.from_log(item.hidden_at))
    report = bundle.Imported("onward", "import:default home")
    return bundle.take_in(local, its_own, report, local.place.project).changed
