"""From a commit to the conversation behind it."""

import os
import re
from collections import Counter

from msgspec.structs import replace

from onward.base import paths, times
from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.base.text import clean, counted
from onward.git import patches
from onward.git.patches import Patch
from onward.history import commits
from onward.provenance.authors import CUT_SHORT, Author, Search, authors_of, telling_lines
from onward.provenance.explanation import Explanation, FileSession, credited
from onward.provenance.reason import reason_for_commit
from onward.provenance.replay import Commit

_HASH = re.compile(r"[0-9a-f]{7,64}")
_REVISION = re.compile(r"(?:HEAD|@)(?:[~^@].*)?|[^~^]+(?:[~^]\d*)+(?<!~)")
_DEEPEN = "`git fetch --unshallow` fetches the rest."
_MADE = {
    "hash": "it made the commit, whose hash is in its log",
    "subject": "it made a commit with this subject",
    "time": "it made a commit at that moment, under another subject",
}


def explain_commit(search: Search, typed: str, pager: Pager) -> Explanation | None:
    """None if the word names no commit and does not look as if it should."""
    patch = patches.read(search.worktree, typed)
    note = None
    if not patch and _HASH.fullmatch(typed.lower()):
        patch = _from_logs(search, typed.lower())
        note = "Git does not have this commit here, so only the logs were compared."
    if not patch:
        if _HASH.fullmatch(typed.lower()) or _REVISION.fullmatch(typed):
            raise _unknown(search.worktree, typed)
        return None
    if patch.is_cut_off:
        note = f"This shallow clone lacks the commit's changes, so it tells less. {_DEEPEN}"
    authors = authors_of(search, patch)
    page: Page[Author] = pager.page(authors, lambda each: each.stored.id)
    items = [_describe(search, patch, each) for each in page.items]
    at = patch.authored or next((each.made.at for each in authors if each.made), None)
    commit = Commit(patch.hash, times.iso(at) if at else "", clean(patch.subject))
    if all(each.matched == "files" for each in authors):
        note = f"No session is known to have written or made this commit. {note or ''}".strip()
    return Explanation(items, page.next_cursor, "", [], commit=commit, note=note)


def _from_logs(search: Search, typed: str) -> Patch | None:
    for made in commits.made(search.sessions, search.scope):
        if made.hash and commits.is_same(made.hash, typed):
            return Patch(max(made.hash, typed, key=len), made.subject or "")
    if not (seen := commits.listed(search.sessions, search.scope, typed)):
        return None
    # Listings add dates and names to a subject, or cut it short.
    subjects = Counter(each.subject for each in seen)
    whole = [each for each in subjects if not each.endswith(CUT_SHORT)]
    subject = min(whole, key=len) if whole else subjects.most_common(1)[0][0]
    return Patch(max(seen[0].hash, typed, key=len), subject, committed=seen[0].at)


def _unknown(worktree: str, typed: str) -> OnwardError:
    if _HASH.fullmatch(typed) and len(patches.objects_named(worktree, typed)) > 1:
        return OnwardError("ambiguous", f"Several hashes start with {typed}. Give more of it.")
    if not os.path.isdir(worktree):
        message = f"No log mentions a commit {typed}, and the project's folder is not here."
    else:
        message = f"There is no commit {typed} in this repository or in its sessions' logs."
        message += f" The clone is shallow: {_DEEPEN}" if patches.is_shallow(worktree) else ""
    return OnwardError("not_found", message)


def _describe(search: Search, patch: Patch, author: Author) -> FileSession:
    if author.edits:
        edit = max(author.edits, key=lambda each: (len(each.lines), -each.at))
        stored, number = edit.stored, edit.message.number
    else:
        assert author.made
        stored = author.made.stored
        number = _first_edit_before(search, author.made) or author.made.number
    item = credited(search.sessions, stored, number)
    body = reason_for_commit(search.sessions, author.made) if author.made else None
    return replace(
        item,
        reason=body or item.reason,
        session=author.stored.session.ref,
        title=author.stored.session.title,
        action="committed" if author.made else "edited",
        edits=len(author.edits),
        matched=author.matched,
        how=_how(patch, author),
        weak=author.matched == "files",
    )


def _first_edit_before(search: Search, made: commits.Made) -> int | None:
    """Where the work began, since the request before a commit is often only "commit this"."""
    stored, sessions = made.stored, search.sessions
    own = commits.made(sessions, replace(search.scope, session=stored.session.ref))
    earlier = [it.number for it in own if it.stored.id == stored.id and it.number < made.number]
    edits = [
        number
        for number, path in sessions.files(stored, "edit")
        if number <= made.number and paths.relative(path, *search.roots) != path
    ]
    return next((each for each in edits if each > max([stored.withheld, *earlier])), None)


def _how(patch: Patch, author: Author) -> str:
    parts = []
    if author.made and author.made_by:
        parts.append(_MADE[author.made_by])
        if author.made.hash and author.made_by != "hash":
            parts[0] += f" (then {author.made.hash[:7]})"
    if author.wrote:
        total = counted(len(telling_lines(patch)), "changed line")
        parts.append(f"its edits hold {len(author.lines)} of the {total} compared")
    elif author.edits:
        parts.append(f"it had edited {len(author.files)} of {counted(len(patch.files), 'file')}")
        if not author.made and not author.lines:
            parts.append("the commit's text is not in its log")
    return "; ".join(parts)
