"""A session as pieces of work: each is a request and the turns that served it."""

from bisect import bisect_right

from msgspec import Struct

from onward.base import paths
from onward.history.model import Stored
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions
from onward.home.projects import Projects
from onward.words.requests import follows_up

_READ_OF_A_PROMPT = 2_000


class Work(Struct, eq=False):
    stored: Stored
    roots: tuple[str | None, ...]
    first: int
    """The number of the message that asked for it."""
    at: int | None
    last: int = MAX_NUMBER
    prompts: list[int] = []
    answers: list[int] = []
    """The last reply of each turn."""
    edits: list[tuple[int, str]] = []
    """Message numbers and the project's files. A subagent's edit has the number of the request."""

    @property
    def ref(self) -> str:
        return self.stored.ref(self.first)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for _, path in self.edits))


def roots_of(projects: Projects, stored: Stored) -> tuple[str | None, ...]:
    """The top of the project, as the session's log spells it."""
    if stored.origin:
        return stored.origin.root, stored.session.cwd
    return projects.root_of(stored.folder), projects.root_of(stored.session.cwd)


def work_in(sessions: Sessions, projects: Projects, stored: Stored) -> list[Work]:
    """In order, without the turns that a fork copied."""
    roots = roots_of(projects, stored)
    sql = f"""SELECT id & {MAX_NUMBER}, kind, at, iif(kind = 'prompt', substr(text, 1, ?), NULL)
        FROM messages WHERE id BETWEEN ? AND ? AND kind IN ('prompt', 'reply') AND searchable"""
    rows = sessions.db.rows(sql, _READ_OF_A_PROMPT, *stored.ids(stored.inherited + 1))
    found: list[Work] = []
    for number, kind, at, text in rows:
        if kind == "prompt" and not (found and follows_up(text)):
            if found:
                found[-1].last = number - 1
            found.append(Work(stored, roots, number, at))
        if found and kind == "prompt":
            found[-1].prompts.append(number)
        elif found:
            work = found[-1]
            work.answers = [*(it for it in work.answers if it < work.prompts[-1]), number]
    edits = sessions.files(stored, "edit")
    for child in sessions.children(stored.session.ref):
        for path, at in sessions.last_edits(child):
            begun = [each.first for each in found if (each.at or 0) <= (at or 0)]
            edits += [(first, path) for first in begun[-1:]]
    starts = [each.first for each in found]
    for number, path in edits:
        name = paths.relative(path, *roots)
        if (place := bisect_right(starts, number)) and not paths.is_absolute(name):
            found[place - 1].edits.append((number, name))
    return found
