"""The project that a person means by what they typed."""

import os
from collections.abc import Callable

from onward.base import paths
from onward.base.errors import OnwardError
from onward.base.text import valid_unicode
from onward.git.checkout import normal_remote
from onward.home.places import Place
from onward.home.projects import Projects


def as_named(registry: Projects, typed: str, cwd: str) -> str:
    """The name that a person means, even if it has become an alias."""
    typed = valid_unicode(typed)
    folder = paths.normal(os.path.abspath(os.path.join(cwd, os.path.expanduser(typed))))
    aliases = registry.db.column("SELECT name FROM aliases")
    if os.path.isdir(folder) or registry.known(folder):
        return registry.locate(folder).name or folder
    found = [each for each in aliases if each in (typed, normal_remote(typed))]
    ending = "/" + typed.lower().strip("/")
    found = found or [each for each in aliases if each.lower().endswith(ending)]
    found = [each for each in found if not registry.is_folder_name(each)] or found
    if len(found) > 1:
        raise OnwardError("ambiguous_project", f"{typed} could be any of: {', '.join(found)}.")
    return found[0] if found else find(registry, typed, cwd, set).project


def find(registry: Projects, name: str, cwd: str, stored: Callable[[], set[str]]) -> Place:
    """The project that a person means by a folder, a remote or the last part of a name.

    `stored` gives the names that the stores use, which include projects with no folder here.
    """
    folder = os.path.abspath(os.path.join(cwd, os.path.expanduser(name)))
    if os.path.isabs(name) and os.path.isdir(folder):
        return registry.locate(folder)
    name = valid_unicode(name)
    projects = {registry.canonical(each) for each in stored()} | registry.excluded()
    projects |= {place.project for place in registry.places()}
    spelled = {registry.canonical(name), registry.canonical(normal_remote(name))}
    found = set() if paths.is_absolute(name) else spelled & projects
    if not found:
        if os.path.isdir(folder) or registry.known(valid_unicode(paths.normal(folder))):
            return registry.locate(folder)
        ending = "/" + name.lower().strip("/")
        found = spelled & projects or {p for p in projects if p.lower().endswith(ending)}
    if len(found) > 1:
        choices = ", ".join(sorted(found))
        raise OnwardError("ambiguous_project", f"{name} could be any of: {choices}.")
    if not found:
        message = f"No folder or project is called {name}. See `onward project list`."
        raise OnwardError("not_found", message)
    project = found.pop()
    here = registry.locate(cwd)
    return here if here.project == project else registry.main_place(project)
