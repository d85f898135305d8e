"""What `explain` answers with, for a file, a line or a commit."""

from msgspec import Struct

from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.memory.memories import Memory
from onward.provenance.reason import reason_for_edit
from onward.provenance.replay import Commit
from onward.words.gist import gist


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
    """What the user had asked."""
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
    prompt = sessions.last(stored, "prompt", "task", before=number)
    return FileSession(
        ref=message.ref,
        session=session.ref,
        agent=session.agent,
        title=session.title,
        at=message.at or session.updated_at,
        action="edited",
        edits=1,
        reads=0,
        prompt=gist(prompt.text, 300) if prompt else None,
        reason=reason_for_edit(sessions, stored, number),
        branch=session.branch,
        start_commit=session.start_commit,
        end_commit=session.end_commit,
        commits=[],
    )
