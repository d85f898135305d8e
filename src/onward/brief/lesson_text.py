"""A project's commands and best-supported rules in the brief."""

from onward.base import deadline
from onward.brief import priorities
from onward.brief.layout import Layout, inline
from onward.home.caller import Caller
from onward.lessons.library import Library
from onward.lessons.model import Kind, Lesson
from onward.words.gist import BYTES_PER_TOKEN
from onward.words.sentences import size

_KINDS: tuple[Kind, ...] = ("command", "rule")
_HEADING = "## Learnt from earlier sessions (`onward lessons`)"
_ROOM = 200 * BYTES_PER_TOKEN - size(f"{_HEADING}\n\n")
_ROOM_FOR_RULES = 300
_LONGEST_RULE = 200


def learnt(caller: Caller, project: str, seconds: float) -> list[Lesson]:
    """Call it outside a transaction, so that what is learnt can be kept."""
    library = Library(caller, project)
    with deadline.within(2 * seconds):
        library.learn(seconds, _KINDS)
    return library.lessons(_KINDS)


def offer_lessons(layout: Layout, lessons: list[Lesson], lead: str | None, said: set[str]) -> None:
    """`lead` is the session that the brief tells of, and `said` what memories say already."""
    news = [
        each
        for each in lessons
        if each.text not in said and not (each.sessions == 1 and _is_from(each, lead))
    ]
    commands = [f"- {inline(each.text)}" for each in news if each.kind == "command"]
    rules = [
        f'- The user said in {each.sessions} sessions: "{inline(each.text)}"'
        for each in news
        if each.kind == "rule" and len(each.text) <= _LONGEST_RULE
    ]
    commands = _within(commands, _ROOM - _size(_within(rules, _ROOM_FOR_RULES)))
    section = layout.section(_HEADING)
    for part, lines in (
        (priorities.LEARNT_COMMAND, commands),
        (priorities.LEARNT_RULE, _within(rules, _ROOM - _size(commands))),
    ):
        for position, line in enumerate(lines):
            layout.offer(section, part.nth(position).worded(line))


def _is_from(lesson: Lesson, session: str | None) -> bool:
    return any(ref.rpartition("/")[0] == session for ref in lesson.evidence)


def _size(lines: list[str]) -> int:
    return sum(size(line) + 1 for line in lines)


def _within(lines: list[str], room: int) -> list[str]:
    """Whole lines only: half a command or half a rule would mislead."""
    kept: list[str] = []
    for line in lines:
        if _size([*kept, line]) <= room:
            kept.append(line)
    return kept
