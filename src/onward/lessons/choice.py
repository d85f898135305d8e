"""Choosing among the work and the notes that bear on a prompt, and wording the work."""

import re
from collections.abc import Collection

from onward.base import paths, refs, times
from onward.base.text import one_line
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.database import Database
from onward.lessons.additions import Addition, dismissed, fitted, is_among
from onward.lessons.notes import Notes
from onward.lessons.relevance import Match, Relevance
from onward.words.requests import Clues
from onward.words.sentences import GAP, sentences_of

_MOST = 2
_FILES_ROOM = 170
_ANSWER_ROOM = 240
_LEAST_SAID = 20
# A lead-in, a question, or a word on the checks, for which the log is the better witness.
_ASIDE = r"(?i)[:?]$|\b(?:tests?|lint|checks?)\b.{0,30}\b(?:pass|clean)"
# A second piece of work must be nearly as good as the first.
_NEARLY = 0.75


def choose(
    caller: Caller, prompt: str, clues: Clues, own_session: str | None, already: Collection[str]
) -> list[Addition]:
    home, scope = caller.home, Filter(caller.projects_in_scope())
    sessions, unwanted = Sessions.of(home), dismissed(home)
    place = caller.place
    clues = clues._replace(files=[paths.relative(it, place.worktree) for it in clues.files])
    notes = Notes(caller, scope, clues)
    with sessions.db.reading():
        own = _kin(sessions.db, own_session) if own_session else set()
        noted = [
            each
            for each in notes.best()
            if each.ref not in unwanted and not (each.memory and each.memory.session in own)
        ]
        matches = [
            each
            for each in Relevance(sessions, home.projects, scope, own | unwanted, clues).matches()
            # A plan names the log of the session that it was made in.
            if not is_among(each.work.ref, unwanted)
            and each.work.stored.session.native_id not in prompt
        ]
        distinct = {each.subject: each for each in reversed(matches)}.values()
        matches = [
            it for it in matches if it in distinct and it.score >= _NEARLY * matches[0].score
        ]
        # The best are chosen before those given are dropped, or each prompt would bring worse ones.
        noted = noted[: _MOST - bool(matches)]
        matches = matches[: _MOST - len(noted)]
        return fitted(
            [notes.worded(each) for each in noted if each.ref not in already]
            + [_worded(sessions, it, clues) for it in matches if not is_among(it.work.ref, already)]
        )


def _kin(db: Database, session: str) -> set[str]:
    """The session, its forks and subagents, and whatever it came from or continues."""
    sql = """SELECT ref, parent, forked_from, continues FROM sessions
        WHERE coalesce(parent, forked_from, continues) NOT NULL
            OR instr(ref, '~') OR ref GLOB '*:cd*'"""
    relatives: dict[str, set[str]] = {}
    continued = {}
    for ref, parent, original, continues in db.rows(sql):
        continued[ref] = continues
        for other in filter(None, (parent, original, refs.unmoved(refs.trunk(ref)))):
            relatives.setdefault(ref, set()).add(other)
            relatives.setdefault(other, set()).add(ref)
    kin, waiting = set(), [session]
    while waiting:
        if (ref := waiting.pop()) not in kin:
            kin.add(ref)
            waiting += relatives.get(ref, ())
            if printed := continued.get(ref):
                waiting += db.starting_with("sessions", printed, "1")
    return kin


def _worded(sessions: Sessions, match: Match, clues: Clues) -> Addition:
    from onward.history.ending import ending_of

    work = match.work
    when = times.local(work.at or work.stored.session.updated_at)[:10]
    asked = match.subject or work.stored.session.title
    lines = [f"Asked on {when} ({sessions.short(work.ref)}): {asked}"]
    ending = ending_of(sessions, work)
    if str(ending):
        lines.append(f"Outcome: {ending}")
    if not ending.delivery.subject:
        answers = [each.text for each in sessions.messages(work.stored, work.answers[-3:])]
        if said := _telling_part(max(answers, key=len, default=""), clues):
            lines.append(f"The agent said: {said}")
    if files := list(dict.fromkeys(match.files + work.files)):
        shown = [one_line(files[0], _FILES_ROOM)]
        shown += [
            it for at, it in enumerate(files) if at and len("".join(files[: at + 1])) < _FILES_ROOM
        ]
        more = f" and {len(files) - len(shown)} more" if files[len(shown) :] else ""
        lines.append(f"Edited: {', '.join(shown)}{more}")
    return Addition(work.ref, "\n".join(lines))


def _telling_part(answer: str, clues: Clues) -> str:
    """Its first whole statement, and the one that has most in common with the prompt."""
    prose = (each.text for each in sentences_of(answer) if each.is_prose)
    plain = (re.sub(r"^(?:[-*•]|\d+\.) |\*\*", "", each).strip() for each in prose)
    statements = [each for each in plain if len(each) > _LEAST_SAID and not re.search(_ASIDE, each)]
    sought = [each.lower() for each in (*clues.words, *clues.names)]
    nearest = max(statements, key=lambda it: sum(map(it.lower().__contains__, sought)), default="")
    chosen = dict.fromkeys([*statements[:1], nearest])
    return f" {GAP} ".join(one_line(each, _ANSWER_ROOM // len(chosen)) for each in chosen)
