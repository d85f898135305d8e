"""Whether a session has grown so long that a fresh one would do better, or is near a limit."""

from itertools import pairwise

from msgspec import Struct

from onward.base import times
from onward.base.errors import OnwardError
from onward.brief.latest import recent_sessions
from onward.history.limits import Limit, current_limits
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.edits import author
from onward.search.feedback import OF_A_CHECKPOINT
from onward.search.labels import FeedbackStore

# Messages, minutes of work and files changed. Reaching any one is enough.
_LEVELS = {"strong": (800, 480, 40), "advised": (400, 240, 25)}
_UNITS = ("messages", "minutes of work", "files changed")
_LONGEST_PAUSE = 30 * times.MINUTE


class Checkpoint(Struct):
    session: str
    level: str
    """`none`, `advised` or `strong`."""
    reasons: list[str]
    messages: int
    minutes: int
    files_changed: int
    outcome: str | None
    """What `feedback` was last told of it."""
    limits: list[Limit] = []
    """What the session's agent last logged of each limit that has not reset since."""

    @property
    def advice(self) -> str:
        return "\n".join([self._verdict(), *(f"{each.summary}." for each in self.limits)])

    def _verdict(self) -> str:
        if not self.reasons:
            return f"No need to hand off: {self.messages:,} messages in {self.minutes:,} minutes."
        how = "strongly advised" if self.level == "strong" else "advised"
        answer = f" Last answer: {self.outcome.replace('_', ' ')}." if self.outcome else ""
        if any(each.is_nearly_spent for each in self.limits):
            return f"A handoff to another agent is {how}: {', '.join(self.reasons)}.{answer}"
        return f"A handoff and a new session are {how}: {', '.join(self.reasons)}.{answer}"


def _session(caller: Caller, sessions: Sessions, typed: str | None) -> Stored:
    if typed:
        return sessions.resolve(typed)
    running = sessions.get(author(caller.home, None, None)[1])
    if found := running or next(iter(recent_sessions(caller, sessions, even_if_asking=True)), None):
        return found
    raise OnwardError("not_found", "This project has no sessions yet.")


def checkpoint(
    caller: Caller, sessions: Sessions, feedback: FeedbackStore, typed: str | None
) -> Checkpoint:
    stored = _session(caller, sessions, typed)
    ref, moments = stored.session.ref, sessions.moments(stored)
    pauses = (later - earlier for earlier, later in pairwise(moments))
    minutes = sum(each for each in pauses if each <= _LONGEST_PAUSE) // times.MINUTE
    files = len({path for _, path in sessions.files(stored, "edit")})
    measures = stored.session.messages, minutes, files
    labels = (each.outcome for each in feedback.all() if each.ref == ref)
    outcome = next((each for each in labels if each in OF_A_CHECKPOINT), None)
    limits = [each for each in current_limits(sessions.db) if each.agent == stored.session.agent]
    spent = [each.share for each in limits if each.is_nearly_spent]
    for level, thresholds in _LEVELS.items():
        compared = zip(measures, thresholds, _UNITS, strict=True)
        if reasons := [f"{value:,} {unit}" for value, least, unit in compared if value >= least]:
            return Checkpoint(ref, level, spent + reasons, *measures, outcome, limits)
    return Checkpoint(ref, "advised" if spent else "none", spent, *measures, outcome, limits)
