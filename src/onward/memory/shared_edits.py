"""Writing memories into the repository, where a team reviews them like code."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.base.text import cleaned
from onward.git import commands as git
from onward.home.caller import Caller
from onward.memory import lineage, shared_files
from onward.memory.memories import Memories, Memory
from onward.memory.revision import Revision, checked
from onward.memory.shared_files import FOLDER, Shared
from onward.memory.store import MemoryStore

_LONGEST_SLUG = 50


@contextmanager
def exclusively(memories: Memories, project: str | None) -> Iterator[None]:
    """To change a project's files. They are read anew, since another writer may have just left."""
    with shared_files.locked(memories.folder_of(project)):
        memories.reread()
        yield


def share(caller: Caller, memories: Memories, ref: str) -> Memory:
    return _share(caller, memories, [memories.resolve(ref)[1]])[0]


def _share(caller: Caller, memories: Memories, chosen: list[Revision]) -> list[Memory]:
    """Memories of one project. If one of them is refused, none is written."""
    store = memories.stores[0]
    with store.db.writing(), exclusively(memories, chosen[0].project):
        current = [memories.resolve(each.memory)[1] for each in chosen]
        unshared = [
            (each, _root(memories, each)) for each in current if not isinstance(each, Shared)
        ]
        contents = [shared_files.as_file(checked(each), root) for each, root in unshared]
        written = []
        for (memory, root), data in zip(unshared, contents, strict=True):
            _write(root, path := _free_path(root, memory), data)
            store.add(store.revised(memory.memory, shared_as=path))
            written.append(path)
        for path in sorted(git.ignored_in(unshared[0][1], FOLDER) & {*written} if written else ()):
            caller.warn(f"Git ignores {path}. Commit it with `git add --force`.")
        for each in current:
            if isinstance(each, Shared) and each.is_behind:
                rewrite(caller, memories, each)
        memories.reread()
        return [memories.shown(memories.resolve(each.memory)[1]) for each in chosen]


def _root(memories: Memories, memory: Revision) -> str:
    if memory.project is None:
        message = f"{memory.memory} is global. Save its text in this project, and share that."
        raise OnwardError("other_project", message)
    if not (root := memories.folder_of(memory.project)):
        raise OnwardError("not_found", f"{memory.project} has no folder on this machine.")
    if shared_files.is_linked(root):
        raise OnwardError("outside_project", f"{FOLDER} is a link, so nothing is written there.")
    return root


def _free_path(root: str, memory: Revision) -> str:
    words = "-".join(re.findall(r"[^\W_]+", memory.heading.lower()))
    slug = words if len(words) <= _LONGEST_SLUG else words[:_LONGEST_SLUG].rsplit("-", 1)[0]
    if not slug or slug == "readme" or os.path.lexists(f"{root}/{FOLDER}/{slug}.md"):
        slug = f"{slug or memory.type}-{memory.memory[2:10]}"
    path = f"{FOLDER}/{slug}.md"
    if os.path.lexists(f"{root}/{path}"):
        raise OnwardError("exists", f"{path} is there already, and cannot be read.")
    return path


def share_all(caller: Caller, memories: Memories) -> list[Memory]:
    """Todos and handoffs are one person's work in hand, and stay."""
    live = memories.select(caller.home.projects.names(caller.place.project))
    chosen = [
        each
        for each in live
        if (
            each.is_behind
            if isinstance(each, Shared)
            else each.project and each.type not in ("todo", "handoff")
        )
    ]
    return _share(caller, memories, chosen) if chosen else []


def _write(root: str, path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(f"{root}/{path}"), exist_ok=True)
    with replacing(f"{root}/{path}", 0o644) as file:
        file.write(data)


def rewrite(caller: Caller, memories: Memories, memory: Shared) -> None:
    root = memories.folder_of(memory.project) or ""
    _write(root, memory.path, shared_files.as_file(memory, root))
    caller.warn(f"{memory.path} has changed. Commit it to share the change.")


def record_replaced_words(store: MemoryStore, before: Revision, after: Shared) -> None:
    """Words typed into the file of the user's own memory join its history before they go."""
    words, revisions = (before.title, before.content), store.revisions(before.memory)
    kept = [(cleaned(each.title), cleaned(each.content)) for each in (*revisions, after)]
    if revisions and words not in kept:
        meaning = {name: getattr(before, name) for name in lineage.MEANING}
        store.add(store.revised(before.memory, **meaning))


def check_text_is_kept(memories: Memories, before: Revision, after: Shared) -> None:
    """Refuse to overwrite words that neither this home nor git could give back."""
    revisions = memories.stores[0].revisions(before.memory)
    if before.content in (after.content, *(each.content for each in revisions)):
        return
    root = memories.folder_of(after.project) or ""
    if git.ask(root, "status", "--porcelain", "--ignored", "--", after.path) != "":
        raise OnwardError(
            "unsaved_changes",
            f"{after.path} holds text that is not committed, and it would be lost."
            " Save a new memory that supersedes this one.",
        )


def withdraw(caller: Caller, memories: Memories, memory: Revision) -> None:
    if isinstance(memory, Shared):
        with shared_files.locked(root := memories.folder_of(memory.project)):
            os.remove(f"{root}/{memory.path}")
        caller.warn(f"{memory.path} was deleted. If committed, git's history holds it.")
