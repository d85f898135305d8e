"""What Cline's `<environment_details>` tell of the place and time of a message."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from onward.agents.transcript import Transcript, remote_field
from onward.base import paths, times

OPENING = "<environment_details>"

_FOLDER = re.compile(r"(?m)^# Current (?:Working|Workspace) Directory \((.+)\) Files")
_FIRST_WORKSPACE = re.compile(r'"workspaces": \{\s*"([^"\n]+)"')
_REMOTE = re.compile(r'"origin: ([^"\s]+)"')
_MODE = re.compile(r"# Current Mode\s+(\w+) MODE")
_COMMIT = re.compile(r'"latestGitCommitHash": "([0-9a-f]{40})"')
_TIME = re.compile(
    r"# Current Time\s+(\d{1,4})\D{1,2}(\d\d?)\D{1,2}(\d{1,4})\D{1,6}(\d\d?)[:.](\d\d)[:.](\d\d)"
    r"\s?([AaPp])?[^(\n]{0,9}\([^\n]{0,60}UTC([+-]\d\d?(?:\.\d\d?)?)(?::(\d\d))?\)"
)


def note(transcript: Transcript, details: str) -> None:
    session = transcript.session
    if (folder := _FOLDER.search(details)) and paths.is_absolute(folder[1]):
        transcript.working_in(folder[1])
    if mode := _MODE.search(details):
        transcript.in_mode(mode[1])
    if session.messages == 0:
        # With several folders open, the heading has only a name.
        if not session.cwd and (first := _FIRST_WORKSPACE.search(details)):
            transcript.working_in(first[1].replace("\\\\", "\\"))
        remote, commit = _REMOTE.search(details), _COMMIT.search(details)
        session.remote = remote_field(remote and remote[1])
        session.start_commit = commit[1] if commit else None
    transcript.at = _moment(details, transcript.at) or transcript.at


def _moment(details: str, previous: int | None) -> int | None:
    """The date is in the user's locale. Of two readings, the nearer to the last time is taken."""
    if not (found := _TIME.search(details)):
        return None
    first, second, third, hour, minute, seconds = map(int, found.groups()[:6])
    half, ahead, ahead_minutes = found.groups("")[6:]
    if half:
        hour = hour % 12 + 12 * (half in "Pp")
    offset = timedelta(hours=abs(float(ahead)), minutes=int(ahead_minutes or 0))
    dates = [(third, first, second), (third, second, first)]
    moments = []
    for year, month, day in [(first, second, third)] if first > 31 else dates:
        with suppress(ValueError, OverflowError):
            zone = timezone(-offset if ahead.startswith("-") else offset)
            moment = datetime(year, month, day, hour, minute, seconds, tzinfo=zone)
            moments.append(times.from_log(moment.isoformat()))
    return min(filter(None, moments), key=lambda each: abs(each - (previous or each)), default=None)
