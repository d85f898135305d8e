"""Which unsaved changes were made through Onward. Any other is taken for a person's edit."""

import os
from collections.abc import Iterable
from hashlib import sha256

import msgspec

from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.docs import files, views
from onward.git.checkout import read_text
from onward.git.repository import Repository

_RECORD = "onward-written"


def _state(clone: Repository, name: str) -> str:
    path = os.path.join(clone.path, name)
    if os.path.islink(path) or not os.path.isfile(path):
        return "other" if os.path.lexists(path) else "gone"
    return sha256(files.content(clone.path, name)).hexdigest()


def _written(clone: Repository) -> dict[str, str]:
    try:
        return msgspec.json.decode(read_text(f"{clone.git_dir}/{_RECORD}"), type=dict[str, str])
    except ValueError:
        return {}


def note_written(clone: Repository, names: Iterable[str]) -> None:
    still = {name: was for name, was in _written(clone).items() if _state(clone, name) == was}
    with replacing(f"{clone.git_dir}/{_RECORD}") as file:
        file.write(msgspec.json.encode(still | {name: _state(clone, name) for name in names}))


def unsaved(clone: Repository, names: Iterable[str]) -> list[str]:
    """Those whose text is in no save, files that git ignores included."""
    there = [name for name in names if os.path.isfile(os.path.join(clone.path, name))]
    saved = clone.tree("HEAD").keys() - views.changes(clone).keys() if there else set()
    return [name for name in there if name not in saved]


def by_hand(clone: Repository, names: Iterable[str]) -> list[str]:
    """Of these changed files, those that are not as Onward left them."""
    written = _written(clone)
    return [name for name in names if written.get(name) != _state(clone, name)]


def refuse_edited(clone: Repository, names: Iterable[str]) -> None:
    if edited := by_hand(clone, unsaved(clone, names)):
        raise OnwardError(
            "unsaved_changes",
            f"{edited[0]} has unsaved edits that were made by hand, so nothing was changed."
            " Use another file, or keep them first with `onward docs save MESSAGE`.",
        )
