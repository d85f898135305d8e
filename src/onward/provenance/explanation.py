"""What `explain` answers with, for a file, a line or a commit."""

from msgspec import Struct

from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.memory.memories import Memory
from onward.provenance.reason import reason_for_edit
from onward.provenance.replay import Commit
from onward.words.gist import gist
from onward.words.requests import follows_up
from onward.words.titles import subject_of

_ROOM = 300
_MOST_GO_AHEADS = 10


class FileSession(Struct):
    ref: str
    """The message that wrote the line or the commit. For a file, its last edit or else read."""
    session: str
    agent: str
    title: str
    at: str | None
    action: str
    edits: int
    reads: int
    prompt: str | None
    """What the user had asked. A bare "carry on" follows the request that it meant, after "→"."""
    reason: str | None
    """What the agent said about it."""
    branch: str | None
    start_commit: str | None
    end_commit: str | None
    commits: list[Commit]
    """Commits of this file made during the session, or else the first one soon after."""
    matched: str = "path"
    """What the match rests on: `path`, `hash`, `subject`, `time`, `text` or `files`."""
    how: str | None = None
    """The evidence in words, for a line or a commit."""
    weak: bool = False
    """Whether the evidence is only circumstantial."""


class Explanation(Struct):
    items: list[FileSession]
    next_cursor: str | None
    path: str
    """The file or folder. It is empty for a commit."""
    memories: list[Memory]
    """Those anchored to the file."""
    commit: Commit | None = None
    """The commit that was asked about, or the one that holds the line."""
    note: str | None = None
    """Why no session is known, or what limited the search."""


def credited(sessions: Sessions, stored: Stored, number: int) -> FileSession:
    """One edit, with the request behind it and the reason given. Callers replace the rest."""
    session = stored.session
    message = sessions.messages(stored, [number])[0]
    return FileSession(
        ref=message.ref,
        session=session.ref,
        agent=session.agent,
        title=session.title,
        at=message.at or session.updated_at,
        action="edited",
        edits=1,
        reads=0,
        prompt=_asked(sessions, stored, number),
        reason=reason_for_edit(sessions, stored, number),
        branch=session.branch,
        start_commit=session.start_commit,
        end_commit=session.end_commit,
        commits=[],
    )


def _asked(sessions: Sessions, stored: Stored, number: int) -> str | None:
    prompt = sessions.last(stored, "prompt", "task", before=number)
    if not prompt:
        return None
    said = gist(prompt.text, _ROOM)
    if not _only_goes_on(prompt.text):
        return said
    request = _request_before(sessions, stored, prompt.number)
    room = _ROOM - len(f" → {said}")
    return f"{gist(request, room)} → {said}" if request and room > _ROOM // 2 else said


def _request_before(sessions: Sessions, stored: Stored, number: int) -> str | None:
    for _ in range(_MOST_GO_AHEADS):
        earlier = sessions.last(stored, "prompt", "task", before=number - 1)
        if not earlier:
            return _work_taken_over(sessions, stored)
        if not _only_goes_on(earlier.text):
            return earlier.text
        number = earlier.number
    return None


def _work_taken_over(sessions: Sessions, stored: Stored) -> str | None:
    refs = sessions.matching(stored.continues) if stored.continues else []
    earlier = sessions.get(refs[0]) if len(refs) == 1 else None
    return subject_of(earlier.session.title) if earlier else None


def _only_goes_on(prompt: str) -> bool:
    return follows_up(prompt) and not subject_of(prompt)
