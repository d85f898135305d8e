"""Memories as files in a repository: front matter, then the text."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from onward.base import deadline, paths, times
from onward.base.errors import OnwardError
from onward.base.hashes import stable_id
from onward.base.text import cleaned, decoded, one_line, valid_unicode
from onward.git import commands as git
from onward.memory.lineage import MEANING
from onward.memory.revision import (
    DEFAULT_IMPORTANCE,
    MAX_CONTENT,
    Revision,
    admitted,
    checked,
    tidy_tags,
    tidy_text,
)
from onward.memory.vocabulary import status_shown

FOLDER = ".onward/memory"
KAECTX_FOLDER = ".kae/memory"
FOLDERS = (FOLDER, KAECTX_FOLDER)
"""Those that are read. A new file goes into the first."""
_KAECTX_KINDS = {"note": "fact", "issue": "gotcha", "preference": "convention"}
_FILES_CACHED = 20_000
_USUAL_FRONT_MATTER = 1_000
_LONGEST_FRONT_MATTER = 8_000
_LARGEST_FILE = 4 * (MAX_CONTENT + _LONGEST_FRONT_MATTER)
_FRONT_MATTER = r"(?s)\s*+---[ \t]*+[\r\n].*?(?<=[\r\n])(?:---|\.\.\.)[ \t]*+(?:\r\n?|\n|$)"
_OTHER_KEYS = {"kind": "type", "tag": "tags", "file": "files"}
_OTHER_KEYS |= {"created": "date", "created_at": "date"}


class Shared(Revision, frozen=True, kw_only=True):
    path: str
    """Of its file, from the worktree's top."""
    is_own: bool = False
    """Whether it is a memory that this user shared."""
    names: str = ""
    """Its `supersedes` as typed."""
    is_behind: bool = False
    """Whether this is a later edit, which its file does not hold yet."""
    hides_edit: bool = False
    """Whether the user's own copy has an edit that its file lacks."""


def is_foreign(memory: Revision) -> bool:
    """Whether it only came with the repository, and so ranks below all that the user saved."""
    return isinstance(memory, Shared) and not memory.is_own


class _Front(Struct):
    id: str = ""
    type: str = "note"
    title: str = ""
    status: str = "active"
    importance: int = DEFAULT_IMPORTANCE
    tags: str | list[str] = []
    date: str = ""
    files: str | list[str] | dict[str, str] = {}
    supersedes: str = ""


def _split(text: str) -> tuple[dict[str, Any], str]:
    import yaml

    lines = text.split("\n")
    if lines[0].rstrip() != "---":
        return {}, text
    end = next((at for at, line in enumerate(lines) if at and line.rstrip() in ("---", "...")), 0)
    front = "\n".join(lines[1:end]).expandtabs(2).replace("\xa0", " ")
    if not end or len(front) > _LONGEST_FRONT_MATTER:
        raise ValueError(
            f"no line of --- ends its front matter within {_LONGEST_FRONT_MATTER:,} characters"
        )
    # These loaders make only strings, so that `title: no` is not False. The one in C is far
    # quicker, but deep nesting would overflow its stack.
    is_quick = yaml.__with_libyaml__ and len(front) <= _USUAL_FRONT_MATTER
    try:
        fields = yaml.load(front, yaml.CBaseLoader if is_quick else yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise ValueError(
            f"its front matter is not YAML{where}; quote any value with a colon"
        ) from error
    if not isinstance(fields, dict):
        raise ValueError("its front matter is not lines of `name: value`")
    named = {key.lower(): value for key, value in fields.items() if value != ""}
    return {_OTHER_KEYS.get(key, key): each for key, each in named.items()}, "\n".join(
        lines[end + 1 :]
    )


def ref_by_id(typed: str) -> str:
    return typed if re.fullmatch("m-[0-9a-f]{16}", typed) else f"m-{stable_id(typed)}"


def ref_by_path(project: str, path: str) -> str:
    """For a file that has no `id`, or one that belongs to another memory."""
    return ref_by_id(f"{project}/{path}")


def _read(root: str, path: str) -> bytes:
    if os.path.islink(full := f"{root}/{path}") or not os.path.isfile(full):
        raise ValueError("it is a link, or not a file")
    with open(full, "rb") as file:
        return file.read(min(os.fstat(file.fileno()).st_size, _LARGEST_FILE) + 1)


def _parts(data: bytes) -> tuple[dict[str, Any], str]:
    if len(data) > _LARGEST_FILE:
        raise ValueError(f"a memory can be at most {MAX_CONTENT:,} characters")
    return _split(tidy_text(decoded(data, "it")))


@lru_cache(maxsize=_FILES_CACHED)
def _memory(data: bytes, path: str, project: str, at: int) -> Shared:
    fields, content = _parts(data)
    if re.search("(?m)^(?:<{7}|>{7}) ", content):
        raise ValueError("it holds a conflict marker (indent the line if it is meant)")
    front = msgspec.convert(fields, _Front, strict=False)
    listed = [front.files] if isinstance(front.files, str) else front.files
    files = listed if isinstance(listed, dict) else dict.fromkeys(listed, "")
    if any(paths.is_absolute(name) or ".." in re.split(r"[/\\]", name) for name in files):
        raise ValueError("its files must be inside the project")
    if not 1 <= front.importance <= 5:
        raise ValueError("importance is a whole number from 1 to 5")
    memory = Shared(
        id=stable_id(path),
        memory=ref_by_id(front.id.lower() or f"{project}/{path}"),
        at=at,
        created_at=times.from_file(front.date) if front.date else at,
        project=project,
        type=front.type,
        status=front.status,
        title=" ".join(tidy_text(front.title).split()) or None,
        content=content.strip() or tidy_text(front.title),
        importance=front.importance,
        tags=tidy_tags(front.tags),
        files=files,
        supersedes=ref_by_id(front.supersedes.lower()) if front.supersedes else None,
        names=front.supersedes,
        path=valid_unicode(path),
    )
    return checked(admitted(memory))


def has_folder(root: str) -> bool:
    return any(os.path.isdir(f"{root}/{folder}") for folder in FOLDERS)


def is_linked(root: str, folder: str = FOLDER) -> bool:
    """A repository could point the folder anywhere."""
    return any(os.path.islink(f"{root}/{each}") for each in paths.upwards(folder))


def committed_since(root: str, moment: int) -> set[str]:
    """The paths that this branch's commits have touched. The time bounds a walk of long history."""
    options = ("--format=", "--name-only", "--no-renames", "--relative", "-z")
    names = git.ask(root, "log", *options, f"--since={times.iso(moment)}", "--", *FOLDERS)
    return set((names or "").split("\0"))


def _paths(root: str) -> list[str]:
    return [
        f"{folder}/{name}"
        for folder in FOLDERS
        if os.path.isdir(f"{root}/{folder}") and not is_linked(root, folder)
        for name in sorted(os.listdir(f"{root}/{folder}"))
        if re.fullmatch(r"(?is)(?!\.|readme\.md$).*\.(?:md|markdown)", name)
    ]


def may_supersede(root: str, read: list[Shared | str]) -> bool:
    """Whether a file that is not among these has the word, which is quick to tell."""
    for path in set(_paths(root)) - {each.path for each in read if isinstance(each, Shared)}:
        with suppress(OSError, ValueError):
            if b"supersedes" in _read(root, path).lower():
                return True
    return False


def read_all(root: str, project: str) -> Iterator[Shared | str]:
    """Each memory in the worktree, or a warning that names its file."""
    for folder in FOLDERS:
        if os.path.isdir(f"{root}/{folder}") and is_linked(root, folder):
            yield f"{folder} is a link, so it is not read."
    taken: dict[str, str] = {}
    for path in _paths(root):
        deadline.check()
        try:
            data = _read(root, path)
            at = max(0, round(os.path.getmtime(f"{root}/{path}") * times.SECOND))
            memory = _memory(data, path, project, at)
        except (OSError, ValueError, RecursionError, OnwardError) as error:
            reason = one_line(str(error).replace("`$.", "`"), 200).rstrip(".")
            yield f"{valid_unicode(path)} was left out: {reason}."
        else:
            if (first := taken.setdefault(memory.memory, memory.path)) != memory.path:
                if first.startswith(FOLDER) and path.startswith(KAECTX_FOLDER):
                    continue  # It was copied over, and the copy stands for it.
                yield f"{first} and {memory.path} have the same `id`. Delete it from the copy."
                memory = msgspec.structs.replace(memory, memory=ref_by_path(project, path))
            yield memory


@contextmanager
def locked(root: str | None) -> Iterator[None]:
    """Against writers from other homes, which this home's database does not hold back."""
    if root is None or sys.platform == "win32":
        yield
        return
    import fcntl

    folder = os.open(root, os.O_RDONLY)
    try:
        # Some network file systems cannot lock a folder.
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _as_typed(memory: Revision, root: str) -> tuple[dict[str, Any], str]:
    """Its file's front matter, and the text to write: the file's own, unless that is changing."""
    new = f"\n{memory.content}\n"
    if not isinstance(memory, Shared):
        return {}, new
    fields, content = _parts(data := _read(root, memory.path))
    if not _reads_as(content.strip(), memory.content):
        return fields, new
    text = decoded(data, "it")
    front = re.match(_FRONT_MATTER, text)
    return fields, text[front.end() :] if front else text


def _reads_as(typed: object, shown: object) -> bool:
    return cleaned(typed) == shown


def as_file(memory: Revision, root: str) -> bytes:
    """Refused unless it reads back the same. What someone typed in its file is kept."""
    import yaml

    earlier, text = _as_typed(memory, root)
    fields = {
        "id": memory.memory,
        "type": memory.type,
        "title": memory.title,
        "status": memory.status != "active" and status_shown(memory.type, memory.status),
        "importance": memory.importance,
        "tags": list(memory.tags),
        "date": times.iso(memory.created_at),
        "files": memory.files,
        "supersedes": memory.supersedes,
    }
    kept = {key: value for key, value in fields.items() if value}
    kept |= {key: value for key, value in earlier.items() if key not in fields}
    for key in ("title", "tags", "files"):
        if "[redacted:" in str(kept.get(key)) and _reads_as(earlier.get(key), kept[key]):
            kept[key] = earlier[key]
    if isinstance(memory, Shared) and memory.path.startswith(KAECTX_FOLDER):
        front = _for_kaectx(kept, earlier)
    else:
        front = yaml.safe_dump(kept, allow_unicode=True, sort_keys=False, width=1_000)
    head = f"---\n{front}---\n".replace("\n", "\r\n" if "\r\n" in text else "\n")
    data = (head + text).encode()
    if fault := _fault(memory, data):
        message = f"{memory.memory} cannot be written to {FOLDER}: {fault}. Nothing was changed."
        raise OnwardError("not_shareable", message)
    return data


def _for_kaectx(fields: dict[str, Any], earlier: dict[str, Any]) -> str:
    """Teammates may still use it, and it needs its own id and kinds, and JSON on each line."""
    kind = _KAECTX_KINDS.get(fields["type"], fields["type"])
    fields = fields | {"id": earlier.get("id", fields["id"]), "kind": kind}
    return "".join(
        f"{key}: {msgspec.json.encode(value).decode()}\n"
        for key, value in fields.items()
        if key != "type"
    )


def _fault(memory: Revision, data: bytes) -> str | None:
    try:
        read = _memory(data, "", memory.project or "", 0)
    except ValueError as error:
        return str(error)
    meant = msgspec.structs.replace(
        memory,
        content=tidy_text(memory.content),
        title=" ".join((memory.title or "").split()) or None,
        tags=tidy_tags(memory.tags),
    )
    altered = [name for name in MEANING if getattr(read, name) != getattr(meant, name)]
    return f"its {altered[0]} would not read back the same" if altered else None
