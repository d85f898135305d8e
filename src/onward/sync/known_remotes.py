"""Keeping sync out of the repositories that hold people's code."""

import os
from urllib.parse import unquote, urlsplit

from onward.base import paths
from onward.base.errors import OnwardError
from onward.docs.sets import all_sets
from onward.git import commands as git
from onward.git.checkout import find_checkout, normal_remote, real
from onward.history.discovery import catch_up
from onward.home.caller import Caller


def refuse_project_remote(caller: Caller, remote: str) -> None:
    catch_up(caller)
    # Git's own settings can give an address a short form.
    expanded = git.ask(caller.cwd, "ls-remote", "--get-url", "--", remote) or remote
    wanted, registry = {_spelling(remote), _spelling(expanded.strip())}, caller.home.projects
    here = caller.place
    names = caller.home.project_names() | registry.excluded() | registry.every_name()
    names |= {here.project, *(each.record.project for each in all_sets(caller.home.path))}
    owners = {name: name for name in names}
    for place in [here, *registry.places()]:
        is_top = place is here or place.path == place.root
        if is_top and place.identity and (checkout := find_checkout(place.root)):
            addresses = [url for urls in checkout.remotes.values() for url in urls]
            owners |= dict.fromkeys([*addresses, place.root, checkout.common_dir], place.project)
    for name, project in owners.items():
        is_folder = paths.is_absolute(name) and not _is_repository(name)
        if not is_folder and _spelling(name) in wanted:
            raise OnwardError(
                "project_remote",
                f"That is a repository of the project {registry.canonical(project)}."
                " Sync needs a private one of its own.",
            )


def _is_repository(path: str) -> bool:
    return any(os.path.exists(path + each) for each in ("/.git", "/HEAD", ".git/HEAD"))


def _spelling(remote: str) -> str:
    if remote.lower().startswith("file://"):
        remote = unquote(urlsplit(remote).path)
    if paths.is_absolute(remote):
        found = next(filter(os.path.exists, (remote, f"{remote}.git")), remote)
        return normal_remote(real(found))
    host, _, path = (normal_remote(remote) if ":" in remote else remote.lower()).partition("/")
    # Hosts answer to these too, and git asks for `repo.git` where `repo` is not found.
    host = host.removeprefix("www.").removeprefix("ssh.").removeprefix("altssh.").rstrip(".")
    return host + paths.normal("/" + unquote(path)).removesuffix(".git")
