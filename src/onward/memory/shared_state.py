"""What shared files mean beside each other, and beside the user's own copies."""

import posixpath
import re
from collections.abc import Iterable

from msgspec import structs

from onward.base import refs
from onward.memory import lineage
from onward.memory.revision import Revision
from onward.memory.shared_files import Shared


def _stem(path: str) -> str:
    return re.sub(r"\.(?:md|markdown)$", "", posixpath.basename(path.replace("\\", "/")).lower())


def with_supersessions(files: list[Shared], own: Iterable[Revision]) -> dict[str, Shared]:
    """By ref, with those retired that another names. `own` are those that the user shared."""
    paths = {each.memory: each.shared_as or "" for each in own}
    paths |= {each.memory: each.path for each in files}
    by_name = {_stem(path): ref for ref, path in paths.items()}

    def meant(file: Shared) -> str | None:
        if not file.names or file.supersedes in paths:
            return file.supersedes
        typed = refs.tidy(file.names).lower()
        found = [ref for ref in paths if len(typed) > 5 and ref.startswith(typed)]
        return found[0] if len(found) == 1 else by_name.get(_stem(typed), file.supersedes)

    older = {each.memory: meant(each) for each in files}
    retired = {old for new, old in older.items() if not _comes_back(new, older)}
    return {
        each.memory: structs.replace(
            each,
            supersedes=older[each.memory],
            status="superseded" if each.memory in retired and each.is_live else each.status,
        )
        for each in files
    }


def _comes_back(start: str, older: dict[str, str | None]) -> bool:
    """Files that supersede each other in a ring would leave nothing standing."""
    seen, ref = set(), older[start]
    while ref and ref not in seen:
        seen.add(ref)
        ref = older.get(ref)
    return start in seen


def beside_own(file: Shared, revisions: list[Revision]) -> Shared:
    """A file of the user's own, or their later edit where the file has nothing that it lacks."""
    own = revisions[-1]
    # A file names no session, which a teammate could not open.
    file = structs.replace(
        file, is_own=True, source=own.source, agent=own.agent, session=own.session
    )
    file = structs.replace(file, taken_by=own.taken_by, taken_at=own.taken_at)
    if not lineage.differ(file, own):
        return file
    is_known = any(not lineage.differ(file, each) for each in revisions)
    if is_known and own.at > file.at:
        edit = {name: getattr(own, name) for name in lineage.MEANING}
        return structs.replace(file, **edit, at=own.at, names="", is_behind=True)
    first = next(each for each in revisions if each.shared_as)
    was_edited = lineage.differ(first, own)
    return structs.replace(file, hides_edit=is_known or (was_edited and own.at > file.at))


def remark(file: Shared) -> str | None:
    ref = file.memory
    if file.is_behind:
        return f"{file.path} lacks a later edit of {ref}. `onward share {ref}` writes it there."
    if file.hides_edit:
        return (
            f"{file.path} is shown in place of a different edit of {ref}. `onward show {ref}`"
            f" has both, and `onward update {ref} --confirm` keeps the file's."
        )
    return None
