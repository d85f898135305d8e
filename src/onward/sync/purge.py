"""Taking erased text out of the remote's git history, and out of the home's copy of it.

Sync reads only the latest commit, so one commit with the same files can stand for all of them.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.git.repository import Repository
from onward.sync.layout import DOCS_BRANCHES, MARKER
from onward.sync.mirror import Mirror

_ATTEMPTS = 5
_RECEIPT = "onward-past.json"


class _Past(Struct):
    """What the commits up to `tip` hold. The mirror drops them, so this is kept beside it."""

    tip: str = ""
    has_erased_text: bool = False
    has_other_work: bool = False
    erasures: str = ""


def purge(mirror: Mirror, erasures: str) -> str | None:
    """Returns why the remote still holds erased text. `erasures` changes when there are more."""
    complaint = None
    for _ in range(_ATTEMPTS):
        if not mirror.tip:
            return None
        past = _examine(mirror, erasures)
        if not past.has_erased_text:
            return None
        if past.has_other_work:
            return (
                f"Erased text is still in the remote's history: its branch {mirror.data_branch}"
                " holds other work too, so it is not rewritten. Give `onward sync init` an empty"
                " repository on each machine, then move that work and delete the branch."
            )
        root = mirror.commit(f"{past.tip}^{{tree}}", [], "Sync, without what was erased", False)
        if not (complaint := mirror.replace_history(past.tip, root)):
            _save(mirror, _Past(root, erasures=erasures))
            prune_if_local(mirror)
            mirror.drop_unreachable(history_too=False)
            return None
        mirror.update()
        if mirror.tip == past.tip and "cannot lock" not in complaint:
            break
    if mirror.tip and not _examine(mirror, erasures).has_erased_text:
        return None
    return (
        "Erased text is still in the remote's history: the host refused to rewrite the branch"
        f" {mirror.data_branch}. Allow force pushes to it, and the next sync removes the text."
        f" Everything else is synced. Git said: {complaint}"
    )


def _examine(mirror: Mirror, erasures: str) -> _Past:
    """Look at the commits that are new, and drop what the mirror should not keep."""
    known = _Past()
    with suppress(FileNotFoundError, ValueError):
        known = msgspec.json.decode(Path(mirror.path, _RECEIPT).read_bytes(), type=_Past)
    if (known.tip, known.erasures) == (mirror.tip, erasures):
        return known
    is_continued = bool(known.tip) and mirror.contains(mirror.tip or "", known.tip)
    if not is_continued and mirror.is_shallow:
        mirror.discard()
        mirror.update()
    tip = mirror.tip or ""
    commits = f"{known.tip}..{tip}" if is_continued else tip
    log = ("log", "--format=", "--name-status", "--no-renames", "-m", "--root", "-z", commits)
    fields = mirror.fields(*log)
    changes = [(how.strip(), path) for how, path in zip(fields[::2], fields[1::2], strict=True)]
    erased = any(how != "A" and path.startswith("machines/") for how, path in changes)
    other = any(path != MARKER and not path.startswith("machines/") for _, path in changes)
    past = _Past(
        tip,
        erased or (is_continued and known.has_erased_text),
        other or (is_continued and known.has_other_work),
        erasures,
    )
    if erased or (known.erasures != erasures if is_continued else known.tip or erasures):
        mirror.drop_unreachable(history_too=past.has_erased_text)
    _save(mirror, past)
    return past


def _save(mirror: Mirror, past: _Past) -> None:
    Path(mirror.path, _RECEIPT).write_bytes(msgspec.json.encode(past))


def prune_if_local(mirror: Mirror) -> None:
    """A bare repository on this machine has no host to clear it. One with other work is left."""
    path = mirror.url.removeprefix("file://")
    remote = Repository(path, bare=True)
    if not (os.path.isabs(path) and remote.exists):
        return
    # A push that builds on what was just sent writes later than this, so its objects are safe.
    before = f"{int(time.time())} +0000"
    own = f"heads/{mirror.data_branch}"
    if all(ref == own or ref.startswith(f"heads/{DOCS_BRANCHES}/") for ref in remote.refs("refs")):
        with suppress(OnwardError):
            if remote.run("rev-parse", "--is-bare-repository") == "true":
                remote.run("reflog", "expire", "--expire=now", "--all")
                remote.run("repack", "-a", "-d", "-q", "--window=0")
                remote.run("prune", f"--expire={before}")
