"""Changing and dropping files so that nothing is lost. Call these while the clone is held."""

import os
from contextlib import suppress

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.redaction import find_secrets
from onward.docs import authorship, files, merges, views
from onward.docs.clone import Clone

_DROPPED = "refs/dropped"


def write(clone: Clone, name: str, data: bytes) -> None:
    files.inside(clone.path, name)
    if authorship.unsaved(clone, [name]) and (before := files.content(clone.path, name)) != data:
        authorship.refuse_edited(clone, [name])
        # It may be another agent's draft. A credential that is being taken out is not kept.
        if not any(find_secrets(before.decode(errors="replace"))):
            keep_copy(clone, [name])
    files.write(clone.path, name, data)
    authorship.note_written(clone, [name])


def _files_at(clone: Clone, name: str) -> list[str]:
    is_folder = os.path.isdir(os.path.join(clone.path, name))
    return list(files.names_in(clone.path, f"{name}/")) if is_folder else [name]


def move(clone: Clone, source: str, destination: str, by_agent: bool) -> str:
    old, new = (files.inside(clone.path, each) for each in (source, destination))
    if not os.path.exists(old):
        raise OnwardError("not_found", f"There is no doc at {source}.")
    if os.path.isdir(new) or destination.endswith("/"):
        new = os.path.join(new, os.path.basename(old))
    name = os.path.relpath(new, clone.path).replace(os.sep, "/")
    if os.path.lexists(new):
        raise OnwardError("exists", f"{name} is there already.")
    if new.startswith(old + os.sep):
        raise OnwardError("invalid_argument", f"{source} cannot be moved into itself.")
    moved = _files_at(clone, files.checked_name(source))
    if by_agent:
        authorship.refuse_edited(clone, moved)
    os.makedirs(os.path.dirname(new), exist_ok=True)
    os.rename(old, new)
    if by_agent:
        authorship.note_written(clone, [*moved, *_files_at(clone, name)])
    _remove_empty_folders(clone, old)
    return name


def _remove_empty_folders(clone: Clone, path: str) -> None:
    with suppress(OSError):
        while (path := os.path.dirname(path)) != clone.path:
            os.rmdir(path)


def keep_copy(clone: Clone, names: list[str]) -> None:
    """In a commit of their own, which `git log --all` shows."""
    contents: dict[str, bytes | None] = {}
    for name in names:
        if os.path.isfile(path := os.path.join(clone.path, name)) and not os.path.islink(path):
            with open(path, "rb") as file:
                contents[name] = file.read()
    if contents:
        commit = clone.commit(
            merges.with_files(clone, None, contents), [], "Dropped", by_user=False
        )
        clone.set_ref(f"{_DROPPED}/{times.next_moment()}", commit)


def _delete(clone: Clone, names: list[str]) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            os.remove(path := os.path.join(clone.path, name))
            _remove_empty_folders(clone, path)


def drop(clone: Clone, names: list[str]) -> None:
    """Put files back as they were last saved."""
    if not names:
        return
    keep_copy(clone, names)
    saved = set(clone.fields("ls-tree", "-r", "-z", "--name-only", "HEAD"))
    clone.run("reset", "-q", "--", *names)
    _delete(clone, [name for name in names if name not in saved and not name.endswith("/")])
    if restored := [name for name in names if name in saved]:
        clone.run("checkout", "-q", "HEAD", "--", *restored)


def discard(clone: Clone, new_files_too: bool, by_agent: bool) -> list[str]:
    names = [name for name, state in views.changes(clone).items() if new_files_too or state != "??"]
    spared = authorship.by_hand(clone, names) if by_agent else []
    drop(clone, names := [name for name in names if name not in spared])
    if not by_agent and os.path.exists(f"{clone.git_dir}/MERGE_HEAD"):
        clone.run("merge", "--quit")
    clone.warnings.clear()
    clone.settle()
    return names


def remove(clone: Clone, typed: str, force: bool, by_agent: bool) -> list[str]:
    folder, _, last = (name := files.checked_name(typed)).rpartition("/")
    if os.path.islink(
        os.path.join(files.inside(clone.path, folder) if folder else clone.path, last)
    ):
        _delete(clone, [name])
        authorship.note_written(clone, [name] if by_agent else [])
        return [name]
    path = files.inside(clone.path, typed)
    if not os.path.exists(path):
        raise OnwardError("not_found", f"There is no doc at {typed}.")
    names = _files_at(clone, name)
    if by_agent:
        authorship.refuse_edited(clone, names)
    if not force and (unsaved := sorted(views.changes(clone).keys() & names)):
        raise OnwardError(
            "unsaved_changes", f"{unsaved[0]} has unsaved changes. Add --force to remove it."
        )
    keep_copy(clone, names)
    _delete(clone, names)
    authorship.note_written(clone, names if by_agent else [])
    return names


def recover(clone: Clone, typed: str | None, by_agent: bool) -> list[str]:
    """What was dropped last, or the last version of one file or folder that was."""
    name = files.checked_name(typed) if typed else ""
    commits = [commit for _, commit in sorted(clone.refs(_DROPPED).items(), reverse=True)]
    if name and (deleted := clone.run("log", "-1", "--format=%H", "--diff-filter=D", "--", name)):
        commits.append(f"{deleted}^")
    for commit in commits:
        if found := {
            path: blob for path, blob in clone.tree(commit).items() if views.is_below(path, name)
        }:
            if by_agent:
                authorship.refuse_edited(clone, found)
            keep_copy(clone, authorship.unsaved(clone, found))
            for path, data in zip(found, clone.blobs(found.values()), strict=True):
                files.write(clone.path, path, data)
            return list(found)
    raise OnwardError(
        "not_found", f"Nothing was dropped{f' at {name}' if name else ''} in this checkout."
    )
