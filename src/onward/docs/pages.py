"""Reading many docs at once, within a budget."""

import re
from fnmatch import fnmatchcase

from msgspec import Struct

from onward.base.errors import OnwardError, UsageError
from onward.base.hashes import stable_id
from onward.base.paging import Pager
from onward.docs import files
from onward.docs.documents import Documents
from onward.docs.sets import DocSet
from onward.docs.views import View, is_below
from onward.words.gist import BYTES_PER_TOKEN
from onward.words.sentences import size

DEFAULT_BUDGET = 10_000
_LEAST_BUDGET = 50


class Part(Struct):
    ref: str
    path: str
    content: str
    offset: int
    """Where in the file this part starts, in characters."""
    complete: bool
    """Whether it reaches the file's end."""


class Loaded(Struct):
    items: list[Part]
    next_cursor: str | None
    name: str
    branch: str | None
    text: str
    """The parts, each under a line that no file holds."""
    skipped: list[str]
    """Files that are not text."""


def matching(view: View, folder: str, pattern: str | None) -> list[str]:
    folder = files.checked_name(folder)
    below = [name for name in view.names() if is_below(name, folder)]
    if folder and not below:
        raise OnwardError("not_found", f"There are no docs at {folder}.")
    glob = (pattern or "*").lower().removeprefix("**/")
    return [
        name
        for name in below
        if any(fnmatchcase(each.lower(), glob) for each in (name, name.rpartition("/")[2]))
    ]


def load(
    documents: Documents,
    docs: DocSet,
    folder: str,
    branch: str | None,
    pattern: str | None,
    budget: int,
    limit: int,
    cursor: str | None,
) -> Loaded:
    if budget < _LEAST_BUDGET:
        raise UsageError(f"The budget must be at least {_LEAST_BUDGET} tokens.")
    view, branch = documents.view(docs, branch)
    names = matching(view, folder, pattern)
    read = dict(zip(names, view.texts(names), strict=True))
    texts = {name: text for name, text in read.items() if text is not None}
    question, state = stable_id(docs.key, branch, folder, pattern)[:8], stable_id(texts)[:8]
    position, offset = _start(cursor, question, state)
    fence = "====="
    while any(re.search(f"(?m)^{fence} doc:", text) for text in texts.values()):
        fence += "="
    loaded = Loaded([], None, docs.name, branch, "", [name for name in read if name not in texts])
    room = budget * BYTES_PER_TOKEN
    for name in list(texts)[position : position + Pager(None, limit, None).limit]:
        ref, rest = documents.ref(docs, name), texts[name][offset:]
        heading = f"{fence} {ref}{' (continued)' if offset else ''} {fence}\n"
        fits = rest.encode()[: max(room - size(heading) - 2, 0 if loaded.items else 40)].decode(
            errors="ignore"
        )
        if loaded.items and (fits != rest or size(heading) > room):
            break
        content = fits if fits == rest else fits[: fits.rfind("\n") + 1] or fits
        loaded.items.append(Part(ref, name, content, offset, content == rest))
        loaded.text += heading + content.removesuffix("\n") + "\n\n"
        room = budget * BYTES_PER_TOKEN - size(loaded.text)
        if content != rest:
            offset += len(content)
            break
        position, offset = position + 1, 0
    if position < len(texts):
        loaded.next_cursor = f"{question}{state}{position}x{offset}"
    return loaded


def _start(cursor: str | None, question: str, state: str) -> tuple[int, int]:
    if not cursor:
        return 0, 0
    if not (parts := re.fullmatch(rf"{question}(\w{{8}})(\d{{1,9}})x(\d{{1,9}})", cursor)):
        raise UsageError(
            "That cursor does not belong to this query. Start again without it.", "invalid_cursor"
        )
    if parts[1] != state:
        raise OnwardError(
            "stale_cursor", "The docs changed since that cursor was made. Start again without it."
        )
    return int(parts[2]), int(parts[3])
