"""Edits made on two machines at once. Each function takes a memory's revisions, oldest first."""

from onward.memory.revision import Revision

MEANING = ("type", "status", "title", "content", "importance", "tags", "files", "supersedes")


def tips(revisions: list[Revision]) -> list[Revision]:
    """Those that no other follows. The last is the current one."""
    followed = {parent for each in revisions for parent in each.parents}
    return [each for each in revisions[:-1] if each.id not in followed] + revisions[-1:]


def differ(first: Revision, second: Revision) -> bool:
    return any(getattr(first, name) != getattr(second, name) for name in MEANING)


def overruled(revisions: list[Revision]) -> set[str]:
    """The ids of edits that the current revision was not made from."""
    line = revisions[-1:]
    for each in reversed(revisions):
        if each.id in line[-1].parents:
            line.append(each)
    return {
        each.id
        for each in revisions
        if all(differ(each, kept) for kept in line if kept.generation >= each.generation)
    }
