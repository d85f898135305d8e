"""How a piece of work came out, as far as its log shows."""

from functools import partial
from typing import NamedTuple

from onward.base.text import counted, one_line
from onward.history import delivery, runs
from onward.history.delivery import Delivery
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions
from onward.history.standing import Standing
from onward.history.work import Work
from onward.shell.git_calls import Project

# Reading a run's output takes a millisecond, and the last ones tell how things were left.
_RUNS_WEIGHED = 20
_INTERRUPTIONS = ("[Request interrupted by user", "<turn_aborted>")
_CUT_SHORT = {
    "rate_limited": "cut off by a usage limit",
    "error": "cut off by an error",
    "unfinished": "not finished",
}
_COMMAND_WIDTH, _SUBJECT_WIDTH = 50, 90


class WorkEnding(NamedTuple):
    delivery: Delivery
    edited_since: bool
    """Whether files were edited after the last commit."""
    failing: list[str]
    """The checks that failed at their last run, with no edit since."""
    passed: list[str]
    """Those that passed after the last edit."""
    stop: str | None
    """Why the last turn did not reach its end."""

    def __str__(self) -> str:
        """Empty if the log shows nothing."""
        made, parts = self.delivery, []
        if made.commits:
            said = "committed" if made.commits == 1 else counted(made.commits, "commit")
            if made.subject:
                said += ", the last" * (made.commits > 1)
                said += f' "{one_line(made.subject, _SUBJECT_WIDTH)}"'
            parts.append(said + ", then edited further" * self.edited_since)
        if self.failing:
            parts.append(f"`{one_line(self.failing[-1], _COMMAND_WIDTH)}` was failing")
        elif self.passed and not made.commits:
            parts.append(f"`{one_line(self.passed[-1], _COMMAND_WIDTH)}` passed")
        return "; ".join(filter(None, [*parts, self.stop]))


def ending_of(sessions: Sessions, work: Work) -> WorkEnding:
    stored, session = work.stored, work.stored.session
    own = runs.of_session(sessions, stored, work.first, work.last)
    output = partial(runs.output_of, sessions, stored)
    made = delivery.in_log(own, output, Project(*work.roots, session.cwd), session.branch)
    edits = [number for number, _ in work.edits]
    standing = Standing(output)
    standing.follow(own[-_RUNS_WEIGHED:], edits, [])
    current = [each for each in standing.checks if not each.edited_since]
    return WorkEnding(
        made,
        0 < made.number < max(edits, default=0),
        [each.text for each in current if each.result == "failed" and not each.partly_passed],
        [each.text for each in current if each.result == "passed"],
        _stop(sessions, work, own),
    )


def _stop(sessions: Sessions, work: Work, own: list[runs.Run]) -> str | None:
    last_answer = max([*work.answers[-1:], work.prompts[-1]])
    if own and own[-1].state == "refused" and own[-1].number > last_answer:
        return f"the user refused `{one_line(own[-1].command, _COMMAND_WIDTH)}`"
    if (why := _why_cut_short(sessions, work, last_answer)) and work.prompts[1:]:
        return f"its last follow-up was {why}"
    return why


def _why_cut_short(sessions: Sessions, work: Work, last_answer: int) -> str | None:
    sql = "SELECT substr(text, 1, 40) FROM messages WHERE id BETWEEN ? AND ? AND kind = 'injected'"
    marks = sessions.db.column(sql, *work.stored.ids(last_answer, work.last))
    is_last = work.last == MAX_NUMBER
    if any(each.startswith(_INTERRUPTIONS) for each in marks) or (
        is_last and work.stored.end_detail == "interrupted"
    ):
        return "interrupted by the user"
    return _CUT_SHORT.get(work.stored.session.ended) if is_last else None
