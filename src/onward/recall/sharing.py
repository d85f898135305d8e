"""Writing memories into the repository, where a team reviews them like code."""

import os
import re

from msgspec import structs

from onward.base import git, paths
from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.memory import shared
from onward.memory.revision import Revision, checked
from onward.memory.shared import FOLDER, Shared
from onward.recall.memories import Memories, Memory
from onward.stores import Stores

_LONGEST_SLUG = 50


def share(stores: Stores, ref: str) -> Memory:
    memories = Memories(stores)
    store, memory = memories.resolve(ref)
    if isinstance(memory, Shared):
        return memories.shown(memory)
    if memory.project is None:
        message = f"{memory.memory} is global. Save its text in this project, and share that."
        raise OnwardError("other_project", message)
    if not (root := memories.folder_of(memory.project)):
        raise OnwardError("not_found", f"{memory.project} has no folder on this machine.")
    if shared.is_linked(root):
        raise OnwardError("outside_project", f"{FOLDER} is a link, so nothing is written there.")
    inside = {name: at for name, at in memory.files.items() if not paths.is_absolute(name)}
    words = "-".join(re.findall(r"[^\W_]+", memory.heading.lower()))
    slug = words if len(words) <= _LONGEST_SLUG else words[:_LONGEST_SLUG].rsplit("-", 1)[0]
    if not slug or slug == "readme" or os.path.lexists(f"{root}/{FOLDER}/{slug}.md"):
        slug = f"{slug or memory.type}-{memory.memory[2:10]}"
    path = f"{FOLDER}/{slug}.md"
    if os.path.lexists(f"{root}/{path}"):
        raise OnwardError("exists", f"{path} is there already, and cannot be read.")
    _write(root, path, checked(structs.replace(memory, files=inside)))
    with store.db.writing():
        store.add(store.revised(memory.memory, shared_as=path))
    if git.is_ignored(root, path):
        stores.warnings.append(f"Git ignores {path}. Commit it with `git add --force`.")
    memories = Memories(stores)
    return memories.shown(memories.resolve(memory.memory)[1])


def share_all(stores: Stores) -> list[Memory]:
    """Todos and handoffs are one person's work in hand, and stay."""
    live = Memories(stores).select(stores.projects.names(stores.place.project))
    return [
        share(stores, each.memory)
        for each in live
        if each.project and each.type not in ("todo", "handoff") and not isinstance(each, Shared)
    ]


def _write(root: str, path: str, memory: Revision) -> None:
    data = shared.as_file(memory, root)
    os.makedirs(f"{root}/{FOLDER}", exist_ok=True)
    with replacing(f"{root}/{path}", 0o644) as file:
        file.write(data)


def rewrite(stores: Stores, memory: Shared) -> None:
    if any(map(paths.is_absolute, memory.files)):
        raise OnwardError("outside_project", "A shared memory's files must be inside the project.")
    _write(Memories(stores).folder_of(memory.project) or "", memory.path, memory)
    stores.warnings.append(f"{memory.path} has changed. Commit it to share the change.")


def withdraw(stores: Stores, memory: Revision) -> None:
    if isinstance(memory, Shared):
        os.remove(f"{Memories(stores).folder_of(memory.project)}/{memory.path}")
        stores.warnings.append(f"{memory.path} was deleted. If committed, git's history holds it.")
