"""Whether a later session has taken over an earlier one's work, told from what it did."""

import re

from onward.base import paths, times
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.home.projects import Projects

_PLAN_OPENING = 200
_LONGEST_NUDGE = 200
_NUDGE = (
    r"(?i)(?:^|[.,;:!] *)(?:(?:ok(?:ay)?|yes|please|now|and|just|let'?s|can you)\W+)*"
    r"(?:continue|carry on|go on|go ahead|keep going|resume|proceed|finish|pick (?:it |this )?up"
    r"|take over)(?:\W*$|\W+(?:please|it|up|where|from|what)\b"
    r"|\W+(?:(?:with|on) )?(?:th(?:e|is|at)|our|my) (?:\w+ )?(?:work|task|job|session|rest|plan)\b)"
    r"|\bleft off\b|^\W*(?:请?继续|続けて|계속|продолж|continúa|continuez|weiter\b)"
)
_ONLY_COMMIT = (
    r"(?i)(?:(?:ok(?:ay)?|yes|please|now|git)\W+)*commit"
    r"(?: (?:it|this|that|these|the|your|all|changes|work|please))*\W*"
)
# Work of any kind passes through these, so that sharing one shows nothing.
_COMMON_FILES = (
    r"(?i)(?:^|/)(?:(?:readme|changelog|agents|claude|gemini)\.\w+|package(?:-lock)?\.json"
    r"|(?:pyproject|cargo)\.toml|go\.(?:mod|sum)|[^/]*[.-]lock(?:\.yaml)?|\.gitignore)$"
)


class Succession:
    def __init__(self, sessions: Sessions, projects: Projects) -> None:
        self._sessions = sessions
        self._projects = projects
        self._edits: dict[int, dict[str, int]] = {}
        self._requests: dict[int, list[str]] = {}

    def edits(self, stored: Stored) -> dict[str, int]:
        """The files that it edited in its project, and when it last did."""
        if stored.id not in self._edits:
            origin, session = stored.origin, stored.session
            root = origin.root if origin else self._projects.root_of(stored.folder)
            ended = times.from_log(session.updated_at) or 0
            self._edits[stored.id] = {
                name: at or ended
                for path, at in self._sessions.last_edits(stored)
                if not paths.is_absolute(name := paths.relative(path, root, session.cwd))
            }
        return self._edits[stored.id]

    def _asked(self, stored: Stored) -> list[str]:
        if stored.id not in self._requests:
            prompts = self._sessions.of_kind(stored, "prompt")
            self._requests[stored.id] = [" ".join(each.text.split()) for each in prompts]
        return self._requests[stored.id]

    def proposed_plan(self, stored: Stored) -> str:
        """The opening of the plan that it stopped at, if it did."""
        last = self._sessions.last(stored, "proposal", "prompt", "edit", "command")
        is_plan = last and last.kind == "proposal"
        return " ".join(last.text.split())[:_PLAN_OPENING] if last and is_plan else ""

    def holds_plan(self, later: Stored, earlier: Stored) -> bool:
        plan = self.proposed_plan(earlier)
        return bool(plan) and any(plan in each for each in self._asked(later))

    def was_briefed_on(self, later: Stored, earlier: Stored) -> bool:
        return bool(later.continues) and earlier.session.ref.startswith(later.continues or "")

    def carries_on(self, later: Stored, earlier: Stored) -> bool:
        """Whether it took the work up. Every new session is briefed, which alone shows nothing."""
        if later.session.forked_from == earlier.session.ref:
            return later.session.messages > later.inherited
        if 0 < later.inherited < later.session.messages and not later.session.forked_from:
            # An imported copy whose original was not noted.
            opening = self._asked(earlier)[:1]
            return bool(opening) and self._asked(later)[:1] == opening
        if not self.was_briefed_on(later, earlier):
            return False
        if later.started_by == "brief":
            return True
        if any(len(it) < _LONGEST_NUDGE and re.search(_NUDGE, it) for it in self._asked(later)[:3]):
            return True
        own = self._telling(earlier)
        return bool(own & self.edits(later).keys())

    def successor(self, earlier: Stored, others: list[Stored]) -> Stored | None:
        """A later one that took the work up, began with its plan, or finished it."""
        stopped, plan = earlier.session.updated_at or "", self.proposed_plan(earlier)
        for later in others:
            is_later = (later.session.updated_at or "") >= stopped and later.id != earlier.id
            if not is_later or later.started_by == "import":
                continue
            if plan and self.holds_plan(later, earlier):
                return later
            if self.carries_on(later, earlier) or self._finished(later, earlier):
                return later
        return None

    def _telling(self, stored: Stored) -> set[str]:
        files = set(self.edits(stored))
        return {each for each in files if not re.search(_COMMON_FILES, each)} or files

    def _finished(self, later: Stored, earlier: Stored) -> bool:
        session, branch = later.session, earlier.session.branch
        if not self.edits(earlier) or (branch and session.branch and branch != session.branch):
            return False
        since = times.from_log(earlier.session.updated_at) or 0
        edited = {each for each in self._telling(later) if self.edits(later)[each] >= since}
        own = self._telling(earlier)
        if not (shared := own & edited) or 2 * len(shared) < min(len(own), len(edited)):
            return False
        last_edit = max(self.edits(later)[each] for each in shared)
        return session.ended == "completed" or self.has_committed(later, last_edit)

    def has_committed(self, stored: Stored, since: int) -> bool:
        return any(
            each.exit == 0
            and re.search(r"\bgit\b[^|;&\n]* commit\b", each.text)
            and (times.from_log(each.at) or since) >= since
            for each in self._sessions.of_kind(stored, "command")
        )

    def asked_to_commit_at(self, stored: Stored) -> int | None:
        """When it was asked to, if that was all that was left to do."""
        last = self._sessions.last(stored, "prompt")
        is_all = last and re.fullmatch(_ONLY_COMMIT, last.text)
        return times.from_log(last.at) if last and is_all else None
