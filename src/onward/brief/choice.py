"""Which session a brief is about, and which others get a line."""

from typing import NamedTuple

from onward.base import deadline, times
from onward.brief.branch import Branch
from onward.brief.latest import may_be_running, recent_sessions
from onward.brief.resolution import is_resolved
from onward.brief.succession import Succession
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.search.labels import FeedbackStore

_WEEK = 7 * times.DAY
_MONTH = 30 * times.DAY
_INTERRUPTED_STILL_OF_INTEREST = 2 * times.DAY
_MOST_LINES = 3
_MOST_SESSIONS = 2_000
_MOST_WEIGHED = 20


class Chosen(NamedTuple):
    lead: Stored | None
    is_open: bool = False
    also_open: tuple[Stored, ...] = ()
    elsewhere: tuple[Stored, ...] = ()
    """On other branches."""
    since: Stored | None = None
    """The latest finished session, if the lead is older."""


def _moment(stored: Stored) -> int:
    return times.from_log(stored.session.updated_at) or 0


def _is_a_persons(stored: Stored) -> bool:
    return stored.started_by not in ("script", "import")


class Choice:
    def __init__(
        self,
        caller: Caller,
        sessions: Sessions,
        leave_out: str | None = None,
        even_if_asking: bool = False,
    ) -> None:
        self._feedback = FeedbackStore.of(caller.home)
        self._branch = Branch(caller.place.worktree)
        self._succession = Succession(sessions, caller.home.projects)
        latest = recent_sessions(caller, sessions, leave_out, even_if_asking)
        if latest:
            since, branch = min(_moment(latest[0]), times.now()) - _MONTH, self._branch.name
            latest = (
                recent_sessions(
                    caller, sessions, leave_out, even_if_asking, _MOST_SESSIONS, since, branch
                )
                or latest
            )
        self._latest = latest
        refs = {each.session.ref for each in latest}
        self._originals = [
            each
            for each in latest
            if not (each.started_by == "import" and each.session.forked_from in refs)
        ]

    def at_start(self, own: Stored | None, left_at: int, is_cleared: bool) -> Chosen:
        """What is worth saying unasked to the session `own`, which knows of work until then."""
        now = times.now()

        def is_known(stored: Stored) -> bool:
            # Approving a plan can clear the context, and the plan is then the next prompt.
            is_approved = is_cleared and now - _moment(stored) < times.MINUTE
            if stored.session.ended != "completed" and self._succession.proposed_plan(stored):
                return is_approved or bool(own and self._succession.holds_plan(own, stored))
            return False

        self._originals = [
            each for each in self._originals if _moment(each) > left_at and not is_known(each)
        ]
        return self._as_of(now, is_cleared)

    def is_as_it_was(self, stored: Stored, moment: int) -> bool:
        """Whether nobody has worked here since, or closed this session."""
        has_news = any(_moment(each) > moment for each in self._latest)
        return not has_news and not is_resolved(self._feedback, stored)

    def when_asked(self) -> Chosen:
        """However long ago the last session was, there is an answer."""
        if not self._originals:
            return Chosen(None)
        chosen = self._as_of(_moment(self._originals[0]))
        if chosen.lead:
            return chosen
        lead, *others = chosen.elsewhere or self._originals[:1]
        is_open = self._is_open(lead)
        return chosen._replace(lead=lead, is_open=is_open, elsewhere=tuple(others))

    def all_open(self) -> list[Stored]:
        """The unfinished work of the last month in which there was any work."""
        now = _moment(self._originals[0]) if self._originals else 0
        recent = [each for each in self._originals if now - _moment(each) <= _MONTH]
        return [each for group in self._open_work(recent, now, False) for each in group]

    def _is_here(self, stored: Stored) -> bool:
        session = stored.session
        return self._branch.is_named_by(session) or self._branch.has_taken_along(
            session, set(self._succession.edits(stored))
        )

    def _is_open(self, stored: Stored) -> bool:
        return (
            stored.session.ended != "completed"
            and not is_resolved(self._feedback, stored)
            and not self._succession.successor(stored, self._latest)
            and not self._lacked_only_a_commit(stored)
        )

    def _lacked_only_a_commit(self, stored: Stored) -> bool:
        """And has had it since."""
        since = self._succession.asked_to_commit_at(stored)
        if not since or not self._branch.is_named_by(stored.session):
            return False
        files = set(self._succession.edits(stored))
        later = (it for it in self._latest if _moment(it) >= since and self._is_here(it))
        return not self._branch.has_uncommitted(files) and (
            self._branch.has_commit_of(files, since)
            or (
                not stored.origin and any(self._succession.has_committed(it, since) for it in later)
            )
        )

    def _was_left_behind(self, stored: Stored) -> bool:
        """Whether its person has gone on to other work on that branch."""
        return any(
            _moment(later) > _moment(stored)
            and later.session.branch == stored.session.branch
            and (_is_a_persons(later) or not _is_a_persons(stored))
            and self._succession.edits(later)
            for later in self._latest
        )

    def _open_work(
        self, recent: list[Stored], now: int, is_cleared: bool
    ) -> tuple[list[Stored], ...]:
        """What may be detailed, what gets only a line, and what is on other branches."""
        current: list[Stored] = []
        aside: list[Stored] = []
        elsewhere: list[Stored] = []
        with deadline.optional("earlier sessions", []):
            for each in recent:
                if current:
                    deadline.check()
                rivals = [it for it in current if _is_a_persons(it) or not _is_a_persons(each)]
                if each.session.ended == "completed" or len(rivals) > _MOST_WEIGHED:
                    continue
                age, was_stopped = now - _moment(each), each.end_detail == "interrupted"
                is_behind = (was_stopped or age > _WEEK) and self._was_left_behind(each)
                is_dropped = is_behind and was_stopped and age > _INTERRUPTED_STILL_OF_INTEREST
                if is_dropped or not self._is_open(each):
                    continue
                if self._is_here(each):
                    # The session that was just cleared was not in mid-turn: this is another one.
                    is_parallel = is_cleared and may_be_running(each)
                    is_aside = is_behind or is_parallel or each.started_by == "import"
                    (aside if is_aside else current).append(each)
                elif was_stopped and age > _WEEK:
                    continue
                elif len(elsewhere) < _MOST_LINES and not self._branch.has_merged(each.session):
                    elsewhere.append(each)
        return current, aside, elsewhere

    def _is_a_question_between(self, stored: Stored, others: list[Stored]) -> bool:
        """It heard of open work, did not take it up, and changed nothing."""
        heard = any(self._succession.was_briefed_on(stored, each) for each in others)
        return heard and not self._succession.edits(stored)

    def _as_of(self, now: int, is_cleared: bool = False) -> Chosen:
        recent = [each for each in self._originals if now - _moment(each) <= _MONTH]
        current, aside, elsewhere = self._open_work(recent, now, is_cleared)
        ranked = sorted(
            current,
            key=lambda each: (not _is_a_persons(each), self._is_a_question_between(each, current)),
        )
        finished = [
            each
            for each in sorted(recent, key=lambda each: each.started_by == "import")
            if each.session.ended == "completed" and now - _moment(each) <= _WEEK
        ]
        last = next(filter(self._is_here, finished), None)
        newest = finished[0] if finished and finished[0] is not last else None
        last, newest = (
            None if each and is_resolved(self._feedback, each) else each for each in (last, newest)
        )
        lead = ranked[0] if ranked else last
        since = last if lead and last and _moment(last) > _moment(lead) else None
        if lead and since and _is_a_persons(since) and not _is_a_persons(lead):
            lead, since = since, None
        is_news = newest and _moment(newest) > (_moment(lead) if lead else 0)
        if (
            newest
            and is_news
            and all(it.session.branch != newest.session.branch for it in elsewhere)
        ):
            elsewhere.append(newest)
        others = [each for each in [*ranked, *aside] if each is not lead][:_MOST_LINES]
        return Chosen(lead, lead is not last, tuple(others), tuple(elsewhere), since)
