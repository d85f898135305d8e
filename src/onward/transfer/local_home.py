"""Registering a project, and giving it a home of its own."""

import os
import shutil
from contextlib import closing

from msgspec import Struct

from onward.base import git, home, paths
from onward.base.checkout import find_checkout, hide, real
from onward.base.errors import OnwardError
from onward.docs.sets import all_sets
from onward.history import portable
from onward.stores import Stores
from onward.transfer import bundle


class Initialised(Struct):
    project: str
    root: str
    home: str
    local: bool
    copied: bool = False
    """Whether the default home had data of this project, which is now in both."""


def register(stores: Stores, folder: str) -> Initialised:
    if not os.path.isdir(folder):
        raise OnwardError("not_found", f"There is no folder at {folder}.")
    place = stores.projects.declare(folder)
    return Initialised(place.project, place.root, stores.home, stores.is_local)


def make_local_home(folder: str) -> Initialised:
    with closing(Stores(home.default_home(), folder, folder)) as default:
        done = register(default, folder)
        checkout = find_checkout(paths.normal(folder))
        root = checkout.main_root if checkout else done.root
        done.home, done.local = f"{root}/{home.LOCAL_HOME}", True
        if os.path.isdir(done.home) and home.is_users_own(done.home):
            return done
        is_tracked = checkout and git.ask(root, "ls-files", "--", home.LOCAL_HOME)
        if is_tracked or real(done.home) != f"{real(root)}/{home.LOCAL_HOME}":
            message = f"{done.home} came with the repository or is a link, so it is not trusted."
            raise OnwardError("foreign_home", f"{message} Remove it first.")
        if checkout:
            hide(checkout, home.LOCAL_HOME)
        with closing(Stores(done.home, folder, folder)) as local:
            local.projects.keep_only(local.projects.declare(folder).project)
            done.copied = _copy(default, local, done.project)
        home.claim_local_home(done.home)
        default.projects.set_excluded(done.project, True)
    return done


def _copy(default: Stores, local: Stores, project: str) -> bool:
    names = tuple(default.projects.names(project))
    its_own = bundle.Bundle(
        [each for each in bundle.revisions_of(default, names) if each.project],
        bundle.snapshots_of(default, names),
        map(portable.prepare, bundle.sessions_of(default, names)),
        bundle.folders_of(default, names),
        portable.tombstones(default.history),
    )
    for docs in all_sets(default.home):
        if docs.record.project in names:
            shutil.copytree(
                docs.folder, f"{local.home}/docs/{docs.key}", symlinks=True, dirs_exist_ok=True
            )
    report = bundle.Imported("onward", "import:default home")
    return bundle.take_in(local, its_own, report, local.place.project).changed
