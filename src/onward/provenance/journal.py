"""A period's work, day by day: what was asked, done, committed and left open."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from onward.base import paths, times
from onward.base.text import one_line
from onward.history.ending import ending_of
from onward.history.model import Filter, Stored
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions
from onward.history.work import Work, work_in
from onward.home.projects import Projects
from onward.provenance import logged_commits
from onward.provenance.logged_commits import Commit
from onward.words.sentences import sentences_of
from onward.words.titles import TITLE_WIDTH, subject_of, title_of

_DONE_WIDTH, _COMMAND_WIDTH = 140, 50
_FEWEST_WORDS, _FEWEST_BEFORE_A_LIST = 5, 9
_SENTENCES_TRIED = 3
# "All tests pass" and "The implementation is complete" could close any work.
_ROUTINE = (
    r"(?i)^here(?:['’]s| is| are)\b|\btests? (?:\w+ )?pass"
    r"|\b(?:lint\w*|typecheck) (?:is )?(?:clean|pass)"
    r"|\b(?:is|are|been) (?:now )?(?:complete|done|implemented|in place)\b"
)


class Entry(Struct):
    """What came of one request on one day, its follow-ups and subagents included."""

    ref: str
    """The day's first message about it."""
    session: str
    agent: str
    at: str
    asked: str
    continued: bool
    """Whether it was asked before that day, or before the period."""
    done: str | None
    """The start of the agent's own account."""
    files: list[str]
    commits: list[Commit]
    left_open: str | None = None
    """Only where its session did nothing more in the period."""
    follow_ups: list[str] = []
    """Later requests that reworked or committed the same files."""

    @property
    def is_change(self) -> bool:
        return bool(self.files or self.commits)


class Day(Struct):
    date: str
    """On the user's clock."""
    project: str | None
    entries: list[Entry]
    other_commits: list[Commit]
    """Those that git has and no log reports."""


def _date(moment: int | str) -> str:
    return times.local(moment).partition(" ")[0]


def _statement(reply: str) -> str | None:
    """The first sentence that says what was done or found. A list's item says only a part."""
    for sentence, is_prose in sentences_of(reply)[:_SENTENCES_TRIED]:
        if re.match(r"(?:[-*•]|\d+\.) |\*\*(?:\d|`|\w+ \d)|\|", sentence):
            break
        text = re.sub(r"\[([^\]\n]+)\]\([^)\n]+\)", r"\1", sentence).replace("**", "").strip()
        fewest = _FEWEST_BEFORE_A_LIST if text.endswith(":") else _FEWEST_WORDS
        is_long = len(re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]+", text)) >= fewest
        is_heading = sentence.strip().endswith("**")
        if is_prose and is_long and not (is_heading or re.search(_ROUTINE, text)):
            return one_line(text.removesuffix(":"), _DONE_WIDTH)
    return None


def _folded(entries: list[Entry]) -> list[Entry]:
    """Requests that rework or commit the same uncommitted files are one piece of work."""
    kept: list[Entry] = []
    for entry in entries:
        last = next((each for each in reversed(kept) if each.is_change), None)
        is_open = last and not last.commits and _date(last.at) == _date(entry.at)
        if last and is_open and (set(last.files) & set(entry.files) or _only_commits(entry)):
            last.follow_ups.append(entry.asked)
            last.files = list(dict.fromkeys(last.files + entry.files))
            last.commits, last.left_open = entry.commits, entry.left_open
        else:
            kept.append(entry)
    return kept


def _only_commits(entry: Entry) -> bool:
    return bool(entry.commits) and not entry.files


class _SessionJournal:
    def __init__(self, sessions: Sessions, projects: Projects, stored: Stored, period: Filter):
        self._sessions, self._stored, self._period = sessions, stored, period
        self._work = work_in(sessions, projects, stored)
        self._family = [stored]
        for member in self._family:
            known = {each.id for each in self._family}
            self._family += [
                it for it in sessions.children(member.session.ref) if it.id not in known
            ]
        self._final = sessions.final_answers(stored)

    def _days_of(self, work: Work) -> Iterator[tuple[int, Work]]:
        """The part of it that lies in each day of the period, with the time of its start."""
        sql = f"""SELECT id & {MAX_NUMBER}, at FROM messages
            WHERE id BETWEEN ? AND ? AND at NOT NULL AND kind != 'injected' ORDER BY id"""
        rows = self._sessions.db.rows(sql, *self._stored.ids(work.first, work.last))
        by_day: dict[str, list[tuple[int, int]]] = {}
        for number, at in rows:
            if self._period.covers(at):
                by_day.setdefault(_date(at), []).append((number, at))
        for messages in by_day.values():
            (first, at), last = messages[0], messages[-1][0]
            last = work.last if last == rows[-1][0] else last
            answers = [it for it in work.answers if first <= it <= last and it in self._final]
            prompts = [it for it in work.prompts if first <= it <= last]
            yield at, replace(work, first=first, last=last, prompts=prompts, answers=answers)

    def _edits(self) -> Iterator[tuple[int, str]]:
        sql = """SELECT at, path FROM touches JOIN messages ON id = message
            WHERE message BETWEEN ? AND ? AND action = 'edit' AND at NOT NULL ORDER BY message"""
        for member in self._family:
            for at, path in self._sessions.db.rows(sql, *member.ids(member.inherited + 1)):
                if not paths.is_absolute(name := paths.relative(path, *self._work[0].roots)):
                    yield at, name

    def _texts(self, numbers: list[int]) -> list[str]:
        return [each.text for each in self._sessions.messages(self._stored, numbers)]

    def _entry(self, work: Work, at: int, part: Work) -> Entry:
        # A follow-up on a later day says best what that day was for.
        own = next(filter(None, map(subject_of, self._texts(part.prompts[:1]))), None)
        is_later = part.first > work.first
        asked = title_of(self._texts(work.prompts))
        if is_later and own and own != asked:
            asked = one_line(f"{one_line(asked, TITLE_WIDTH // 2)} → {own}", TITLE_WIDTH)
        edited = [number for number, _ in work.edits if part.first <= number <= part.last]
        accounts = [number for number in part.answers if number > min(edited, default=0)]
        done = next(filter(None, map(_statement, self._texts(accounts[:1]))), None)
        session = self._stored.session
        return Entry(
            part.ref, session.ref, session.agent, times.iso(at), asked, is_later, done, [], []
        )

    def _left_open(self, entry: Entry, part: Work) -> str | None:
        edits = [each for each in part.edits if each[0] <= part.last]
        bounded = replace(part, prompts=part.prompts[-1:] or [part.first], edits=edits)
        ending = ending_of(self._sessions, bounded)
        failing = [f"`{one_line(it, _COMMAND_WIDTH)}` was failing" for it in ending.failing[-1:]]
        edited = ending.edited_since and "edited after its last commit"
        # People interrupt to ask again, or to leave once the work is committed.
        is_settled = not entry.files or (entry.commits and not edited)
        is_dropped = is_settled and "the user" in (ending.stop or "")
        return (
            "; ".join(filter(None, [*failing, edited or None, None if is_dropped else ending.stop]))
            or None
        )

    def entries(self, is_continued: bool) -> list[Entry]:
        """`is_continued` is whether another session took this one's work over in the period."""
        parts = [(work, at, part) for work in self._work for at, part in self._days_of(work)]
        if not parts:
            return []
        found = [self._entry(*each) for each in parts]

        def serving(at: str) -> list[Entry]:
            is_within = self._period.covers(times.from_log(at) or 0)
            return [each for each in found if each.at <= at][-1:] if is_within else []

        for at, path in self._edits():
            for entry in serving(times.iso(at)):
                entry.files += [path] * (path not in entry.files)
        end, roots = self._period.until or times.now(), self._work[0].roots
        for commit in logged_commits.made_by(self._sessions, self._family, roots, end):
            for entry in serving(commit.at):
                entry.commits.append(commit)
        if not is_continued:
            found[-1].left_open = self._left_open(found[-1], parts[-1][2])
        answered = (bool(part.answers and part.prompts) for _, _, part in parts)
        told = zip(found, answered, strict=True)
        return _folded(
            [it for it, is_answered in told if is_answered or it.is_change or it.left_open]
        )


def journal(
    sessions: Sessions,
    projects: Projects,
    listed: list[Stored],
    period: Filter,
    in_git: dict[str, list[Commit]],
) -> list[Day]:
    """Oldest first. `in_git` has the period's commits, by project."""
    continued = {ref for it in listed for ref in (it.continues, it.session.forked_from)}
    days: dict[tuple[str, str | None], Day] = {}

    def day_of(at: str, project: str | None) -> Day:
        return days.setdefault((_date(at), project), Day(_date(at), project, [], []))

    reported: dict[str | None, list[Commit]] = {}
    for stored in listed:
        session = stored.session
        own = _SessionJournal(sessions, projects, stored, period)
        for entry in own.entries(session.ref in continued):
            day_of(entry.at, session.project).entries.append(entry)
            reported.setdefault(session.project, []).extend(entry.commits)
    for project, commits in in_git.items():
        waiting = reported.get(project, [])
        for commit in reversed(commits):
            if same := next(filter(commit.is_same, waiting), None):
                waiting.remove(same)
                same.hash, same.subject = commit.hash, commit.subject
            else:
                day_of(commit.at, project).other_commits.append(commit)
    for day in days.values():
        day.entries.sort(key=lambda each: each.at)
    return sorted(days.values(), key=lambda day: (day.date, day.project or ""))
