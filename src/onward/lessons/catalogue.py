"""Lessons as people and agents ask for them: listed, matched to an error, opened and dismissed."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import cast

from onward.base import refs, times
from onward.base.hashes import project_mark, stable_id
from onward.base.paging import Page, Pager
from onward.base.text import counted, plain
from onward.history.discovery import catch_up
from onward.home.caller import Caller
from onward.lessons.additions import DISMISSED, dismissed
from onward.lessons.fixes import for_text, is_notable
from onward.lessons.library import Library
from onward.lessons.model import KINDS, Finding, Kind, Lesson
from onward.memory.vocabulary import choice
from onward.search.labels import FeedbackStore, Label

_MOST_SECONDS = 30
_MOST_WORDS = 6
_PLURALS = {"commands": "command", "rules": "rule", "fixes": "fix"}


def _projects(caller: Caller) -> list[str]:
    """All within reach, the caller's own first."""
    home = caller.home
    others = sorted(map(home.projects.canonical, home.project_names()))
    return list(dict.fromkeys([caller.place.project, *others]))


def learnt(caller: Caller, projects: list[str], kinds: Sequence[Kind]) -> Iterator[Library]:
    until = time.monotonic() + _MOST_SECONDS
    for project in projects:
        library = Library(caller, project)
        if left := library.learn(until - time.monotonic(), kinds):
            caller.warn(
                f"{counted(left, 'older session')} not learnt from yet. Run this again to go on."
            )
        yield library


def page(
    caller: Caller, text: str | None, kind: str | None, all_projects: bool, pager: Pager
) -> Page[Lesson]:
    kinds = [cast(Kind, choice("kind", kind, KINDS, _PLURALS))] if kind else KINDS
    catch_up(caller)
    is_here = caller.projects_in_scope(all_projects) is not None
    found: list[Lesson] = []
    for library in learnt(caller, [caller.place.project] if is_here else _projects(caller), kinds):
        found += _listed(library, kinds) if text is None else _matching(library, plain(text), kinds)
    return pager.page(found, lambda each: each.ref)


def _listed(library: Library, kinds: Sequence[Kind]) -> list[Lesson]:
    found = ((kind, each) for kind in kinds for each in library.findings(kind))
    return [library.lesson(kind, each) for kind, each in found if is_notable(each)]


def _matching(library: Library, text: str, kinds: Sequence[Kind]) -> list[Lesson]:
    """The fixes for this error, and then the other lessons that it bears on."""
    found = for_text(library, text) if "fix" in kinds else []
    by_words = [kind for kind in kinds if kind != "fix" or not found]
    found += [
        library.lesson(kind, each)
        for kind in by_words
        for each in library.findings(kind)
        if _bears_on(each, text)
    ]
    return found


def _bears_on(found: Finding, text: str) -> bool:
    """Whether it is the error of a form that keeps failing, or a few of the lesson's words."""
    if any(complaint in text for complaint in found.clues.get("complaints", ())):
        return True
    words = re.findall(r"\w+", text[:500].casefold())
    own = re.findall(r"\w+", found.text.casefold())
    return 0 < len(words) <= _MOST_WORDS and f" {' '.join(words)}" in f" {' '.join(own)}"


def resolve(caller: Caller, typed: str, dismissed_too: bool = False) -> Lesson:
    start = refs.tidy(typed).lower()
    catch_up(caller)
    projects = _projects(caller)
    names = caller.home.projects.names
    marked = [it for it in projects if any(start.endswith(project_mark(n)) for n in names(it))]
    is_whole = len(start) == refs.LESSON_LENGTH
    for library in learnt(caller, marked if is_whole else projects, KINDS):
        found = {
            library.refs(kind, each)[0]: library.lesson(kind, each)
            for kind in KINDS
            for each in library.findings(kind, dismissed_too)
            if any(ref.startswith(start) for ref in library.refs(kind, each))
        }
        if found:
            return found[refs.only_match(start, list(found), "lesson")]
    raise refs.UnknownRefError("lesson", typed, _why_gone(caller, start))


def _why_gone(caller: Caller, start: str) -> str:
    if any(ref.startswith(start) for ref in dismissed(caller.home)):
        return f"It was dismissed, which `onward feedback {start} helpful` takes back."
    return "A lesson ends when its sessions, files or commands are gone, or a memory replaces it."


def dismiss(caller: Caller, typed: str) -> Lesson:
    """It is kept as feedback, which outlasts history and goes into backups, exports and sync."""
    lesson = resolve(caller, typed, dismissed_too=True)
    caller.home.check_change(lesson.project)
    key, now = stable_id(lesson.ref, DISMISSED), times.iso(times.now())
    FeedbackStore.of(caller.home).put(Label(key, lesson.ref, DISMISSED, now, None, None))
    return lesson
