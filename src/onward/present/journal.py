"""What a work journal says. A longer period says less of each day."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from onward.base import times
from onward.base.text import counted, one_line
from onward.present.changes import COMMIT_GONE
from onward.present.facts import Fact, logged, project_name, stated
from onward.provenance.journal import Day, Entry
from onward.provenance.logged_commits import Commit
from onward.provenance.replay import Replay

_DAYS_IN_FULL = 2
_CHANGES_OF_A_DAY, _COMMITS_OF_A_CHANGE, _QUESTIONS = 6, 6, 3
_FILES = 15
_UNCOMMITTED_UNKNOWN = "Uncommitted changes are left out: only a snapshot knows those of the past."
_DIFF_IS_OF_COMMITS = "The diff leaves out uncommitted files: a snapshot does not keep their text."
_WIDTH, _QUESTION_WIDTH = 80, 50


class Item(NamedTuple):
    lead: str
    """Its time, or what it is."""
    says: list[Fact]
    ref: str | None = None
    details: tuple[Fact, ...] = ()


class Page(NamedTuple):
    heading: list[Fact]
    items: list[Item]


def _commit(commit: Commit) -> Fact:
    lead = f"Committed {commit.hash[:7]}".strip()
    return logged(one_line(commit.subject, _WIDTH), lead + ": {}") or Fact(lead)


def _asked(entry: Entry) -> Fact:
    words = "Continued: {}" if entry.continued else "{}"
    return Fact(words, [one_line(entry.asked, _WIDTH)])


def _edited(entry: Entry) -> Fact:
    if len(entry.files) == 1:
        return Fact("edited {}", entry.files)
    return Fact(f"edited {counted(len(entry.files), 'file')}")


def _in_full(entry: Entry) -> Item:
    """A commit's subject says what was done better than the start of a reply does."""
    rest = len(entry.commits) - _COMMITS_OF_A_CHANGE
    details = stated(
        *map(_commit, entry.commits[:_COMMITS_OF_A_CHANGE]),
        rest > 0 and f"and {counted(rest, 'more commit')}",
        not entry.commits and logged(entry.done, "Said: {}"),
    )
    follow_ups = entry.follow_ups and counted(len(entry.follow_ups), "follow-up")
    says = stated(_asked(entry), follow_ups, not entry.commits and _edited(entry))
    return Item(times.local(entry.at)[-5:], says, entry.ref, tuple(details))


def _in_a_line(entry: Entry) -> Item:
    if subjects := [each.subject for each in entry.commits if each.subject]:
        more = len(entry.commits) - 1
        first = logged(one_line(subjects[0], _WIDTH), "Committed: {}")
        says = stated(first, more and f"and {counted(more, 'more commit')}")
    else:
        says = stated(_asked(entry), "committed" if entry.commits else _edited(entry))
    return Item(times.local(entry.at)[-5:], says, entry.ref)


def _some(lead: str, texts: list[str], most: int, ref: str | None = None) -> Iterator[Item]:
    if texts := list(dict.fromkeys(texts)):
        width = max(_WIDTH // len(texts), _QUESTION_WIDTH)
        shown = [logged(one_line(text, width)) for text in texts[:most]]
        rest = len(texts) - most
        yield Item(lead, stated(*shown, rest > 0 and f"and {rest} more"), ref)


def _items(day: Day, is_full: bool) -> Iterator[Item]:
    changes = [each for each in day.entries if each.is_change]
    questions = [each for each in day.entries if not each.is_change and not each.left_open]
    others = day.other_commits
    if is_full:
        yield from map(_in_full, changes)
        yield from (Item(times.local(it.at)[-5:], [_commit(it)]) for it in others)
    else:
        ranked = sorted(changes, key=lambda it: (bool(it.commits), len(it.files)), reverse=True)
        largest, smaller = ranked[:_CHANGES_OF_A_DAY], ranked[_CHANGES_OF_A_DAY:]
        yield from map(_in_a_line, sorted(largest, key=lambda each: each.at))
        if smaller:
            yield Item("Also", stated(counted(len(smaller), "more change")))
        yield from _some("Git", [each.subject for each in others], _QUESTIONS)
    if questions and (is_full or not changes):
        yield from _some("Asked", [each.asked for each in questions], _QUESTIONS, questions[0].ref)
    for entry in (each for each in day.entries if each.left_open):
        says = stated(logged(one_line(entry.asked, _WIDTH)), logged(entry.left_open))
        yield Item("Open", says, entry.ref)


def pages(days: list[Day], with_project: bool) -> Iterator[Page]:
    is_full = len({day.date for day in days}) <= _DAYS_IN_FULL
    for day in days:
        sessions = len({each.session for each in day.entries})
        commits = len(day.other_commits) + sum(len(each.commits) for each in day.entries)
        heading = stated(
            f"{date.fromisoformat(day.date):%A} {day.date}",
            with_project and logged(project_name(day.project or "no project")),
            sessions and counted(sessions, "session"),
            commits and counted(commits, "commit"),
        )
        yield Page(heading, list(_items(day, is_full)))


def beside(replay: Replay) -> Replay:
    """What is left to list after the journal. Of many files, that is those not yet committed."""
    if not replay.days:
        return replay
    told = {path for day in replay.days for entry in day.entries for path in entry.files}
    is_few = len(replay.files) <= _FILES
    files = [
        it
        for it in replay.files
        if it in replay.uncommitted or (is_few and (it not in told or replay.remark(it)))
    ]
    return replace(replay, commits=[], sessions=[], files=files)


def notes(replay: Replay) -> list[str]:
    is_in_git = replay.anchor.head or replay.diff
    has_ended = replay.until and replay.until <= times.iso(times.now())
    applies = {
        COMMIT_GONE: replay.anchor.commit_gone,
        _UNCOMMITTED_UNKNOWN: is_in_git and not replay.uncommitted_known,
        _DIFF_IS_OF_COMMITS: has_ended and replay.uncommitted and replay.diff is not None,
    }
    return [note for note, holds in applies.items() if holds]
