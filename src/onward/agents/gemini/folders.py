"""What the place of a Gemini log says about it. The log itself has only a hash of its folder."""

import glob
import os
import re
from hashlib import sha256

from onward.agents.shapes import as_object
from onward.git.checkout import read_text


def project_hash(folder: str) -> str:
    spelled = folder.replace("/", "\\") if folder[1:2] == ":" else folder
    return sha256(spelled.encode(errors="replace")).hexdigest()


def parent_session(path: str) -> str | None:
    """A subagent's log is in `chats/<parent id>/`."""
    above, name = os.path.split(os.path.dirname(path))
    return name if os.path.basename(above) == "chats" else None


def working_folder(path: str, hashed: object) -> str | None:
    project = os.path.dirname(os.path.dirname(path))
    project = os.path.dirname(project) if parent_session(path) else project
    marked = read_text(os.path.join(project, ".project_root")).strip()
    in_place = parent_session(path) or os.path.basename(os.path.dirname(path)) == "chats"
    if marked and in_place:
        return marked
    registry = os.path.join(os.path.dirname(os.path.dirname(project)), "projects.json")
    for folder, slug in as_object(as_object(read_text(registry)).get("projects")).items():
        if project_hash(folder) == hashed or (in_place and slug == os.path.basename(project)):
            return folder
    return None


def instalments(path: str) -> list[str]:
    """Early versions began another file, with the same id, at each compression. Oldest first."""
    folder, name = os.path.split(path)
    if not (named := re.fullmatch(r"session-.*(-\w{8}\.json)", name)):
        return [path]
    return sorted({path, *glob.glob(os.path.join(glob.escape(folder), f"session-*{named[1]}"))})
